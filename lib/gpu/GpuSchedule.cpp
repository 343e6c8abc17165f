//===- GpuSchedule.cpp - Checking and pricing schedules for GPUs ----------===//

#include "lib/gpu/GpuSchedule.h"

#include "lib/Support.h"
#include "lib/gpu/GpuPrice.h"
#include "lib/machine/DotInstructions.h"

#include <span>

using namespace relayout;
using Side = ProductSchedule::Side;

std::string_view GpuChoice::getName(Kind kind) {
  return std::array{"product", "window", "team",
                    "matrix"}[static_cast<size_t>(kind)];
}

std::optional<GpuChoice::Kind> GpuChoice::findKind(std::string_view name) {
  for (Kind kind : {Kind::Product, Kind::Window, Kind::Team, Kind::Matrix})
    if (getName(kind) == name)
      return kind;
  return std::nullopt;
}

static bool isWholeLanes(const Size &size) {
  return size.getKnownDivisor() % kGpuLanes == 0;
}

bool GpuWork::isWide(size_t number, size_t loop, int64_t lanes) const {
  const OpenAccess &access = open.accesses[number];
  auto isWhole = [&](const Size &size) {
    return size.getKnownDivisor() % lanes == 0;
  };
  auto startsRuns = [&](OpenLinear linear) {
    bool isDense = linear[loop] == 1;
    linear.set(loop, 0);
    return isDense && isWhole(linear.offset) &&
           std::ranges::all_of(linear.strides, isWhole);
  };
  auto keepsRuns = [&](const OpenBound &bound) {
    return bound.index[loop] == 0 ||
           (startsRuns(bound.index) && isWhole(bound.limit));
  };
  return !access.indirect && access.elementBytes * lanes <= kChunkBytes &&
         isWhole(open.extents[loop]) && startsRuns(access.address) &&
         std::ranges::all_of(access.bounds, keepsRuns) &&
         std::ranges::all_of(access.guards, keepsRuns);
}

void GpuWork::noteScratch(absl::FunctionRef<bool(int)> isScratch) {
  Access::Role role =
      nest.reduces() ? Access::Role::Step : Access::Role::Finish;
  bool any = false, all = true;
  for (const Access &access : nest.accesses) {
    usesScratch = usesScratch || isScratch(access.buffer);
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
    return absl::StrCat(
        text, "product, block ", y.span(), "x", x.span(), "x", tiled->slab,
        x.unit > 1 ? ", warp " : ", thread ", y.tile * y.unit, "x",
        x.tile * x.unit,
        tiled->instruction->depth > 1
            ? absl::StrCat(", ", std::string(tiled->instruction->name))
            : "");
  }
  if (const auto *team = std::get_if<TeamSchedule>(&kind))
    return absl::StrCat(text, "teams of ", team->members);
  const auto &window = std::get<WindowSchedule>(kind);
  return absl::StrCat(text, "window, thread ", window.tile, "x", window.lanes);
}

static int64_t countSteps(const LoopNest &nest, size_t firstLoop) {
  return product(std::span(nest.extents).subspan(firstLoop));
}

absl::Status relayout::checkThreads(const GpuWork &work, int64_t threads) {
  int64_t most = work.tiles ? work.getTileThreads() : work.maxThreads;
  int64_t least = work.tiles ? most : std::min(kGpu.warpThreads, most);
  return isPowerOfTwoIn(threads, least, most)
             ? absl::OkStatus()
             : invalid("a block must have ", least, " to ", most,
                       " threads, as a power of 2");
}

GpuSchedule relayout::price(const GpuWork &work, GpuSchedule schedule,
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
  if (choice.kind == GpuChoice::Kind::Product ||
      choice.kind == GpuChoice::Kind::Matrix)
    return makeProduct(work, choice);
  return choice.kind == GpuChoice::Kind::Window ? makeWindow(work, choice)
                                                : makeTeam(work, choice);
}
