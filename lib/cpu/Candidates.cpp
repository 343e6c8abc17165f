//===- Candidates.cpp - Schedules that are worth measuring ----------------===//

#include "lib/cpu/Candidates.h"

#include "lib/Support.h"
#include "lib/cpu/Legality.h"

#include <set>

using namespace relayout;

std::vector<Schedule> relayout::listTileCandidates(const LoopNest &nest,
                                                   const CpuMachine &machine,
                                                   size_t count) {
  constexpr double kMaxEstimatedSlowdown = 2;
  std::vector<Schedule> tiles = listRegisterTiles(nest, machine);
  std::ranges::sort(tiles, {}, &Schedule::cycles);
  std::vector<Schedule> found{chooseSchedule(nest, machine)};
  for (const Schedule &tile : tiles) {
    if (found.size() > count ||
        tile.cycles > kMaxEstimatedSlowdown * tiles.front().cycles)
      break;
    // Estimates err alike for equal lanes, so other lanes get some places.
    auto alike = std::ranges::count(found, tile.lanes, &Schedule::lanes);
    if (static_cast<size_t>(alike) > count - count / 4)
      continue;
    Schedule schedule = completeSchedule(nest, tile, machine);
    if (schedule.str() != found.front().str())
      found.push_back(std::move(schedule));
  }
  return found;
}

std::vector<Schedule> relayout::listVariants(const LoopNest &nest,
                                             const Schedule &base,
                                             const CpuMachine &machine,
                                             size_t count) {
  std::vector<Schedule> found;
  std::set<std::string> seen{base.str()};
  auto vary = [&](const auto &change) {
    Schedule schedule = base;
    change(schedule);
    if (found.size() < count && seen.insert(schedule.str()).second &&
        checkSchedule(nest, schedule, machine).ok())
      found.push_back(std::move(schedule));
  };
  auto unroll = [&](int64_t factor) {
    if (nest.reduces())
      vary([&](Schedule &schedule) {
        schedule.tile.back() =
            Tiling(nest.extents.back(), base.lanes.back(), factor).steps;
      });
  };
  auto countTiles = [&](size_t loop) {
    return Tiling(nest.extents[loop], base.lanes[loop], base.tile[loop]).count;
  };
  // Loops of one tile have no order to speak of.
  std::vector<size_t> still = base.order, moving = base.order;
  std::erase_if(still, [&](size_t loop) { return countTiles(loop) > 1; });
  std::erase_if(moving, [&](size_t loop) { return countTiles(loop) == 1; });
  auto grow = [&](size_t loop, int64_t factor) {
    vary([&](Schedule &schedule) {
      schedule.chunk[loop] =
          std::min(base.chunk[loop] * factor, countTiles(loop));
    });
  };
  auto shrink = [&](int64_t factor) {
    auto outermost = std::ranges::find_if(
        moving, [&](size_t loop) { return base.chunk[loop] > 1; });
    if (outermost != moving.end())
      vary([&](Schedule &schedule) {
        schedule.chunk[*outermost] = divCeil(base.chunk[*outermost], factor);
      });
  };

  unroll(1);
  unroll(2);
  // Output channels come last. Outermost, they keep weights in the cache
  // instead of inputs.
  if (moving.size() > 1)
    vary([&](Schedule &schedule) {
      schedule.order = still;
      schedule.order.push_back(moving.back());
      schedule.order.insert(schedule.order.end(), moving.begin(),
                            moving.end() - 1);
    });
  shrink(4);
  unroll(4);
  for (size_t loop : moving)
    grow(loop, 4);
  shrink(2);
  shrink(16);
  for (size_t loop : moving)
    grow(loop, 2);
  return found;
}
