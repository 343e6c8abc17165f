//===- OpenSchedules.cpp - Schedules for sizes far from typical -----------===//

#include "lib/cpu/OpenSchedules.h"

#include "lib/cpu/Estimator.h"

using namespace relayout;

/// Rows that fill any register tile, and repay the reading of its weights.
static constexpr int64_t kManyRows = 64;
/// Those that a batch or a decoder's step is typically taken to have.
static constexpr int64_t kFewRows = 2;

Shape relayout::getLeastExtents(const OpenNest &open,
                                const Schedule &schedule) {
  Shape least(open.parallelLoops, 1);
  for (size_t loop = 0; loop < least.size(); ++loop)
    if (!open.extents[loop].isConstant() &&
        open.getAxis(loop) == Contraction::Axis::Row)
      least[loop] = divCeil(schedule.lanes[loop] * schedule.tile[loop], 2);
  return least;
}

void relayout::sortForTrying(const OpenNest &open,
                             std::vector<SizedSchedule> &schedules) {
  std::ranges::sort(schedules, {}, [&](const SizedSchedule &own) {
    return std::tuple(
        std::ranges::count(getLeastExtents(open, own.schedule), 1),
        -product(own.extents), own.extents);
  });
}

/// The schedule that a run with these extents takes.
static Schedule pick(const OpenNest &open, std::vector<SizedSchedule> schedules,
                     const Shape &extents) {
  sortForTrying(open, schedules);
  return std::find_if(schedules.begin(), schedules.end() - 1,
                      [&](const SizedSchedule &own) {
                        Shape least = getLeastExtents(open, own.schedule);
                        return std::equal(least.begin(), least.end(),
                                          extents.begin(), std::less_equal());
                      })
      ->schedule;
}

/// The open loops along which a product reuses its weights.
static std::vector<size_t> findOpenRows(const OpenNest &open,
                                        const LoopNest &typical) {
  std::vector<size_t> rows;
  for (size_t loop = 0; findWeights(typical) && loop < open.parallelLoops;
       ++loop)
    if (!open.extents[loop].isConstant() &&
        open.getAxis(loop) == Contraction::Axis::Row)
      rows.push_back(loop);
  return rows;
}

std::vector<SizedSchedule>
relayout::chooseAlternatives(const OpenNest &open, const LoopNest &typical,
                             const Schedule &usual, const CpuMachine &machine) {
  // Each schedule is code to compile.
  constexpr double kMostShareOfTime = 0.7, kLeastGain = 20000;
  std::vector<size_t> rows = findOpenRows(open, typical);
  Shape single = typical.extents;
  for (size_t loop : rows)
    single[loop] = 1;
  // A depthwise layer has no columns, and so few weights to share.
  bool hasColumns = false;
  for (size_t loop = 0; !rows.empty() && loop < open.parallelLoops; ++loop)
    hasColumns |= open.getAxis(loop) == Contraction::Axis::Column;
  if (!hasColumns)
    return {};
  // Rows that are typically many are seldom just one.
  if (product(typical.extents) > kManyRows * product(single) && rows.size() > 1)
    return {};
  std::vector<Shape> cases;
  for (size_t loop : rows)
    if (typical.extents[loop] <= kFewRows)
      cases.emplace_back(single)[loop] = kManyRows;
  if (single != typical.extents)
    cases.push_back(single);

  std::vector<SizedSchedule> all{{typical.extents, usual}};
  LoopNest nest = typical;
  for (const Shape &extents : cases) {
    nest.extents = extents;
    auto estimate = [&] {
      return estimateKernel(nest, pick(open, all, extents), machine);
    };
    double before = estimate();
    all.push_back({extents, chooseSchedule(nest, machine)});
    if (double after = estimate();
        after > kMostShareOfTime * before || before - after < kLeastGain ||
        pick(open, all, typical.extents).str() != usual.str())
      all.pop_back();
  }
  all.erase(all.begin());
  return all;
}

void relayout::lengthenTasks(const OpenNest &open, const LoopNest &typical,
                             const CpuMachine &machine, Schedule &schedule) {
  std::vector<size_t> rows = findOpenRows(open, typical);
  if (rows.empty() || typical.extents[rows[0]] > kFewRows)
    return;
  Shape spans = typical.extents;
  for (size_t loop = 0; loop < typical.parallelLoops; ++loop) {
    int64_t span =
        schedule.lanes[loop] * schedule.tile[loop] * schedule.chunk[loop];
    // A task that has only a part of a sample has no room for another.
    if (span < spans[loop] && open.getAxis(loop) == Contraction::Axis::Row)
      return;
    spans[loop] = std::min(span, spans[loop]);
  }
  int64_t bytes =
      estimateFootprint(typical.accesses[typical.contraction->data], spans);
  schedule.chunk[rows[0]] *=
      std::clamp<int64_t>(getBandBytes(machine) / bytes, 1, kManyRows);
}

std::optional<Prefetch> relayout::planOpenPrefetch(const OpenNest &open,
                                                   LoopNest typical,
                                                   const Schedule &schedule) {
  constexpr int64_t kFewTiles = 4;
  std::vector<size_t> rows = findOpenRows(open, typical), longer;
  Shape periods(open.parallelLoops);
  for (size_t loop : rows)
    if (typical.extents[loop] == 1)
      periods[loop] = 1;
    else
      longer.push_back(loop);
  if (longer.size() == 1)
    typical.extents[longer[0]] = periods[longer[0]] =
        kFewTiles * schedule.lanes[longer[0]] * schedule.tile[longer[0]];
  std::optional<Prefetch> prefetch = planPrefetch(typical, schedule);
  if (prefetch)
    prefetch->periods = periods;
  return prefetch;
}
