//===- GpuSchedule.cpp - Choosing blocks, threads and tiles ---------------===//

#include "lib/schedule/GpuSchedule.h"

#include "lib/Support.h"
#include "lib/target/GpuMachine.h"

#include <bit>
#include <span>

using namespace relayout;
using namespace relayout::gpu_machine;
using Side = ProductSchedule::Side;

/// Devices of every maker run blocks of this size.
static constexpr int64_t kMaxThreads = 256;

std::string GpuSchedule::str() const {
  std::string text = absl::StrCat(blocks, " blocks of ", threads, ", ");
  if (const auto *tiled = std::get_if<ProductSchedule>(&kind)) {
    const auto &[x, y] = tiled->sides;
    return absl::StrCat(text, "product, block ", y.span(), "x", x.span(), "x",
                        tiled->slab, ", thread ", y.tile, "x", x.tile);
  }
  if (const auto *team = std::get_if<TeamSchedule>(&kind))
    return absl::StrCat(text, "teams of ", team->members);
  return absl::StrCat(text, "window, thread ",
                      std::get<WindowSchedule>(kind).tile);
}

static int64_t countResults(const LoopNest &nest) {
  return std::accumulate(nest.extents.begin(),
                         nest.extents.begin() + nest.parallelLoops, int64_t{1},
                         std::multiplies<>());
}

static int64_t countSteps(const LoopNest &nest) {
  return product(nest.extents) / countResults(nest);
}

/// The cycles of a launch in which each thread runs `rounds` times through
/// `instructions`, and waits for memory in each round.
static double estimateLaunch(const GpuSchedule &schedule, int64_t registers,
                             int64_t rounds, int64_t instructions) {
  constexpr int64_t kMaxResidentBlocks = 32, kMaxResidentThreads = 2048;
  constexpr double kCyclesPerInstruction = 2;
  int64_t threads = roundUp(schedule.threads, kWarpThreads);
  int64_t resident =
      std::min({kMaxResidentBlocks, kMaxResidentThreads / threads,
                kRegisters / (registers * threads)});
  int64_t blocks = divCeil(schedule.blocks, kProcessors);
  double throughput =
      static_cast<double>(blocks * threads * instructions) / kFmasPerCycle;
  double latency = static_cast<double>(divCeil(blocks, resident)) *
                   (kLoadLatency +
                    kCyclesPerInstruction * static_cast<double>(instructions));
  return kLaunchCycles +
         static_cast<double>(rounds) * std::max(throughput, latency);
}

/// Sorts the loops into those of a matrix product. Fails if no factor would be
/// reused enough to be worth copying to shared memory.
static std::optional<ProductSchedule> groupLoops(const LoopNest &nest,
                                                 const Factors &factors) {
  constexpr int64_t kShortestDepth = 16;
  if (!factors)
    return std::nullopt;
  ProductSchedule tiled;
  auto &[x, y] = tiled.sides;
  x.access = (*factors)[0];
  y.access = (*factors)[1];
  for (size_t loop = 0; loop < nest.extents.size(); ++loop) {
    bool isInX = nest.accesses[x.access].variesAlong(loop);
    bool isInY = nest.accesses[y.access].variesAlong(loop);
    (loop >= nest.parallelLoops ? tiled.depth
     : isInX == isInY           ? tiled.batch
     : isInX                    ? x.group
                                : y.group)
        .add(nest, loop);
  }
  int64_t narrower = std::min(x.group.extent, y.group.extent);
  if (narrower == 1 || (narrower < ProductSchedule::kVector &&
                        tiled.depth.extent < kShortestDepth))
    return std::nullopt;
  if (x.group.loops.back() < y.group.loops.back())
    std::swap(x, y);
  for (Side &side : tiled.sides) {
    const Linear &address = nest.accesses[side.access].address;
    side.runsAlongDepth = std::abs(address[tiled.depth.loops.back()]) <
                          std::abs(address[side.group.loops.back()]);
  }
  return tiled;
}

/// Prices the tiles of `tiled`, unless they do not fit.
static std::optional<GpuSchedule> priceProduct(const ProductSchedule &tiled) {
  // Each copy waits in a register beside its address and its bounds.
  constexpr int64_t kMaxCopies = 16, kRegistersPerCopy = 4,
                    kOtherRegisters = 32;
  constexpr int64_t kInstructionsPerCopy = 8, kInstructionsPerSlab = 32;
  GpuSchedule schedule{tiled, tiled.batch.extent};
  int64_t results = 1, vectors = 0, copies = 0, sectors = 0;
  for (const Side &side : tiled.sides) {
    schedule.blocks *= divCeil(side.group.extent, side.span());
    schedule.threads *= side.threads;
    results *= side.tile;
    vectors += side.tile / ProductSchedule::kVector;
  }
  for (const Side &side : tiled.sides) {
    int64_t own = divCeil(side.span() * tiled.slab, schedule.threads);
    int64_t run = side.runsAlongDepth ? tiled.slab : side.span();
    copies += own;
    sectors += own * divCeil(kSectorElements, run);
  }
  if (schedule.threads > kMaxThreads || schedule.threads < kWarpThreads ||
      copies > kMaxCopies + 1)
    return std::nullopt;
  schedule.cycles = estimateLaunch(
      schedule, results + kRegistersPerCopy * copies + kOtherRegisters,
      divCeil(tiled.depth.extent, tiled.slab),
      tiled.slab * (results + 2 * vectors) + kInstructionsPerCopy * sectors +
          kInstructionsPerSlab);
  return schedule;
}

static GpuSchedule scheduleProduct(ProductSchedule tiled) {
  constexpr int64_t kThreadCounts = 8, kTiles = 2, kSlabs = 3;
  std::optional<GpuSchedule> best;
  forEachIndex({kThreadCounts, kThreadCounts, kTiles, kTiles, kSlabs},
               [&](const Shape &powers) {
                 for (size_t i : {0, 1}) {
                   tiled.sides[i].threads = int64_t{1} << powers[i];
                   tiled.sides[i].tile = ProductSchedule::kVector
                                         << powers[2 + i];
                 }
                 tiled.slab = ProductSchedule::kVector << powers[4];
                 std::optional<GpuSchedule> trial = priceProduct(tiled);
                 if (trial && (!best || trial->cycles <= best->cycles))
                   best = trial;
               });
  return *best;
}

/// The operand of the reduction that has the most elements.
static const Access *findLargestOperand(const LoopNest &nest) {
  const Access *largest = nullptr;
  int64_t most = -1;
  for (const Access &access : nest.accesses) {
    Interval range = access.address.range(nest.extents);
    if (access.role == Access::Role::Step && range.most - range.least > most) {
      largest = &access;
      most = range.most - range.least;
    }
  }
  return largest;
}

/// A parallel loop along which the windows of neighbouring results overlap. The
/// innermost is the last choice, as it is what keeps a warp's loads together.
static std::optional<size_t> findSlidingLoop(const LoopNest &nest,
                                             size_t firstUnrolled) {
  const Access *operand = findLargestOperand(nest);
  std::optional<size_t> found;
  for (size_t loop = 0; operand && loop < nest.parallelLoops; ++loop) {
    int64_t stride = operand->address[loop];
    for (size_t tap = firstUnrolled; tap < nest.extents.size(); ++tap)
      if (int64_t step = operand->address[tap];
          stride > 0 && step > 0 && stride < step * nest.extents[tap] &&
          (!found || loop + 1 < nest.parallelLoops))
        found = loop;
  }
  return found;
}

/// The taps that a thread's code may hold for each result.
static constexpr int64_t kMaxUnrolled = 49;

static int64_t countUnrolled(const LoopNest &nest, size_t firstUnrolled) {
  return product(std::span(nest.extents).subspan(firstUnrolled));
}

static GpuSchedule priceWindow(const LoopNest &nest,
                               const WindowSchedule &window) {
  constexpr int64_t kThreads = 128, kRegistersEach = 64;
  int64_t unrolled = countUnrolled(nest, window.firstUnrolled);
  int64_t threads = countResults(nest);
  if (window.tile > 1) {
    int64_t extent = nest.extents[window.loop];
    threads = threads / extent * divCeil(extent, window.tile);
  }
  GpuSchedule schedule{window, divCeil(threads, kThreads), kThreads};
  schedule.cycles = estimateLaunch(
      schedule, kRegistersEach, countSteps(nest) / unrolled,
      window.tile * (4 * unrolled + static_cast<int64_t>(nest.finishWork) + 8));
  return schedule;
}

static GpuSchedule scheduleWindow(const LoopNest &nest) {
  WindowSchedule window{.firstUnrolled = nest.extents.size()};
  while (window.firstUnrolled > nest.parallelLoops &&
         countUnrolled(nest, window.firstUnrolled - 1) <= kMaxUnrolled)
    --window.firstUnrolled;
  if (std::optional<size_t> loop =
          findSlidingLoop(nest, window.firstUnrolled)) {
    window.loop = *loop;
    window.tile = std::min<int64_t>(
        countResults(nest) >= 4 * kEnoughThreads ? 4 : 2, nest.extents[*loop]);
  }
  return priceWindow(nest, window);
}

static GpuSchedule priceTeams(const LoopNest &nest, const TeamSchedule &team) {
  constexpr int64_t kRegistersEach = 32, kInstructionsPerStep = 12;
  // Loads do not depend on each other, so several are in flight at once.
  constexpr int64_t kStepsInFlight = 4;
  GpuSchedule schedule{team,
                       divCeil(countResults(nest) * team.members, kMaxThreads),
                       kMaxThreads};
  schedule.cycles = estimateLaunch(
      schedule, kRegistersEach,
      divCeil(countSteps(nest), team.members * kStepsInFlight) + 1,
      kStepsInFlight * kInstructionsPerStep);
  return schedule;
}

static GpuSchedule scheduleTeams(const LoopNest &nest, int64_t members) {
  const Access *operand = findLargestOperand(nest);
  TeamSchedule team{members};
  if (operand && nest.parallelLoops)
    team.areMembersAdjacent =
        std::abs(operand->address[nest.extents.size() - 1]) <
        std::abs(operand->address[nest.parallelLoops - 1]);
  if (!team.areMembersAdjacent)
    team.members = std::min(members, kMaxThreads / kSectorElements);
  return priceTeams(nest, team);
}

static bool isPowerOfTwoIn(int64_t value, int64_t least, int64_t most) {
  return value >= least && value <= most &&
         std::has_single_bit<uint64_t>(value);
}

absl::StatusOr<GpuSchedule>
relayout::makeProductSchedule(const LoopNest &nest, const Factors &factors,
                              const Shape &threads, const Shape &tile,
                              int64_t depth) {
  constexpr int64_t kVector = ProductSchedule::kVector;
  std::optional<ProductSchedule> tiled = groupLoops(nest, factors);
  if (!tiled)
    return invalid("the stage is no sum of products that reuses both factors");
  if (threads.size() != 2 || tile.size() != 2)
    return invalid("threads and tile must each have 2 entries");
  bool isValid = isPowerOfTwoIn(depth, kVector, 4 * kVector);
  for (size_t i : {0, 1}) {
    isValid &= isPowerOfTwoIn(threads[i], 1, kMaxThreads) &&
               isPowerOfTwoIn(tile[i], kVector, 2 * kVector);
    tiled->sides[i].threads = threads[i];
    tiled->sides[i].tile = tile[i];
  }
  tiled->slab = depth;
  if (!isValid)
    return invalid("threads must be powers of 2, a tile 4 or 8, and the depth "
                   "4, 8 or 16");
  if (std::optional<GpuSchedule> schedule = priceProduct(*tiled))
    return *schedule;
  return invalid("a block must have ", kWarpThreads, " to ", kMaxThreads,
                 " threads, and room in registers for what each copies");
}

absl::StatusOr<GpuSchedule>
relayout::makeWindowSchedule(const LoopNest &nest,
                             const WindowSchedule &window) {
  constexpr int64_t kMaxTile = 16;
  if (window.tile < 1 || window.tile > kMaxTile ||
      (window.tile > 1 && (window.loop >= nest.parallelLoops ||
                           window.tile > nest.extents[window.loop])))
    return invalid("the tile must lie along a parallel loop, and be from 1 to ",
                   kMaxTile);
  if (window.firstUnrolled < nest.parallelLoops ||
      window.firstUnrolled > nest.extents.size() ||
      countUnrolled(nest, window.firstUnrolled) > kMaxUnrolled)
    return invalid("only the reduction can be unrolled, and at most ",
                   kMaxUnrolled, " steps of it");
  return priceWindow(nest, window);
}

absl::StatusOr<GpuSchedule>
relayout::makeTeamSchedule(const LoopNest &nest, const TeamSchedule &team) {
  if (!nest.isReassociable)
    return invalid("the stage has no reduction that can be split");
  if (!isPowerOfTwoIn(team.members, 1, kMaxThreads))
    return invalid("members must be a power of 2 up to ", kMaxThreads);
  return priceTeams(nest, team);
}

GpuSchedule relayout::chooseGpuSchedule(const LoopNest &nest,
                                        const Factors &factors) {
  // A shorter reduction is over before a team could join its parts.
  constexpr int64_t kFewestSteps = 32, kStepsPerMember = 4;
  if (std::optional<ProductSchedule> tiled = groupLoops(nest, factors))
    return scheduleProduct(*tiled);
  GpuSchedule window = scheduleWindow(nest);
  int64_t steps = countSteps(nest);
  if (!nest.isReassociable || steps < kFewestSteps)
    return window;
  GpuSchedule teams = scheduleTeams(
      nest, std::min(kMaxThreads, static_cast<int64_t>(std::bit_floor<uint64_t>(
                                      steps / kStepsPerMember))));
  return teams.cycles < window.cycles ? teams : window;
}

void relayout::splitReduction(LoopNest &nest, ReductionSplit split) {
  std::vector<Linear> oldLoops(nest.extents.size());
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    oldLoops[loop] = Linear::variable(loop + 1);
  int64_t &extent = nest.extents[split.loop];
  extent = divCeil(extent, split.parts);
  oldLoops[split.loop].set(0, extent);
  nest.extents.insert(nest.extents.begin(), split.parts);
  ++nest.parallelLoops;
  nest.substituteLoops(oldLoops);
}

std::optional<ReductionSplit> relayout::chooseSplit(const LoopNest &nest,
                                                    const Factors &factors) {
  constexpr int64_t kMaxParts = 32;
  // The parts need room, and an estimate is no measurement.
  constexpr int64_t kMaxPartialResults = int64_t{1} << 22;
  constexpr double kMargin = 0.8;
  if (!nest.isReassociable || nest.accumulators > 1)
    return std::nullopt;
  double least = kMargin * chooseGpuSchedule(nest, factors).cycles;
  std::optional<ReductionSplit> best;
  for (size_t loop = nest.parallelLoops; loop < nest.extents.size(); ++loop) {
    for (int64_t parts = 2; parts <= kMaxParts; ++parts) {
      int64_t partials = parts * countResults(nest);
      double joining =
          kLaunchCycles + 2 * static_cast<double>(partials) / kElementsPerCycle;
      // Only a sum of products can fill its last part with zeros.
      int64_t extent = nest.extents[loop];
      bool fits = factors ? (parts - 1) * divCeil(extent, parts) < extent
                          : extent % parts == 0;
      if (!fits || partials > kMaxPartialResults ||
          joining + kLaunchCycles >= least)
        continue;
      LoopNest trial = nest;
      splitReduction(trial, {loop, parts});
      double cycles = joining + chooseGpuSchedule(trial, factors).cycles;
      if (cycles < least) {
        least = cycles;
        best = {loop, parts};
      }
    }
  }
  return best;
}
