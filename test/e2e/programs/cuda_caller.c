// Usage: cuda_caller STEP...
//
// Takes a model of one input and one output, whose first axis may be open,
// through some steps on the simulated driver. Prints how that ended.

#include "check.h"
#include "model.h"
#include "test/cuda/Lending.h"

#include <string.h>

enum { kLongest = 64 };
static char input[kLongest * MODEL_INPUT_0_BYTES],
    output[kLongest * MODEL_OUTPUT_0_BYTES];
static void *from, *to;
/// The first axis as it is bound, and as it was for the last run on the host.
static int64_t length = 1, lengthOnHost;

static const char *describe(int status) {
  switch (status) {
  case MODEL_ERROR_OUT_OF_MEMORY:
    return "OUT_OF_MEMORY";
  case MODEL_ERROR_NO_DEVICE:
    return "NO_DEVICE";
  case MODEL_ERROR_DEVICE_FAILURE:
    return "DEVICE_FAILURE";
  case MODEL_ERROR_INVALID_ARGUMENT:
    return "INVALID_ARGUMENT";
  default:
    return "another error";
  }
}

/// Clears the output on the device, which must have been the same as the
/// host's.
static void checkOutput(void) {
  CHECK(length != lengthOnHost ||
        !memcmp(peekAtTensor(to), output, length * MODEL_OUTPUT_0_BYTES));
  CHECK(*(float *)peekAtTensor(to) != 0);
  memset(peekAtTensor(to), 0, sizeof(output));
}

static int runOn(model *handle, void *stream, size_t misalignment) {
  const void *inputs[] = {(char *)from + misalignment};
  int status = model_run_device(handle, inputs, &to, stream);
  if (!status && stream != lendStream(kCapturing))
    checkOutput();
  return status;
}

static int take(const char *step, model **handle) {
  const void *inputs[] = {input};
  void *outputs[] = {output};
  int64_t shape[] = MODEL_INPUT_0_SHAPE;
  const int64_t *shapes[] = {shape};
  if (atoi(step)) {
    length = shape[0] = atoi(step);
    return model_bind(*handle, shapes);
  }
  if (!strcmp(step, "create"))
    return model_create(1, handle);
  if (!strcmp(step, "create-own"))
    return model_create_on_stream(lendStream(kInOwnContext), handle);
  if (!strcmp(step, "host")) {
    lengthOnHost = length;
    return model_run(*handle, inputs, outputs, NULL);
  }
  if (!strcmp(step, "replay")) {
    replayCaptured();
    checkOutput();
    return MODEL_OK;
  }
  if (!strcmp(step, "tensors")) {
    from = lendTensor(sizeof(input));
    to = lendTensor(sizeof(output));
    memcpy(peekAtTensor(from), input, sizeof(input));
    memset(peekAtTensor(to), 0, sizeof(output));
    return MODEL_OK;
  }
  if (!strcmp(step, "default"))
    return runOn(*handle, NULL, 0);
  return runOn(*handle,
               lendStream(!strcmp(step, "own")         ? kInOwnContext
                          : !strcmp(step, "capturing") ? kCapturing
                                                       : kInPrimaryContext),
               strcmp(step, "misaligned") ? 0 : 4);
}

int main(int argc, char **argv) {
  model *handle = NULL;
  int status = MODEL_OK;
  for (int step = 1; step < argc && status == MODEL_OK; ++step) {
    fputs("|\n", stderr);
    status = take(argv[step], &handle);
  }
  fputs("|\n", stderr);
  model_destroy(handle);
  if (status == MODEL_OK)
    puts("OK");
  else
    printf("%s: %s\n", describe(status), model_error());
}
