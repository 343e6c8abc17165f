// Usage: loader LIBRARY THREADS INPUTS (INPUT RANK EXTENT...)... (OUTPUT RANK
// BYTES)...
//
// Runs any library on raw files, where BYTES is the size of an element. Prints
// the shape of each output. If a call fails, it prints why and exits with 1.

#include "guarded.h"

#include <dlfcn.h>
#include <stdint.h>

enum { kMaxTensors = 256, kMaxRank = 32 };

static void *library;

/// Calls an entry point, which returns `result` and takes `parameters`.
#define CALL(name, result, parameters)                                         \
  ((result(*) parameters)dlsym(library, "model_" #name))

static void require(int status) {
  if (status == 0)
    return;
  fprintf(stderr, "%s\n", CALL(error, const char *, (void))());
  exit(1);
}

int main(int argc, char **argv) {
  CHECK(argc > 3 && (library = dlopen(argv[1], RTLD_NOW)));
  void *handle;
  require(CALL(create, int, (int, void **))(atoi(argv[2]), &handle));

  static int64_t extents[kMaxTensors][kMaxRank];
  const int64_t *shapes[kMaxTensors];
  const void *inputs[kMaxTensors];
  char **next = argv + 4;
  for (int i = 0; i < atoi(argv[3]); ++i) {
    inputs[i] = load(*next++, 0);
    shapes[i] = extents[i];
    for (int axis = 0, rank = atoi(*next++); axis < rank; ++axis)
      extents[i][axis] = atoll(*next++);
  }
  require(CALL(bind, int, (void *, const int64_t **))(handle, shapes));

  void *outputs[kMaxTensors];
  size_t bytes[kMaxTensors], count = 0;
  for (; next[3 * count]; ++count) {
    int64_t shape[kMaxRank];
    require(CALL(output_shape, int, (void *, size_t, int64_t *))(handle, count,
                                                                 shape));
    bytes[count] = (size_t)atoi(next[3 * count + 2]);
    for (int axis = 0; axis < atoi(next[3 * count + 1]); ++axis) {
      bytes[count] *= (size_t)shape[axis];
      printf("%lld ", (long long)shape[axis]);
    }
    puts("");
    outputs[count] = allocate(bytes[count], 0);
  }
  size_t room = CALL(workspace_size, size_t, (void *))(handle);
  require(CALL(run, int, (void *, const void **, void **, void *))(
      handle, inputs, outputs, allocate((room + 63) / 64 * 64, 0)));
  for (size_t i = 0; i < count; ++i)
    store(next[3 * i], outputs[i], bytes[i]);
  CALL(destroy, void, (void *))(handle);
}
