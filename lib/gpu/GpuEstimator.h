//===- GpuEstimator.h - What kernels cost on a GPU --------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUESTIMATOR_H
#define RELAYOUT_LIB_GPU_GPUESTIMATOR_H

#include "lib/gpu/GpuSchedule.h"

namespace relayout {

/// The cycles of the best schedule, as `GpuSchedule` counts them.
double estimateGpuArithmetic(
    LoopNest nest, int64_t maxThreads, int64_t tiles = 0,
    absl::FunctionRef<bool(int)> isScratch = [](int) { return false; });

/// The cycles to move `bytes` to or from the device's memory.
double estimateGpuTraffic(double bytes);

/// The longer of the two for a whole kernel, with the unused part of each
/// sector.
double estimateGpuKernel(const LoopNest &nest);

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUESTIMATOR_H
