//===- Launch.h - Running a kernel ------------------------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_CUDA_LAUNCH_H
#define RELAYOUT_TEST_CUDA_LAUNCH_H

#include "test/cuda/Memory.h"
#include "test/cuda/Program.h"

namespace simulator {

struct Statistics {
  /// The others include those that compute addresses.
  uint64_t tensorMultiplications = 0, otherMultiplications = 0;
  /// In one block.
  uint64_t conflicts = 0, mainLoopConflicts = 0;
};

struct Launch {
  Statistics run(GlobalMemory &memory) const;

  const Kernel *kernel;
  unsigned blocks, threads;
  std::vector<uint64_t> arguments;
};

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_LAUNCH_H
