//===- GpuGrouping.h - What fused stages cost on a GPU ----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUGROUPING_H
#define RELAYOUT_LIB_GPU_GPUGROUPING_H

#include "lib/gpu/GpuSchedule.h"
#include "lib/nest/Grouping.h"

namespace relayout {

/// In the groups that it gives, only the last stage writes anything but
/// scratch, which fits in shared memory.
Grouping chooseGpuGroups(const Dataflow &flow, int64_t maxThreads,
                         int64_t forcedTiles = 0);

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUGROUPING_H
