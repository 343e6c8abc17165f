//===- GpuSearch.h - Choosing blocks, threads and tiles ---------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUSEARCH_H
#define RELAYOUT_LIB_GPU_GPUSEARCH_H

#include "lib/gpu/GpuSchedule.h"

namespace relayout {

/// Legal schedules. The first is the one to use without measurements, and the
/// others follow by their estimates.
std::vector<GpuSchedule> listGpuSchedules(const GpuWork &work);
GpuSchedule chooseGpuSchedule(const GpuWork &work);

/// Cuts a reduction loop into `parts` that run in separate blocks. The last may
/// be shorter.
struct ReductionSplit {
  size_t loop;
  int64_t parts;
  /// The estimate for both kernels.
  double cycles = 0;
};

/// The split that pays for its second kernel, where the results alone are too
/// few to fill the device. `work` must not be open.
std::optional<ReductionSplit> chooseSplit(const GpuWork &work);

/// Applies `split`, whose parts become the outermost loop.
void splitReduction(LoopNest &nest, ReductionSplit split);

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUSEARCH_H
