// Usage: cuda_caller STEP...
//
// Takes a model of one input and one output, whose first axis may be open,
// through some steps on the stand-in driver. Prints how that ended.

#include "check.h"
#include "fake_cuda.h"
#include "model.h"

#include <string.h>

enum { kLongest = 64 };
static char input[kLongest * MODEL_INPUT_0_BYTES],
    output[kLongest * MODEL_OUTPUT_0_BYTES];
static void *from, *to;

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

static int runOn(model *handle, void *stream, size_t misalignment) {
  const void *inputs[] = {(char *)from + misalignment};
  int status = model_run_device(handle, inputs, &to, stream);
  CHECK(status || (fakeWasUsed(from) && fakeWasUsed(to)));
  return status;
}

static int take(const char *step, model **handle) {
  const void *inputs[] = {input};
  void *outputs[] = {output};
  int64_t shape[] = MODEL_INPUT_0_SHAPE;
  const int64_t *shapes[] = {shape};
  if ((shape[0] = atoi(step)))
    return model_bind(*handle, shapes);
  if (!strcmp(step, "create"))
    return model_create(1, handle);
  if (!strcmp(step, "create-own"))
    return model_create_on_stream(fakeStream(kInOwnContext), handle);
  if (!strcmp(step, "host"))
    return model_run(*handle, inputs, outputs, NULL);
  if (!strcmp(step, "tensors")) {
    from = fakeTensor(sizeof(input));
    to = fakeTensor(sizeof(output));
    return MODEL_OK;
  }
  if (!strcmp(step, "default"))
    return runOn(*handle, NULL, 0);
  return runOn(*handle,
               fakeStream(!strcmp(step, "own")         ? kInOwnContext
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
