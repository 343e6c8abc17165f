// Usage: caller THREADS BATCH OUTPUT INPUT...
//
// Runs a model of one output on raw files, through its header. The workspace
// and the output start as NaNs. The first run has each tensor at an odd
// address, and the second has each end where memory that faults begins.

#include "check.h"
#include "model.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kNanByte = 0xff, kGap = 3 };

_Static_assert(MODEL_OUTPUT_COUNT == 1, "the model must have one output");

/// NaNs that end `gap` bytes before a page that faults.
static unsigned char *allocate(size_t bytes, size_t gap) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t usable = (bytes + gap + page) / page * page;
  unsigned char *start = mmap(NULL, usable + page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  CHECK(mprotect(start + usable, page, PROT_NONE) == 0);
  memset(start, kNanByte, usable);
  return start + usable - gap - bytes;
}

static const void *load(const char *path, size_t gap) {
  FILE *file = fopen(path, "rb");
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  size_t bytes = (size_t)ftell(file);
  unsigned char *data = allocate(bytes, gap);
  CHECK(fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, bytes, file) == bytes);
  fclose(file);
  return data;
}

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

  FILE *file = fopen(argv[3], "wb");
  CHECK(file && fwrite(first, 1, bytes, file) == bytes && fclose(file) == 0);
}
