//===- Legality.h - Whether a schedule suits a loop nest --------*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_LEGALITY_H
#define RELAYOUT_LIB_CPU_LEGALITY_H

#include "lib/cpu/Schedule.h"

namespace relayout {

/// Fails, with the reason, unless the generator can emit `schedule` for `nest`.
/// The schedule may hold any numbers at all.
absl::Status checkSchedule(const LoopNest &nest, const Schedule &schedule,
                           const CpuMachine &machine);

/// The same for a schedule that may join the rows of `open`. It gives the nest
/// that the schedule divides, at the `typical` sizes.
absl::StatusOr<LoopNest> findScheduledNest(const OpenNest &open,
                                           const LoopNest &typical,
                                           const Schedule &schedule,
                                           const CpuMachine &machine);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_LEGALITY_H
