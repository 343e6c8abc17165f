// Usage: caller THREADS BATCH OUTPUT INPUT...
//
// Runs a model of one output on raw files, through its header. The workspace
// and the output start as NaNs. The first run has each tensor at an odd
// address, and the second has each end where memory that faults begins.

#include "guarded.h"
#include "model.h"

enum { kGap = 3 };

_Static_assert(MODEL_OUTPUT_COUNT == 1, "the model must have one output");

static void *run(model *handle, size_t batch, char **paths, size_t gap) {
  const void *inputs[MODEL_INPUT_COUNT];
  for (int i = 0; i < MODEL_INPUT_COUNT; ++i)
    inputs[i] = load(paths[i], gap);
  size_t bytes = batch * MODEL_OUTPUT_0_BYTES;
  unsigned char *output = allocate(bytes, gap);
  void *outputs[] = {output};
  void *workspace = allocate((model_workspace_size(handle) + 63) / 64 * 64, 0);
#ifdef BATCHED
  CHECK(model_run_batch(handle, batch, inputs, outputs, workspace) == MODEL_OK);
#else
  CHECK(model_run(handle, inputs, outputs, workspace) == MODEL_OK);
#endif
  CHECK(output[-1] == kNanByte);
  for (size_t i = 0; i < gap; ++i)
    CHECK(output[bytes + i] == kNanByte);
  return output;
}

int main(int argc, char **argv) {
  CHECK(argc == 4 + MODEL_INPUT_COUNT);
  size_t batch = (size_t)atoi(argv[2]), bytes = batch * MODEL_OUTPUT_0_BYTES;
  model *handle;
  CHECK(model_create(atoi(argv[1]), &handle) == MODEL_OK);
  void *first = run(handle, batch, argv + 4, kGap);
  void *second = run(handle, batch, argv + 4, 0);
  CHECK(memcmp(first, second, bytes) == 0);
  model_destroy(handle);
  store(argv[3], first, bytes);
}
