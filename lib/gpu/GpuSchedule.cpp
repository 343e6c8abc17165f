//===- GpuSchedule.cpp - Checking and pricing schedules for GPUs ----------===//

#include "lib/gpu/GpuSchedule.h"

#include "lib/Support.h"
#include "lib/machine/GpuMachine.h"

#include <bit>
#include <span>

using namespace relayout;
using Side = ProductSchedule::Side;

std::string_view GpuChoice::getName(Kind kind) {
  return std::array{"product", "window", "team"}[static_cast<size_t>(kind)];
}

std::optional<GpuChoice::Kind> GpuChoice::findKind(std::string_view name) {
  for (Kind kind : {Kind::Product, Kind::Window, Kind::Team})
    if (getName(kind) == name)
      return kind;
  return std::nullopt;
}

static bool isWholeLanes(const Size &size) {
  return size.getKnownDivisor() % kGpuLanes == 0;
}

bool GpuWork::isWide(size_t number, size_t loop) const {
  const OpenAccess &access = open.accesses[number];
  auto cutsRuns = [&](const OpenBound &bound) {
    return bound.index[loop] != 0;
  };
  OpenLinear others = access.address;
  others.set(loop, 0);
  return access.address[loop] == 1 && !access.indirect &&
         access.elementBytes <= int64_t{sizeof(float)} &&
         isWholeLanes(open.extents[loop]) && isWholeLanes(others.offset) &&
         std::ranges::all_of(others.strides, isWholeLanes) &&
         std::ranges::none_of(access.bounds, cutsRuns) &&
         std::ranges::none_of(access.guards, cutsRuns);
}

void GpuWork::noteScratch(absl::FunctionRef<bool(int)> isScratch) {
  Access::Role role =
      nest.reduces() ? Access::Role::Step : Access::Role::Finish;
  bool any = false, all = true;
  for (const Access &access : nest.accesses) {
    if (access.role == role) {
      any = true;
      all = all && isScratch(access.buffer);
    }
  }
  readsOnlyScratch = any && all;
}

template <typename T>
T GpuSchedule::countBlocks(const BasicLoopNest<T> &nest) const {
  if (const auto *tiled = std::get_if<ProductSchedule>(&kind)) {
    T count = tiled->batch.getExtent(nest);
    for (const Side &side : tiled->sides)
      count *= divCeil(side.group.getExtent(nest), T(side.span()));
    return count;
  }
  std::vector<T> counts(nest.extents.begin(),
                        nest.extents.begin() + nest.parallelLoops);
  if (const auto *team = std::get_if<TeamSchedule>(&kind))
    return divCeil(product(counts), T(threads / team->members));
  const auto &window = std::get<WindowSchedule>(kind);
  if (window.lanes > 1)
    counts.back() = divFloor(counts.back(), T(window.lanes));
  if (window.tile > 1)
    counts[window.loop] = divCeil(counts[window.loop], T(window.tile));
  return divCeil(product(counts), T(threads));
}

template int64_t GpuSchedule::countBlocks(const LoopNest &) const;
template Size GpuSchedule::countBlocks(const OpenNest &) const;

std::string GpuSchedule::str() const {
  std::string text = absl::StrCat(blocks, " blocks of ", threads, ", ");
  if (const auto *tiled = std::get_if<ProductSchedule>(&kind)) {
    const auto &[x, y] = tiled->sides;
    return absl::StrCat(text, "product, block ", y.span(), "x", x.span(), "x",
                        tiled->slab, ", thread ", y.tile, "x", x.tile);
  }
  if (const auto *team = std::get_if<TeamSchedule>(&kind))
    return absl::StrCat(text, "teams of ", team->members);
  const auto &window = std::get<WindowSchedule>(kind);
  return absl::StrCat(text, "window, thread ", window.tile, "x", window.lanes);
}

static int64_t countSteps(const LoopNest &nest, size_t firstLoop) {
  return product(std::span(nest.extents).subspan(firstLoop));
}

static bool isPowerOfTwoIn(int64_t value, int64_t least, int64_t most) {
  return value >= least && value <= most &&
         std::has_single_bit<uint64_t>(value);
}

static absl::Status checkThreads(const GpuWork &work, int64_t threads) {
  int64_t most = work.tiles ? work.getTileThreads() : work.maxThreads;
  int64_t least = work.tiles ? most : std::min(kGpu.warpThreads, most);
  return isPowerOfTwoIn(threads, least, most)
             ? absl::OkStatus()
             : invalid("a block must have ", least, " to ", most,
                       " threads, as a power of 2");
}

/// Completes a schedule whose threads each run `rounds` times through
/// `instructions`, and wait for memory in each round.
static GpuSchedule price(const GpuWork &work, GpuSchedule schedule,
                         int64_t registers, int64_t rounds,
                         int64_t instructions) {
  constexpr int64_t kMaxResidentBlocks = 32, kMaxResidentThreads = 2048;
  constexpr double kCyclesPerInstruction = 2;
  schedule.blocks = schedule.countBlocks(work.nest);
  int64_t threads = roundUp(schedule.threads, kGpu.warpThreads);
  int64_t resident = std::clamp<int64_t>(
      std::min(kMaxResidentThreads, kGpu.registers / registers) / threads, 1,
      kMaxResidentBlocks);
  int64_t blocks =
      divCeil(work.tiles ? work.tiles : schedule.blocks, kGpu.processors);
  double throughput =
      static_cast<double>(blocks * threads * instructions) / kGpu.fmasPerCycle;
  double latency =
      static_cast<double>(divCeil(blocks, resident)) *
      ((work.readsOnlyScratch ? kGpu.sharedLatency : kGpu.loadLatency) +
       kCyclesPerInstruction * static_cast<double>(instructions));
  double cycles = static_cast<double>(rounds) * std::max(throughput, latency);
  schedule.cycles = work.tiles ? cycles * static_cast<double>(schedule.blocks)
                               : cycles + kGpu.launchCycles;
  return schedule;
}

std::optional<ProductSchedule> relayout::findProduct(const GpuWork &work) {
  constexpr int64_t kShortestDepth = 16;
  const LoopNest &nest = work.nest;
  if (!nest.contraction || !nest.reduces())
    return std::nullopt;
  ProductSchedule tiled;
  auto &[x, y] = tiled.sides;
  x.access = nest.contraction->data;
  y.access = nest.contraction->weights;
  // In the order of `Contraction::Axis`.
  std::array axes{&tiled.batch, &x.group, &y.group, &tiled.depth};
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    axes[static_cast<size_t>(work.open.getAxis(loop))]->loops.push_back(loop);
  int64_t narrower = std::min(x.group.getExtent(nest), y.group.getExtent(nest));
  if (narrower == 1 ||
      (narrower < kGpuLanes && tiled.depth.getExtent(nest) < kShortestDepth))
    return std::nullopt;
  if (x.group.loops.back() < y.group.loops.back())
    std::swap(x, y);
  for (Side &side : tiled.sides) {
    const Linear &address = nest.accesses[side.access].address;
    size_t step = tiled.depth.loops.back(), own = side.group.loops.back();
    side.runsAlongDepth = std::abs(address[step]) < std::abs(address[own]);
    if (work.isWide(side.access, side.runsAlongDepth ? step : own))
      side.lanes = kGpuLanes;
  }
  return tiled;
}

static absl::StatusOr<GpuSchedule> makeProduct(const GpuWork &work,
                                               const GpuChoice &choice) {
  // Each copy waits in registers beside its address and its bounds.
  constexpr int64_t kMaxCopyRegisters = 68, kRegistersPerCopy = 3,
                    kOtherRegisters = 32;
  constexpr int64_t kInstructionsPerCopy = 8, kInstructionsPerSlab = 32;
  std::optional<ProductSchedule> tiled = findProduct(work);
  if (!tiled)
    return invalid("the stage is no sum of products that reuses both factors");
  if (choice.sizes.size() != 5)
    return invalid("threads and tile must each have 2 entries");
  tiled->slab = choice.sizes[4];
  bool isValid = isPowerOfTwoIn(tiled->slab, kGpuLanes, 32);
  for (size_t i : {0, 1}) {
    Side &side = tiled->sides[i];
    side.threads = choice.sizes[i];
    side.tile = choice.sizes[2 + i];
    isValid = isValid && isPowerOfTwoIn(side.threads, 1, kMaxGpuThreads) &&
              isPowerOfTwoIn(side.tile, 1, 2 * kGpuLanes) &&
              side.span() >= kGpuLanes;
  }
  if (!isValid)
    return invalid("all sizes must be powers of 2, a tile up to 8, a block's "
                   "side at least 4, and the depth from 4 to 32");
  int64_t threads = choice.sizes[0] * choice.sizes[1];
  if (absl::Status status = checkThreads(work, threads); !status.ok())
    return status;

  // A tile keeps most of the shared memory for what its stages hand on.
  int64_t mostBytes = work.tiles ? kSharedBytes / 7 : kSharedBytes / 2;
  int64_t results = 1, vectors = 0, waiting = 0, copying = 0;
  for (const Side &side : tiled->sides) {
    int64_t copies = divCeil(side.span() * tiled->slab, threads * side.lanes);
    int64_t run = side.runsAlongDepth ? tiled->slab : side.span();
    results *= side.tile;
    vectors += divCeil(side.tile, kGpuLanes);
    waiting += copies * (side.lanes + kRegistersPerCopy);
    copying +=
        copies * (kInstructionsPerCopy * divCeil(kGpu.sectorElements, run) +
                  (side.runsAlongDepth ? side.lanes - 1 : 0));
    if (waiting > kMaxCopyRegisters ||
        tiled->slab * side.getPitch() * int64_t{sizeof(float)} > mostBytes)
      return invalid("a block has no room for slabs so large");
  }
  return price(
      work, {choice, *tiled, threads}, results + waiting + kOtherRegisters,
      divCeil(tiled->depth.getExtent(work.nest), tiled->slab),
      tiled->slab * (results + 2 * vectors) + copying + kInstructionsPerSlab);
}

static bool suitsLanes(const GpuWork &work, int64_t lanes, size_t loop) {
  return lanes == 1 || (lanes == kGpuLanes && loop < work.open.extents.size() &&
                        isWholeLanes(work.open.extents[loop]));
}

static absl::StatusOr<GpuSchedule> makeWindow(const GpuWork &work,
                                              const GpuChoice &choice) {
  constexpr int64_t kMaxTile = 16, kRegistersEach = 64;
  const LoopNest &nest = work.nest;
  const Shape &sizes = choice.sizes;
  if (sizes.size() != 5)
    return invalid("a window has 5 sizes");
  WindowSchedule window{sizes[1], static_cast<size_t>(sizes[2]), sizes[3],
                        static_cast<size_t>(sizes[4])};
  if (absl::Status status = checkThreads(work, sizes[0]); !status.ok())
    return status;
  if (!suitsLanes(work, window.lanes, nest.parallelLoops - 1))
    return invalid("lanes must be 1, or 4 if that divides the innermost "
                   "parallel loop");
  if (window.tile < 1 || window.tile > kMaxTile ||
      (window.tile > 1 &&
       (window.loop >= nest.parallelLoops - (window.lanes > 1) ||
        !work.open.extents[window.loop].isConstant() ||
        window.tile > nest.extents[window.loop])))
    return invalid("the tile must lie along a parallel loop of fixed extent "
                   "that has no lanes, and be from 1 to ",
                   kMaxTile);
  if (window.firstUnrolled < nest.parallelLoops ||
      window.firstUnrolled > nest.extents.size() ||
      !std::ranges::all_of(
          std::span(work.open.extents).subspan(window.firstUnrolled),
          &Size::isConstant) ||
      countSteps(nest, window.firstUnrolled) > kMaxUnrolled)
    return invalid("only the reduction can be unrolled, and at most ",
                   kMaxUnrolled, " steps of it");
  int64_t unrolled = countSteps(nest, window.firstUnrolled);
  return price(work, {choice, window, sizes[0]}, kRegistersEach,
               countSteps(nest, nest.parallelLoops) / unrolled,
               window.tile *
                   ((3 + window.lanes) * unrolled +
                    window.lanes * static_cast<int64_t>(nest.finishWork) + 8));
}

static absl::StatusOr<GpuSchedule> makeTeam(const GpuWork &work,
                                            const GpuChoice &choice) {
  constexpr int64_t kRegistersEach = 32, kInstructionsPerStep = 11;
  // Loads do not depend on each other, so several are in flight at once.
  constexpr int64_t kStepsInFlight = 4;
  const LoopNest &nest = work.nest;
  const Shape &sizes = choice.sizes;
  if (sizes.size() != 4)
    return invalid("a team has 4 sizes");
  TeamSchedule team{sizes[1], sizes[2], sizes[3] != 0};
  if (absl::Status status = checkThreads(work, sizes[0]); !status.ok())
    return status;
  if (!nest.isReassociable || !nest.reduces())
    return invalid("the stage has no reduction that can be split");
  if (!suitsLanes(work, team.lanes, nest.extents.size() - 1))
    return invalid("lanes must be 1, or 4 if that divides the innermost loop");
  if (!isPowerOfTwoIn(team.members, 1, sizes[0]))
    return invalid("members must be a power of 2, up to the threads");
  return price(work, {choice, team, sizes[0]}, kRegistersEach,
               divCeil(countSteps(nest, nest.parallelLoops),
                       team.lanes * team.members * kStepsInFlight) +
                   1,
               kStepsInFlight * (kInstructionsPerStep + team.lanes));
}

absl::StatusOr<GpuSchedule> relayout::makeGpuSchedule(const GpuWork &work,
                                                      const GpuChoice &choice) {
  if (choice.kind == GpuChoice::Kind::Product)
    return makeProduct(work, choice);
  return choice.kind == GpuChoice::Kind::Window ? makeWindow(work, choice)
                                                : makeTeam(work, choice);
}
