// Usage: lowered THREADS OUTPUT INPUT
//
// Calls a function that relayout-opt has lowered, as docs/embedding.md says to.
// The files are raw. With 0 threads it passes none.

#include "guarded.h"

int relayoutStartThreads(int count, void **threads);
int relayoutCountThreads(const void *threads);
void relayoutStopThreads(void *threads);
void f(const void *input, void *output, void *workspace, void *threads);

int main(int argc, char **argv) {
  CHECK(argc == 4);
  void *threads = NULL;
  CHECK(!atoi(argv[1]) || relayoutStartThreads(atoi(argv[1]), &threads) == 0);
  size_t bytes = WORKSPACE + (relayoutCountThreads(threads) - 1) * SCRATCH;
  void *output = allocate(OUTPUT_BYTES, 0);
  f(load(argv[3], 0), output, allocate(bytes, 0), threads);
  store(argv[2], output, OUTPUT_BYTES);
  relayoutStopThreads(threads);
}
