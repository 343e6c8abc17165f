// Usage: binder THREADS (OUTPUT INPUT EXTENT...)...
//
// Binds one handle to each shape in turn, and runs it on raw files of floats.
// Prints a line for each: the output's shape, or why the shape was refused.

#include "guarded.h"
#include "model.h"

_Static_assert(MODEL_INPUT_COUNT == 1 && MODEL_OUTPUT_COUNT == 1,
               "the model must have one input and one output");

static void run(model *handle, char **arguments) {
  int64_t shape[MODEL_INPUT_0_RANK], result[MODEL_OUTPUT_0_RANK];
  for (int axis = 0; axis < MODEL_INPUT_0_RANK; ++axis)
    shape[axis] = atoll(arguments[2 + axis]);
  const int64_t *shapes[] = {shape};
  size_t before = model_workspace_size(handle);
  int status = model_bind(handle, shapes);
  if (status != MODEL_OK) {
    CHECK(status == MODEL_ERROR_INVALID_ARGUMENT);
    CHECK(model_workspace_size(handle) == before);
    puts(model_error());
    return;
  }

  CHECK(model_output_shape(handle, 1, result) == MODEL_ERROR_INVALID_ARGUMENT);
  CHECK(model_output_shape(handle, 0, result) == MODEL_OK);
  size_t bytes = sizeof(float);
  for (int axis = 0; axis < MODEL_OUTPUT_0_RANK; ++axis) {
    bytes *= (size_t)result[axis];
    printf("%lld ", (long long)result[axis]);
  }
  puts("");
  const void *inputs[] = {load(arguments[1], 0)};
  unsigned char *output = allocate(bytes, 0);
  void *outputs[] = {output};
  void *workspace = allocate((model_workspace_size(handle) + 63) / 64 * 64, 0);
  CHECK(model_run(handle, inputs, outputs, workspace) == MODEL_OK);
  CHECK(output[-1] == kNanByte);
  store(arguments[0], output, bytes);
}

int main(int argc, char **argv) {
  enum { kWords = 2 + MODEL_INPUT_0_RANK };
  CHECK(argc > 2 && (argc - 2) % kWords == 0);
  model *handle;
  CHECK(model_create(atoi(argv[1]), &handle) == MODEL_OK);
  for (int first = 2; first < argc; first += kWords)
    run(handle, argv + first);
  model_destroy(handle);
}
