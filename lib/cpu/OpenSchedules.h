//===- OpenSchedules.h - Schedules for any number of rows -------*- C++ -*-===//
//
// The fastest register tile for the typical rows of a product may be slow for
// others. Take 32 registers, each of which holds 16 columns of one row:
//
//   tile      at many rows     a row that is left over
//   14 by 2   near the peak    2 sums, which wait for their own results
//   6 by 4    near the peak    4 sums, twice as fast
//   1 by 8    waits for loads  8 sums
//
// So where the rows are open, a tile is priced for some full ones and a row
// that is left over. Several loops over rows are joined first.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_CPU_OPENSCHEDULES_H
#define RELAYOUT_LIB_CPU_OPENSCHEDULES_H

#include "lib/cpu/Schedule.h"

namespace relayout {

/// A schedule that is fast at the `typical` sizes of `open`, and far from them.
Schedule chooseOpenSchedule(const OpenNest &open, const LoopNest &typical,
                            const CpuMachine &machine);

/// As `planPrefetch`, but so that a few rows fetch all of the next weights.
std::optional<Prefetch> planOpenPrefetch(const OpenNest &open, LoopNest typical,
                                         const Schedule &schedule);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_OPENSCHEDULES_H
