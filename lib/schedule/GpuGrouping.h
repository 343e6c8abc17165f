//===- GpuGrouping.h - What fused stages cost on a GPU ----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_SCHEDULE_GPUGROUPING_H
#define RELAYOUT_LIB_SCHEDULE_GPUGROUPING_H

#include "lib/schedule/GpuSchedule.h"
#include "lib/schedule/Grouping.h"

namespace relayout {

/// `factors` has an entry for each stage. In the groups that it gives, only the
/// last stage writes anything but scratch, which fits in shared memory.
Grouping chooseGpuGroups(const Dataflow &flow,
                         const std::vector<Factors> &factors,
                         int64_t maxThreads, int64_t forcedTiles = 0);

} // namespace relayout

#endif // RELAYOUT_LIB_SCHEDULE_GPUGROUPING_H
