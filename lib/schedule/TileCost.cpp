//===- TileCost.cpp - Estimating the cycles of a register tile ------------===//
//
// A core is taken to start two vector operations and two loads in a cycle, or
// one store, and an FMA's result to be ready after four.
//
//===----------------------------------------------------------------------===//

#include "lib/Support.h"
#include "lib/schedule/Schedule.h"

#include <bit>

using namespace relayout;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();
static constexpr double kLatency = 4;
static constexpr double kIssueWidth = 5;
static constexpr double kLoopInstructions = 3;

/// The load or store instructions for one vector of `access`.
static double countInstructions(const Access &access,
                                const Schedule &schedule) {
  int64_t lanes = product(schedule.lanes), span = 1, run = 1;
  bool isContiguous = true;
  for (size_t loop = schedule.lanes.size(); loop-- > 0;) {
    if (schedule.lanes[loop] == 1)
      continue;
    if (access.indirect && (*access.indirect)[loop])
      return 3.0 * static_cast<double>(lanes);
    span += std::abs(access.address[loop]) * (schedule.lanes[loop] - 1);
    isContiguous &= access.address[loop] == run;
    if (isContiguous)
      run *= schedule.lanes[loop];
  }
  if (run == lanes)
    return 1;
  if (access.role != Access::Role::Store) {
    if (span == 1)
      return 1;
    return isWorthShuffling(span, lanes)
               ? 1.6 * static_cast<double>(divCeil(span, lanes))
               : 3.0 * static_cast<double>(lanes);
  }
  // Vectors that are neighbours in memory are transposed before they are
  // stored.
  for (size_t loop = 0; run == 1 && loop < schedule.tile.size(); ++loop)
    if (access.address[loop] == 1 && schedule.lanes[loop] == 1)
      return 0.5 + 1.5 * static_cast<double>(lanes) /
                       static_cast<double>(std::bit_floor(
                           std::min<uint64_t>(schedule.tile[loop], 4)));
  return 1.5 * static_cast<double>(lanes) / static_cast<double>(run);
}

/// The cache lines that a tile starts on which are far from each other.
static double countStreams(const Access &access, const Schedule &schedule,
                           const Shape &tile) {
  double streams = 1;
  for (size_t loop = 0; loop < tile.size(); ++loop)
    if (std::abs(access.address[loop]) > 4 * kLineElements)
      streams *= static_cast<double>(tile[loop] * schedule.lanes[loop]);
  return streams;
}

/// The cycles that are not hidden while a tile's operand comes from outer
/// caches.
static double estimateRefill(const LoopNest &nest, const Access &access,
                             const Schedule &schedule, const Shape &tile,
                             const X86Machine &machine) {
  Shape spans = nest.extents;
  for (size_t loop = 0; loop < tile.size(); ++loop)
    spans[loop] = tile[loop] * schedule.lanes[loop];
  int64_t bytes = estimateFootprint(access, spans);
  double cyclesPerByte = bytes > machine.l2Bytes / 2   ? 0.02
                         : bytes > machine.l1Bytes / 2 ? 0.008
                                                       : 0.002;
  return cyclesPerByte * static_cast<double>(bytes);
}

const Access *relayout::findSlidingOperand(const LoopNest &nest,
                                           const Schedule &schedule) {
  constexpr int64_t kMostTaps = 7;
  auto operand =
      std::ranges::find(nest.accesses, Access::Role::Step, &Access::role);
  if (operand == nest.accesses.end() || operand->indirect || !nest.reduces() ||
      nest.extents.back() > kMostTaps || schedule.lanes.back() > 1)
    return nullptr;
  int64_t tap = operand->address[nest.extents.size() - 1];
  bool overlaps = false;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
    int64_t stride = operand->address[loop] * schedule.lanes[loop];
    if (schedule.tile[loop] * schedule.lanes[loop] > 1 && !stride)
      return nullptr;
    overlaps |= schedule.tile[loop] > 1 && tap > 0 &&
                stride < tap * nest.extents.back() &&
                (stride % tap == 0 || tap % stride == 0);
  }
  return overlaps ? &*operand : nullptr;
}

/// The cycles of one tile with the given steps along the parallel loops.
static double estimateTile(const LoopNest &nest, const Schedule &schedule,
                           const Shape &tile, const X86Machine &machine) {
  int64_t points = product(tile), steps = 1, held = 0, reusedOperands = 0;
  double stepLoads = 0, finishLoads = 0, stores = 0, streams = 0, refill = 0;
  for (const Access &access : nest.accesses) {
    int64_t vectors = 1;
    for (size_t loop = 0; loop < tile.size(); ++loop)
      vectors *= access.dependsOn(loop) ? tile[loop] : 1;
    (access.role == Access::Role::Step     ? stepLoads
     : access.role == Access::Role::Finish ? finishLoads
                                           : stores) +=
        static_cast<double>(vectors) * countInstructions(access, schedule);
    streams += countStreams(access, schedule, tile);
    if (access.role == Access::Role::Step)
      refill += estimateRefill(nest, access, schedule, tile, machine);
    // Of two operands that both feed several results, one stays in registers.
    if (access.role == Access::Role::Step && vectors < points)
      held = reusedOperands++ ? std::min(held, vectors) : vectors;
  }
  auto results = static_cast<double>(points);
  double work = results * nest.finishWork;
  double finish = std::max({work / 2, finishLoads / 2, stores,
                            (work + finishLoads + stores + kLoopInstructions) /
                                kIssueWidth}) +
                  0.5 * streams;
  if (!nest.reduces())
    return finish;

  if (findSlidingOperand(nest, schedule)) {
    held *= nest.extents.back();
    stepLoads /= 1.5;
  }
  if (points * nest.accumulators + held + 1 > machine.registers)
    return kInfinity;
  for (size_t loop = nest.parallelLoops; loop < nest.extents.size(); ++loop) {
    steps *= divCeil(nest.extents[loop], schedule.lanes[loop]);
    if (schedule.lanes[loop] > 1)
      finish += 4 * results;
  }
  work = results * nest.stepWork;
  double step =
      std::max({work / 2, stepLoads / 2, kLatency,
                (work + stepLoads + kLoopInstructions) / kIssueWidth});
  // Loads miss the cache now and then, so fewer are better even when they seem
  // hidden; and so is a chain of FMAs with time to spare.
  step += 0.04 * stepLoads + 0.25 * std::max(0.0, 5 - work / 2);
  return static_cast<double>(steps) * step + refill + finish + 4 * kLatency;
}

/// How much slower borders make tiles that lie along a padded axis.
static double estimateBorderFactor(const LoopNest &nest,
                                   const Schedule &schedule) {
  double factor = 1;
  for (const Access &access : nest.accesses) {
    for (const Bound &bound : access.bounds) {
      Interval range = bound.index.range(nest.extents);
      int64_t overhang = std::max(-range.least, range.most + 1 - bound.limit);
      for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
        int64_t span = schedule.lanes[loop] * schedule.tile[loop];
        if (span == 1 || !bound.index[loop] ||
            access.role != Access::Role::Step)
          continue;
        int64_t tiles = divCeil(nest.extents[loop], span);
        int64_t border = divCeil(overhang, span * std::abs(bound.index[loop]));
        // The two borders are one run of tiles if they meet.
        int64_t run = 2 * border >= tiles ? tiles : border;
        factor *= 1 + (run > kMaxBorderTiles ? 2 : 0.05) *
                          static_cast<double>(run) / static_cast<double>(tiles);
      }
    }
  }
  return factor;
}

double relayout::estimateCycles(const LoopNest &nest, const Schedule &schedule,
                                const X86Machine &machine) {
  // Sum over the tiles' shapes: each loop has large tiles and perhaps small
  // ones.
  std::vector<Tiling> tilings;
  Shape variants;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
    const Tiling &tiling = tilings.emplace_back(
        nest.extents[loop], schedule.lanes[loop], schedule.tile[loop]);
    variants.push_back(tiling.large < tiling.count ? 2 : 1);
  }
  double cycles = 0;
  Shape tile(nest.parallelLoops);
  forEachIndex(variants, [&](const Shape &isSmall) {
    double count = 1;
    for (size_t loop = 0; loop < tile.size(); ++loop) {
      const Tiling &tiling = tilings[loop];
      tile[loop] = tiling.steps - isSmall[loop];
      count *= static_cast<double>(isSmall[loop] ? tiling.count - tiling.large
                                                 : tiling.large);
    }
    cycles += count * estimateTile(nest, schedule, tile, machine);
  });
  return cycles * estimateBorderFactor(nest, schedule);
}
