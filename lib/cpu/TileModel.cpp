//===- TileModel.cpp - Estimating the cycles of register tiles ------------===//
//
// A step of the reduction takes the longest of its arithmetic, its loads, its
// instructions and the latency of an FMA, each at the machine's rate. An x86
// core starts two vector operations and two loads in a cycle, or one store. For
// a 1x1 convolution on AVX2, with the lanes along the output channels:
//
//   tile          FMAs  loads  cycles  for each FMA
//   1 block by 4     4      5       4  1.0, waiting for latency
//   1 block by 12   12     13     6.5  0.54, waiting for loads
//   2 blocks by 6   12      8       6  0.5, the peak
//
// To that a tile adds its epilogue, its stores, and the wait for outer caches.
//
//===----------------------------------------------------------------------===//

#include "lib/cpu/TileModel.h"

#include "lib/Support.h"

#include "absl/container/inlined_vector.h"

#include <bit>

using namespace relayout;

using Extents = absl::InlinedVector<int64_t, 16>;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

static constexpr double kLoopInstructions = 3, kStartLatencies = 4;
/// How many times fewer loads a sliding operand leaves.
static constexpr double kSlidingReuse = 1.5;
static constexpr int64_t kEpilogueRegisters = 14, kMaskRegisters = 2;
/// The longest loop of a window that is unrolled whole.
static constexpr int64_t kMostTaps = 7;
/// The runs that the prefetchers follow at once, which is also about the ways
/// of the first cache.
static constexpr int64_t kMostStreams = 10;
/// The updates in a kernel's code that fill the caches of instructions.
static constexpr double kLargeCode = 2048;
static constexpr int64_t kPageElements = 1024;

static bool isFar(int64_t stride) {
  return std::abs(stride) > 4 * kLineElements;
}

static bool isBroadcast(const Access &access, const Shape &lanes) {
  for (size_t loop = 0; loop < lanes.size(); ++loop)
    if (lanes[loop] > 1 && access.variesAlong(loop))
      return false;
  return true;
}

/// The load or store instructions for one vector of `access`, unless its lanes
/// are stored apart.
static std::optional<double> countInstructions(const Access &access,
                                               const Shape &lanes,
                                               const FittedCosts &costs) {
  int64_t count = product(lanes), span = 1, run = 1;
  bool isContiguous = true;
  for (size_t loop = lanes.size(); loop-- > 0;) {
    if (lanes[loop] == 1)
      continue;
    if (access.indirect && (*access.indirect)[loop])
      return costs.insertInstructions * static_cast<double>(count);
    span += std::abs(access.address[loop]) * (lanes[loop] - 1);
    isContiguous &= access.address[loop] == run;
    if (isContiguous)
      run *= lanes[loop];
  }
  if (run == count)
    return 1;
  if (access.role == Access::Role::Store)
    return run == 1 ? std::nullopt
                    : std::optional(costs.extractInstructions *
                                    static_cast<double>(count) /
                                    static_cast<double>(run));
  if (span == 1)
    return 1;
  return isWorthShuffling(span, count)
             ? costs.shuffleInstructions *
                   static_cast<double>(divCeil(span, count))
             : costs.insertInstructions * static_cast<double>(count);
}

/// The same for such a store. Vectors that are neighbours in memory are
/// transposed first, up to four at once.
static double countScatteredStores(const Access &access, const LoopNest &nest,
                                   const Schedule &schedule,
                                   const FittedCosts &costs) {
  // Two stores that fill each other's gaps are interleaved.
  for (size_t loop = 0; loop < schedule.tile.size(); ++loop)
    if (access.address[loop] == 2 &&
        schedule.lanes[loop] == product(schedule.lanes) &&
        hasPartner(nest, access))
      return costs.shuffleInstructions;
  double alone =
      costs.extractInstructions * static_cast<double>(product(schedule.lanes));
  for (size_t loop = 0; loop < schedule.tile.size(); ++loop)
    if (access.address[loop] == 1 && schedule.lanes[loop] == 1)
      return 0.5 + alone / static_cast<double>(std::bit_floor(
                               std::min<uint64_t>(schedule.tile[loop], 4)));
  return alone;
}

const Access *relayout::findSlidingOperand(const LoopNest &nest,
                                           const Schedule &schedule) {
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

std::optional<SharedFactor>
relayout::findSharedFactor(const LoopNest &nest, const Schedule &schedule,
                           const CpuMachine &machine) {
  const Access *weights = findWeights(nest);
  if (!machine.multipliesByLane || !weights || !nest.reduces() ||
      nest.stepWork > 1 || product(schedule.lanes) != machine.lanes ||
      findSlidingOperand(nest, schedule))
    return std::nullopt;
  const Access *data = &nest.accesses[nest.contraction->data];
  if (int64_t rows = nest.contraction->instruction->rows; rows > 1) {
    for (size_t loop = nest.parallelLoops;
         isBroadcast(*data, schedule.lanes) && loop-- > 0;)
      if (schedule.tile[loop] > 1 &&
          nest.getAxis(loop) == Contraction::Axis::Row)
        return SharedFactor{data, loop, rows};
    return std::nullopt;
  }
  size_t last = nest.extents.size() - 1;
  // A short loop is taken whole, so its place against a border is known.
  bool isWhole = nest.extents[last] <= kMostTaps;
  int64_t count = isWhole ? nest.extents[last]
                          : std::gcd(nest.extents[last], machine.lanes);
  for (auto [factor, other] : {std::pair(data, weights), {weights, data}})
    if (count > 1 && factor->address[last] == 1 &&
        isBroadcast(*factor, schedule.lanes) &&
        (isWhole || !factor->isCutAlong(last)) && !other->isCutAlong(last))
      return SharedFactor{factor, last, count};
  return std::nullopt;
}

/// The share of the points of `nest` at which `bound` holds, if it is a
/// window's: of one position and one tap, neither of which has lanes.
/// Otherwise 1.
static double getShareWithin(const Bound &bound, const LoopNest &nest,
                             const Shape &lanes) {
  Extents loops;
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    if (bound.index[loop])
      loops.push_back(static_cast<int64_t>(loop));
  if (loops.size() != 2 || bound.index[loops[0]] < 0 ||
      lanes[loops[0]] * lanes[loops[1]] > 1)
    return 1;
  int64_t positions = nest.extents[loops[0]], taps = nest.extents[loops[1]],
          stride = bound.index[loops[0]], within = 0;
  for (int64_t tap = 0; tap < taps; ++tap) {
    int64_t first = bound.index.offset + tap * bound.index[loops[1]];
    within += std::clamp<int64_t>(divCeil(bound.limit - first, stride), 0,
                                  positions) -
              std::clamp<int64_t>(divCeil(-first, stride), 0, positions);
  }
  return static_cast<double>(within) / static_cast<double>(positions * taps);
}

TileModel::TileModel(const LoopNest &nest, const Shape &lanes,
                     const CpuMachine &machine)
    : nest(nest), lanes(lanes), machine(machine), costs(machine.costs) {
  for (const Access &access : nest.accesses) {
    if (!data && access.role == Access::Role::Step)
      data = &access;
    std::optional<double> &count =
        instructions.emplace_back(countInstructions(access, lanes, costs));
    // Words that are wider than the sums fill more than one register.
    if (nest.contraction && access.role == Access::Role::Step &&
        !isBroadcast(access, lanes))
      *count *= static_cast<double>(
          divCeil(nest.contraction->instruction->getWordBytes(),
                  int64_t{sizeof(float)}));
    // A window that slides along the lanes makes most vectors straddle a line.
    for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
      if (count == 1 && access.role == Access::Role::Step && lanes[loop] > 1 &&
          access.address[loop] == 1 && access.address[lanes.size() - 1] == 1 &&
          nest.reduces())
        *count += static_cast<double>(product(lanes)) / kLineElements;
    for (const Bound &bound : access.bounds)
      if (access.isSkippable)
        shareTaken *= getShareWithin(bound, nest, lanes);
  }
  for (size_t loop = nest.parallelLoops; loop < nest.extents.size(); ++loop)
    steps *= divCeil(nest.extents[loop], lanes[loop]);
}

double TileModel::getLowerBound() const {
  double results = 1;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
    results *= static_cast<double>(divCeil(nest.extents[loop], lanes[loop]));
  return results *
         (shareTaken * static_cast<double>(steps) * nest.stepWork +
          nest.finishWork) /
         machine.rates.vectorOps;
}

double TileModel::getLowerBound(const Schedule &schedule) const {
  if (!nest.reduces() || machine.multipliesByLane || unpacksWeights(nest))
    return 0;
  // These are the terms of `estimateTile` that add up over all tiles at once.
  Extents vectors, tiles;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
    vectors.push_back(divCeil(nest.extents[loop], lanes[loop]));
    tiles.push_back(divCeil(vectors.back(), schedule.tile[loop]));
  }
  double loads = 0;
  for (size_t i = 0; i < nest.accesses.size(); ++i) {
    const Access &access = nest.accesses[i];
    double own = access.role == Access::Role::Step ? *instructions[i] : 0;
    for (size_t loop = 0; own > 0 && loop < tiles.size(); ++loop)
      own *=
          static_cast<double>((access.dependsOn(loop) ? vectors : tiles)[loop]);
    loads += own;
  }
  if (findSlidingOperand(nest, schedule))
    loads /= kSlidingReuse;
  const IssueRates &rates = machine.rates;
  auto results = static_cast<double>(product(vectors)),
       count = static_cast<double>(product(tiles));
  double step = std::max({results * nest.stepWork / rates.vectorOps,
                          loads / rates.loads, count * rates.latency}) +
                costs.hiddenLoadCycles * loads;
  return shareTaken * static_cast<double>(steps) * step +
         results * nest.finishWork / rates.vectorOps +
         count * kStartLatencies * rates.latency;
}

/// The cycles of one tile with the given steps along the parallel loops.
double TileModel::estimateTile(const Schedule &schedule,
                               absl::Span<const int64_t> tile, bool slides,
                               std::optional<SharedFactor> shared) const {
  const IssueRates &rates = machine.rates;
  int64_t points = product(tile), held = 0, reusedOperands = 0;
  double stepLoads = 0, finishLoads = 0, stores = 0, streams = 0, refill = 0;
  double stepWork = static_cast<double>(points) * nest.stepWork;
  int64_t packedRegisters = 0;
  Extents spans(nest.extents.begin(), nest.extents.end());
  for (size_t loop = 0; loop < tile.size(); ++loop)
    spans[loop] = tile[loop] * lanes[loop];
  for (size_t i = 0; i < nest.accesses.size(); ++i) {
    const Access &access = nest.accesses[i];
    int64_t vectors = 1, runs = 1;
    for (size_t loop = 0; loop < tile.size(); ++loop) {
      vectors *= access.dependsOn(loop) ? tile[loop] : 1;
      runs *= isFar(access.address[loop]) ? spans[loop] : 1;
    }
    streams += static_cast<double>(runs);
    double loads =
        static_cast<double>(vectors) *
        (instructions[i] ? *instructions[i]
                         : countScatteredStores(access, nest, schedule, costs));
    if (unpacksWeights(nest) && access.role == Access::Role::Step &&
        &access != &nest.accesses[nest.contraction->data]) {
      // Words and their scales stay in registers for all their fields.
      packedRegisters += vectors;
      loads /= static_cast<double>(divCeil(nest.extents.back(), lanes.back()));
      if (&access == findWeights(nest))
        stepWork += static_cast<double>(vectors * nest.contraction->unpackWork);
    }
    if (shared && shared->access == &access) {
      // Neighbours that are apart in memory are loaded apart, and joined.
      bool isJoined = access.address[shared->loop] != 1;
      // Otherwise each load takes a power of two of them.
      if (!isJoined)
        loads *= std::popcount<uint64_t>(shared->count) /
                 static_cast<double>(shared->count);
      stepWork += isJoined ? loads / 2 : 0;
      if (nest.contraction->instruction->data == ElementType::I8)
        stepWork += loads;
      held = shared->loop < tile.size() ? divCeil(vectors, shared->count)
                                        : vectors;
      if (!access.bounds.empty() && !access.isSkippable)
        held += kMaskRegisters;
    } else if (machine.multipliesByLane && access.role == Access::Role::Step &&
               isBroadcast(access, lanes)) {
      // Such a machine takes an operation to fill the lanes with one value.
      stepWork += loads;
    }
    (access.role == Access::Role::Step     ? stepLoads
     : access.role == Access::Role::Finish ? finishLoads
                                           : stores) += loads;
    if (access.role != Access::Role::Step)
      continue;
    int64_t bytes = estimateFootprint(access, spans);
    // Neighbouring tiles share their weights, but not their data. So data of a
    // long sum is never still in the first cache, however little it is.
    bool isStreamed = &access == data && steps > kLineElements;
    refill +=
        static_cast<double>(bytes) *
        (bytes > machine.l2Bytes / 2                 ? costs.l3RefillCycles
         : isStreamed || bytes > machine.l1Bytes / 2 ? costs.l2RefillCycles
                                                     : costs.l1RefillCycles);
    if (steps > kLineElements &&
        std::abs(access.address[nest.extents.size() - 1]) > kLineElements)
      refill += costs.farLineCycles *
                static_cast<double>(divCeil(bytes, steps * kLineElements * 4) *
                                    steps);
    // Rows a page apart share one set of the cache. And runs that are each read
    // once, line after line, all need a prefetcher.
    int64_t rivals = 1;
    for (size_t loop = 0; loop < tile.size(); ++loop)
      if (int64_t stride = std::abs(access.address[loop]); isFar(stride))
        rivals *= divCeil(spans[loop],
                          kPageElements / std::gcd(stride, kPageElements));
    bool isReadOnce = bytes >= vectors * steps * kLineElements * 4;
    if (steps > kLineElements && (isReadOnce ? runs : rivals) > kMostStreams)
      refill += costs.lostStreamCycles * static_cast<double>(vectors * steps);
    // Of two operands that both feed several results, one stays in registers.
    if (vectors < points && !shared)
      held = reusedOperands++ ? std::min(held, vectors) : vectors;
  }
  auto results = static_cast<double>(points);
  double work = results * nest.finishWork;
  double finish =
      std::max({work / rates.vectorOps, finishLoads / rates.loads, stores,
                (work + finishLoads + stores + kLoopInstructions) /
                    rates.instructions}) +
      costs.streamCycles * streams;
  if (!nest.reduces())
    return finish;

  if (nest.contraction)
    held *= nest.contraction->instruction->steps;
  if (slides) {
    // The work goes by the data's addresses, so only one vector's taps are
    // live.
    held = std::min<int64_t>(held, 1) * nest.extents.back();
    stepLoads /= kSlidingReuse;
  }
  // A sum of one unrolled step is no loop, so the constants of its epilogue
  // stay in registers too.
  if (shared && shared->loop >= tile.size() && steps == shared->count)
    held += kEpilogueRegisters;
  if (points * nest.accumulators + held + 1 + packedRegisters +
          nest.scratchRegisters >
      machine.registers)
    return kInfinity;
  for (size_t loop = nest.parallelLoops; loop < nest.extents.size(); ++loop)
    if (lanes[loop] > 1)
      finish += rates.latency * results;
  work = stepWork;
  // A row that has no partner takes as long as two, and longer if its lanes
  // have different data.
  if (shared && shared->loop < tile.size())
    work += results / static_cast<double>(tile[shared->loop]) *
            static_cast<double>(tile[shared->loop] % shared->count);
  else if (nest.contraction && nest.contraction->instruction->rows > 1)
    work += results * (isBroadcast(*data, lanes) ? 1 : 4);
  double step =
      std::max({work / rates.vectorOps, stepLoads / rates.loads, rates.latency,
                (work + stepLoads + kLoopInstructions) / rates.instructions});
  step += costs.hiddenLoadCycles * stepLoads +
          costs.tightChainCycles *
              std::max(0.0, rates.latency + 1 - work / rates.vectorOps);
  return shareTaken * (static_cast<double>(steps) * step + refill) + finish +
         kStartLatencies * rates.latency;
}

/// How much slower borders make tiles that lie along a padded axis.
double TileModel::estimateBorderFactor(const Schedule &schedule) const {
  // The copies of a tile's code multiply over the axes.
  double factor = 1, code = static_cast<double>(product(schedule.tile));
  for (const Access &access : nest.accesses) {
    for (const Bound &bound : access.bounds) {
      Interval range = nest.getRange(bound.index);
      // Then the border is in some runs of the nest, and is tested in all.
      bool moves = range.size() > bound.index.range(nest.extents).size();
      int64_t overhang = std::max(-range.least, range.most + 1 - bound.limit);
      for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
        int64_t span = schedule.lanes[loop] * schedule.tile[loop];
        if (span == 1 || !bound.index[loop] ||
            access.role != Access::Role::Step)
          continue;
        int64_t reach = span * std::abs(bound.index[loop]);
        int64_t tiles = divCeil(nest.extents[loop], span);
        int64_t border = divCeil(overhang, reach);
        // The two borders are one run of tiles if they meet.
        int64_t run = 2 * border >= tiles ? tiles : border;
        // Each tap that leaves out other results of a tile has its own code.
        int64_t segments = 1;
        for (size_t tap = nest.parallelLoops; tap < nest.extents.size(); ++tap)
          if (int64_t step = std::abs(bound.index[tap]))
            segments +=
                divCeil(std::min(reach, overhang), step) * (tiles == 1 ? 2 : 1);
        bool isMasked =
            moves || run > kMaxBorderTiles || segments > kMaxReductionSegments;
        factor *=
            1 + (isMasked ? costs.maskedBorderShare : costs.ownBorderShare) *
                    static_cast<double>(run) / static_cast<double>(tiles);
        // Masks about treble the code of a tile.
        if (run <= kMaxBorderTiles)
          code *= static_cast<double>(
              std::min(2 * border, tiles) * (isMasked ? 3 : segments) + 1);
      }
    }
  }
  // Code that outgrows the processor's caches is slow to run, and to compile.
  return factor *
         (1 + costs.largeCodeShare * std::max(code / kLargeCode - 1, 0.0));
}

double TileModel::estimate(const Schedule &schedule) const {
  // Sum over the tiles' shapes: each loop has large tiles and perhaps small
  // ones.
  bool slides = findSlidingOperand(nest, schedule) != nullptr;
  std::optional<SharedFactor> shared =
      findSharedFactor(nest, schedule, machine);
  Extents tile(nest.parallelLoops);
  auto sumFrom = [&](const auto &self, size_t loop) -> double {
    if (loop == tile.size())
      return estimateTile(schedule, tile, slides, shared);
    Tiling tiling(nest.extents[loop], lanes[loop], schedule.tile[loop]);
    tile[loop] = tiling.steps;
    double cycles = static_cast<double>(tiling.large) * self(self, loop + 1);
    if (int64_t small = tiling.count - tiling.large) {
      tile[loop] = tiling.steps - 1;
      cycles += static_cast<double>(small) * self(self, loop + 1);
    }
    return cycles;
  };
  return sumFrom(sumFrom, 0) * estimateBorderFactor(schedule);
}
