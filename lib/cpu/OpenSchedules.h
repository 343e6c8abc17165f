//===- OpenSchedules.h - Schedules for sizes far from typical ---*- C++ -*-===//
//
// No register tile serves both one row of a product and many. With one row, all
// the registers must go to columns. With many, most go to rows, which then
// share each load of the weights. So a nest with open rows may have a few
// schedules, and each run takes the first whose tile it half fills:
//
//   loops [s0, 64, 8]     tile      taken
//   for [64, 64, 8]       6 by 2    if s0 is at least 3
//   for [1, 64, 8]        1 by 8    otherwise
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_CPU_OPENSCHEDULES_H
#define RELAYOUT_LIB_CPU_OPENSCHEDULES_H

#include "lib/cpu/Schedule.h"

namespace relayout {

/// A schedule, and the extents that it was chosen for.
struct SizedSchedule {
  Shape extents;
  Schedule schedule;
};

/// For each parallel loop, the least extent that makes good use of `schedule`.
Shape getLeastExtents(const OpenNest &open, const Schedule &schedule);

/// Puts schedules in the order in which a run tries them. The last is taken
/// whatever the extents are.
void sortForTrying(const OpenNest &open, std::vector<SizedSchedule> &schedules);

/// The schedules that are much faster than `usual` at some other number of rows
/// than `typical` has.
std::vector<SizedSchedule> chooseAlternatives(const OpenNest &open,
                                              const LoopNest &typical,
                                              const Schedule &usual,
                                              const CpuMachine &machine);

/// Lets a task take several steps of an open loop that typically has few, such
/// as a batch, so that they share the reading of weights.
void lengthenTasks(const OpenNest &open, const LoopNest &typical,
                   const CpuMachine &machine, Schedule &schedule);

/// As `planPrefetch`, but so that a few rows fetch all of the next weights.
std::optional<Prefetch> planOpenPrefetch(const OpenNest &open, LoopNest typical,
                                         const Schedule &schedule);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_OPENSCHEDULES_H
