//===- ScheduleSpace.h - The schedules that a kernel can have ---*- C++ -*-===//

#ifndef RELAYOUT_LIB_TUNING_SCHEDULESPACE_H
#define RELAYOUT_LIB_TUNING_SCHEDULESPACE_H

#include "lib/cpu/Schedule.h"
#include "lib/gpu/GpuSchedule.h"

namespace relayout {

using AnySchedule = std::variant<Schedule, GpuChoice>;

/// A stage to schedule for a processor.
struct CpuWork {
  LoopNest nest;
  CpuMachine machine;
  /// What `nest` is typical of. It may be left out if its sizes are fixed.
  OpenNest open = {};
};

/// Those of one kernel on one target.
struct ScheduleSpace {
  /// Says why `schedule` is not one of them.
  absl::Status check(const AnySchedule &schedule) const;
  /// The analytic schedule, then up to `count` with other tiles, from the most
  /// promising.
  std::vector<AnySchedule> listTiles(size_t count) const;
  /// Up to `count` that differ a little from `base`.
  std::vector<AnySchedule> listVariants(const AnySchedule &base,
                                        size_t count) const;

  std::variant<CpuWork, GpuWork> work;
};

} // namespace relayout

#endif // RELAYOUT_LIB_TUNING_SCHEDULESPACE_H
