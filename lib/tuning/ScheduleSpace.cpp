//===- ScheduleSpace.cpp - The schedules that a kernel can have -----------===//

#include "lib/tuning/ScheduleSpace.h"

#include "lib/cpu/Candidates.h"
#include "lib/cpu/Legality.h"
#include "lib/gpu/GpuSearch.h"

using namespace relayout;
using Schedules = std::vector<AnySchedule>;

namespace {
class CpuSpace final : public ScheduleSpace {
public:
  CpuSpace(LoopNest nest, CpuMachine machine)
      : nest(std::move(nest)), machine(std::move(machine)) {}

  absl::Status check(const AnySchedule &schedule) const override {
    const auto *own = std::get_if<Schedule>(&schedule);
    return own ? checkSchedule(nest, *own, machine)
               : invalid("it is for a GPU");
  }
  Schedules listTiles(size_t count) const override {
    std::vector<Schedule> all = listTileCandidates(nest, machine, count);
    return {all.begin(), all.end()};
  }
  Schedules listVariants(const AnySchedule &base, size_t count) const override {
    std::vector<Schedule> all =
        relayout::listVariants(nest, std::get<Schedule>(base), machine, count);
    return {all.begin(), all.end()};
  }

private:
  LoopNest nest;
  CpuMachine machine;
};

class GpuSpace final : public ScheduleSpace {
public:
  explicit GpuSpace(GpuWork work) : work(std::move(work)) {}

  absl::Status check(const AnySchedule &schedule) const override {
    const auto *own = std::get_if<GpuChoice>(&schedule);
    return own ? makeGpuSchedule(work, *own).status()
               : invalid("it is for a processor");
  }
  /// The estimates have not been checked, so these lie well apart.
  Schedules listTiles(size_t count) const override {
    std::vector<GpuChoice> spread;
    for (const GpuSchedule &schedule : listGpuSchedules(work))
      if (spread.size() <= count &&
          std::ranges::none_of(spread, [&](const GpuChoice &other) {
            return areNeighbours(other, schedule.choice);
          }))
        spread.push_back(schedule.choice);
    return {spread.begin(), spread.end()};
  }
  Schedules listVariants(const AnySchedule &base, size_t count) const override {
    Schedules near;
    for (const GpuSchedule &schedule : listGpuSchedules(work))
      if (near.size() < count &&
          areNeighbours(std::get<GpuChoice>(base), schedule.choice))
        near.emplace_back(schedule.choice);
    return near;
  }

private:
  /// Whether they differ in just one size.
  static bool areNeighbours(const GpuChoice &a, const GpuChoice &b) {
    return a.kind == b.kind &&
           std::inner_product(a.sizes.begin(), a.sizes.end(), b.sizes.begin(),
                              0, std::plus<>(), std::not_equal_to<>()) == 1;
  }

  GpuWork work;
};
} // namespace

std::shared_ptr<const ScheduleSpace> ScheduleSpace::of(LoopNest nest,
                                                       CpuMachine machine) {
  return std::make_shared<CpuSpace>(std::move(nest), std::move(machine));
}

std::shared_ptr<const ScheduleSpace> ScheduleSpace::of(GpuWork work) {
  return std::make_shared<GpuSpace>(std::move(work));
}
