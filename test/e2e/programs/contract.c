// Usage: contract errors|overlap|mode
//
// Checks a promise of the header, on a model of one input and one output.

#include "check.h"
#include "model.h"

#include <pthread.h>
#include <string.h>
#include <xmmintrin.h>

typedef struct {
  model *handle;
  float input[MODEL_INPUT_0_BYTES / sizeof(float)];
  float output[MODEL_OUTPUT_0_BYTES / sizeof(float)];
  float expected[MODEL_OUTPUT_0_BYTES / sizeof(float)];
  char *workspace;
} Call;

static int run(Call *call) {
  return model_run(call->handle, (const void *[]){call->input},
                   (void *[]){call->output}, call->workspace);
}

static Call *prepare(int threads, unsigned seed) {
  Call *call = malloc(sizeof(Call));
  CHECK(call && model_create(threads, &call->handle) == MODEL_OK);
  for (size_t i = 0; i < sizeof call->input / sizeof(float); ++i)
    call->input[i] = (float)rand_r(&seed) / (float)RAND_MAX;
  call->workspace =
      aligned_alloc(64, model_workspace_size(call->handle) / 64 * 64 + 128);
  CHECK(run(call) == MODEL_OK);
  memcpy(call->expected, call->output, sizeof call->output);
  return call;
}

static void checkErrors(void) {
  const int invalid = MODEL_ERROR_INVALID_ARGUMENT;
  Call *call = prepare(0, 1);
  model *handle = call->handle;
  CHECK(model_create(1, NULL) == invalid);
  CHECK(model_create(-1, &handle) == invalid && !handle);
  CHECK(model_create(1 << 20, &handle) == invalid && !handle);
  model_destroy(NULL);

  handle = call->handle;
  const void *inputs[] = {call->input}, *noInputs[] = {NULL};
  void *outputs[] = {call->output}, *noOutputs[] = {NULL};
  char *workspace = call->workspace;
  CHECK(model_workspace_size(handle) > 0);
  CHECK(model_run(NULL, inputs, outputs, workspace) == invalid);
  CHECK(model_run(handle, NULL, outputs, workspace) == invalid);
  CHECK(model_run(handle, noInputs, outputs, workspace) == invalid);
  CHECK(model_run(handle, inputs, NULL, workspace) == invalid);
  CHECK(model_run(handle, inputs, noOutputs, workspace) == invalid);
  CHECK(model_run(handle, inputs, outputs, NULL) == invalid);
  CHECK(model_run(handle, inputs, outputs, workspace + 32) == invalid);
  CHECK(model_run(handle, inputs, outputs, workspace + 64) == MODEL_OK);
}

static void *repeat(void *argument) {
  Call *call = argument;
  for (int i = 0; i < 20; ++i) {
    memset(call->output, 0, sizeof call->output);
    CHECK(run(call) == MODEL_OK);
    CHECK(memcmp(call->output, call->expected, sizeof call->output) == 0);
  }
  return NULL;
}

static void checkOverlap(void) {
  Call *calls[] = {prepare(1, 1), prepare(2, 2), prepare(2, 3)};
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i)
    CHECK(pthread_create(&threads[i], NULL, repeat, calls[i]) == 0);
  for (int i = 0; i < 3; ++i)
    CHECK(pthread_join(threads[i], NULL) == 0);
}

/// The caller's mode neither changes nor reaches the result.
static void checkMode(void) {
  for (int threads = 1; threads <= 2; ++threads) {
    Call *call = prepare(threads, 1);
    unsigned before = _mm_getcsr();
    unsigned mode = (_MM_MASK_MASK & ~_MM_MASK_INEXACT) | _MM_ROUND_UP;
    _mm_setcsr(mode);
    repeat(call);
    CHECK(_mm_getcsr() == mode);
    _mm_setcsr(before);
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  if (strcmp(argv[1], "errors") == 0)
    checkErrors();
  else if (strcmp(argv[1], "overlap") == 0)
    checkOverlap();
  else if (strcmp(argv[1], "mode") == 0)
    checkMode();
  else
    return 1;
}
