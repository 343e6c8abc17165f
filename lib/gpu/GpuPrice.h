//===- GpuPrice.h - What the kinds of GPU schedule share --------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUPRICE_H
#define RELAYOUT_LIB_GPU_GPUPRICE_H

#include "lib/gpu/GpuSchedule.h"
#include "lib/machine/GpuMachine.h"

#include <bit>

namespace relayout {

inline bool isPowerOfTwoIn(int64_t value, int64_t least, int64_t most) {
  return value >= least && value <= most &&
         std::has_single_bit<uint64_t>(value);
}

absl::Status checkThreads(const GpuWork &work, int64_t threads);

/// Completes a schedule whose threads each run `rounds` times through
/// `instructions`, and wait for memory in each round.
GpuSchedule price(const GpuWork &work, GpuSchedule schedule, int64_t registers,
                  int64_t rounds, int64_t instructions);

/// `makeGpuSchedule` for a product or a matrix.
absl::StatusOr<GpuSchedule> makeProduct(const GpuWork &work,
                                        const GpuChoice &choice);

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUPRICE_H
