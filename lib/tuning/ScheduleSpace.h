//===- ScheduleSpace.h - The schedules that a kernel can have ---*- C++ -*-===//

#ifndef RELAYOUT_LIB_TUNING_SCHEDULESPACE_H
#define RELAYOUT_LIB_TUNING_SCHEDULESPACE_H

#include "lib/cpu/Schedule.h"
#include "lib/gpu/GpuSchedule.h"

#include <memory>

namespace relayout {

using AnySchedule = std::variant<Schedule, GpuChoice>;

/// Those of one kernel on one target.
class ScheduleSpace {
public:
  static std::shared_ptr<const ScheduleSpace> of(LoopNest nest,
                                                 CpuMachine machine);
  static std::shared_ptr<const ScheduleSpace> of(GpuWork work);
  virtual ~ScheduleSpace() = default;

  /// Says why `schedule` is not one of them.
  virtual absl::Status check(const AnySchedule &schedule) const = 0;
  /// The analytic schedule, then up to `count` with other tiles, from the most
  /// promising.
  virtual std::vector<AnySchedule> listTiles(size_t count) const = 0;
  /// Up to `count` that differ a little from `base`.
  virtual std::vector<AnySchedule> listVariants(const AnySchedule &base,
                                                size_t count) const = 0;
};

} // namespace relayout

#endif // RELAYOUT_LIB_TUNING_SCHEDULESPACE_H
