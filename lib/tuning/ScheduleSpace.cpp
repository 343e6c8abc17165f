//===- ScheduleSpace.cpp - The schedules that a kernel can have -----------===//

#include "lib/tuning/ScheduleSpace.h"

#include "lib/cpu/Candidates.h"
#include "lib/cpu/Legality.h"
#include "lib/cpu/OpenSchedules.h"
#include "lib/gpu/GpuSearch.h"

using namespace relayout;
using Schedules = std::vector<AnySchedule>;

absl::Status ScheduleSpace::check(const AnySchedule &schedule) const {
  const auto *choice = std::get_if<GpuChoice>(&schedule);
  if (const auto *cpu = std::get_if<CpuWork>(&work))
    return choice
               ? invalid("it is for a GPU")
               : findScheduledNest(cpu->open, cpu->nest,
                                   std::get<Schedule>(schedule), cpu->machine)
                     .status();
  return choice ? makeGpuSchedule(std::get<GpuWork>(work), *choice).status()
                : invalid("it is for a processor");
}

/// Whether they differ in just one size.
static bool areNeighbours(const GpuChoice &a, const GpuChoice &b) {
  return a.kind == b.kind &&
         std::inner_product(a.sizes.begin(), a.sizes.end(), b.sizes.begin(), 0,
                            std::plus<>(), std::not_equal_to<>()) == 1;
}

Schedules ScheduleSpace::listTiles(size_t count) const {
  if (const auto *cpu = std::get_if<CpuWork>(&work)) {
    std::vector<Schedule> all =
        listTileCandidates(cpu->nest, cpu->machine, count);
    if (Schedule analytic =
            chooseOpenSchedule(cpu->open, cpu->nest, cpu->machine);
        analytic.str() != all.front().str()) {
      all.insert(all.begin(), analytic);
      all.resize(std::min(all.size(), count + 1));
    }
    return {all.begin(), all.end()};
  }
  // A GPU's estimates have not been checked, so these lie well apart.
  std::vector<GpuChoice> spread;
  for (const GpuSchedule &schedule : listGpuSchedules(std::get<GpuWork>(work)))
    if (spread.size() <= count &&
        std::ranges::none_of(spread,
                             std::bind_front(areNeighbours, schedule.choice)))
      spread.push_back(schedule.choice);
  return {spread.begin(), spread.end()};
}

Schedules ScheduleSpace::listVariants(const AnySchedule &base,
                                      size_t count) const {
  if (const auto *cpu = std::get_if<CpuWork>(&work)) {
    const auto &own = std::get<Schedule>(base);
    std::vector<Schedule> all = relayout::listVariants(
        *findScheduledNest(cpu->open, cpu->nest, own, cpu->machine), own,
        cpu->machine, count);
    std::erase_if(all,
                  [&](const Schedule &other) { return !check(other).ok(); });
    return {all.begin(), all.end()};
  }
  Schedules near;
  for (const GpuSchedule &schedule : listGpuSchedules(std::get<GpuWork>(work)))
    if (near.size() < count &&
        areNeighbours(std::get<GpuChoice>(base), schedule.choice))
      near.emplace_back(schedule.choice);
  return near;
}
