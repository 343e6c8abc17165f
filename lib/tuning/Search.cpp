//===- Search.cpp - Finding a faster schedule by trials -------------------===//

#include "lib/tuning/Search.h"

#include <algorithm>

using namespace relayout;

/// Each further contender is another chance for noise to win twice.
static constexpr size_t kMaxConfirmations = 2;

Search::Search(ScheduleSpace schedules, size_t effort)
    : space(std::move(schedules)), effort(effort) {
  std::vector<AnySchedule> tiles = space.listTiles(effort);
  best = {tiles.front(), 1};
  queue.assign(tiles.begin() + 1, tiles.end());
  advance();
}

void Search::report(double ratio) {
  Trial trial{std::move(queue.front()), ratio};
  queue.pop_front();
  if (ratio < kClearWin && phase == Phase::Confirmation) {
    // The first ratio was picked for being low, so this one is the fair one.
    best = std::move(trial);
    queue.clear();
  } else if (ratio < kClearWin) {
    contenders.insert(
        std::ranges::upper_bound(contenders, ratio, {}, &Trial::ratio),
        std::move(trial));
  }
  advance();
}

void Search::cutShort() {
  if (phase != Phase::Confirmation)
    startConfirmation(1);
  else if (!queue.empty())
    queue.resize(1);
}

void Search::advance() {
  if (queue.empty() && phase == Phase::Tiles) {
    phase = Phase::Variants;
    const Trial &leader = contenders.empty() ? best : contenders.front();
    std::vector<AnySchedule> variants =
        space.listVariants(leader.schedule, effort);
    queue.assign(variants.begin(), variants.end());
  }
  if (queue.empty() && phase == Phase::Variants)
    startConfirmation(kMaxConfirmations);
}

void Search::startConfirmation(size_t count) {
  phase = Phase::Confirmation;
  queue.clear();
  for (size_t i = 0; i < std::min(count, contenders.size()); ++i)
    queue.push_back(contenders[i].schedule);
}
