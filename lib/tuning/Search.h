//===- Search.h - Finding a faster schedule by trials -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TUNING_SEARCH_H
#define RELAYOUT_LIB_TUNING_SEARCH_H

#include "lib/tuning/ScheduleSpace.h"

#include <deque>

namespace relayout {

/// Tries register tiles, then variants of the best one, and then measures the
/// winner again. The caller measures, so it can try many workloads at once.
class Search {
public:
  /// A schedule, and its time over that of the analytic one.
  struct Trial {
    AnySchedule schedule;
    double ratio;
  };

  /// The ratio that a schedule must stay below, twice, to be chosen.
  static constexpr double kClearWin = 0.97;

  /// Tries up to `effort` tiles, and as many variants.
  Search(ScheduleSpace space, size_t effort);

  bool isDone() const { return queue.empty(); }
  /// The schedule to measure. Requires a search that is not done.
  const AnySchedule &getCandidate() const { return queue.front(); }
  /// Takes the candidate's ratio, and moves on.
  void report(double ratio);
  /// Leaves at most one trial, which confirms the best so far.
  void cutShort();

  /// The analytic schedule, until another is confirmed.
  const Trial &getBest() const { return best; }

private:
  enum class Phase : uint8_t { Tiles, Variants, Confirmation };

  void advance();
  void startConfirmation(size_t count);

  ScheduleSpace space;
  size_t effort;
  Phase phase = Phase::Tiles;
  std::deque<AnySchedule> queue;
  /// The schedules that have won once, from the fastest.
  std::vector<Trial> contenders;
  Trial best;
};

} // namespace relayout

#endif // RELAYOUT_LIB_TUNING_SEARCH_H
