//===- Schedule.cpp - Choosing lanes, tiles and tasks ---------------------===//
//
// A schedule is chosen from the inside out. For a 1x1 convolution with loops
// [64 blocks, 196 pixels, 8 lanes] and a sum over 256 channels:
//
// 1. Lanes and the register tile are searched together, and TileModel prices
//    each: 8 lanes along the last loop, and 2 blocks by 6 pixels.
// 2. The innermost reduction loop is unrolled where that needs no more
//    registers.
// 3. Tiles are grouped into tasks. Blocks of output channels all read the same
//    pixels, so a task takes a band of pixels that fits in the cache, and the
//    tasks for the other blocks follow it.
//
//===----------------------------------------------------------------------===//

#include "lib/cpu/Schedule.h"

#include "lib/Memo.h"
#include "lib/cpu/TileModel.h"

#include "absl/strings/str_join.h"

#include <bit>
#include <cmath>

using namespace relayout;

std::string Schedule::str() const {
  return absl::StrCat(
      "lanes ", absl::StrJoin(lanes, "x"), ", tile ", absl::StrJoin(tile, "x"),
      ", chunk ", absl::StrJoin(chunk, "x"), ", order ",
      absl::StrJoin(order, " "), joinsRows ? ", rows joined" : "");
}

Tiling::Tiling(int64_t extent, int64_t lanes, int64_t maxSteps) {
  int64_t total = divCeil(extent, lanes);
  count = divCeil(total, maxSteps);
  steps = divCeil(total, count);
  large = total - count * (steps - 1);
}

std::vector<Shape> relayout::getLaneSteps(const Shape &lanes) {
  std::vector<Shape> steps;
  forEachIndex(lanes, [&](const Shape &step) { steps.push_back(step); });
  return steps;
}

std::vector<Shape> relayout::listLanes(const LoopNest &nest, int64_t width) {
  auto fit = [&](size_t loop, int64_t room) {
    return std::min<int64_t>(room, static_cast<int64_t>(std::bit_ceil<uint64_t>(
                                       nest.extents[loop])));
  };
  Shape scalar(nest.extents.size(), 1);
  std::vector<Shape> options;
  size_t end = nest.isReassociable ? scalar.size() : nest.parallelLoops;
  for (size_t loop = end; loop-- > 0;) {
    Shape lanes = scalar;
    lanes[loop] = fit(loop, width);
    options.push_back(lanes);
    if (loop >= nest.parallelLoops || lanes[loop] == width ||
        lanes[loop] != nest.extents[loop])
      continue;
    for (size_t outer = 0; outer < loop; ++outer)
      options.emplace_back(lanes)[outer] = fit(outer, width / lanes[loop]);
  }
  options.push_back(scalar);
  return options;
}

/// Whether lanes are stored apart, and the next elements in memory belong to
/// other points.
static bool needsNeighbours(const LoopNest &nest, const Shape &lanes) {
  const Access &store = nest.accesses.back();
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
    if (store.address[loop] == 1)
      return lanes[loop] == 1 && product(lanes) > 1;
  return false;
}

/// The most results in a register tile that repay their code.
static int64_t getMaxPoints(const LoopNest &nest, const Shape &lanes,
                            const CpuMachine &machine) {
  // Without a reduction a tile saves loop overhead, lets one long function
  // overlap another, and gives lanes that are stored apart their neighbours.
  if (!nest.reduces()) {
    if (nest.accesses.size() <= 4 || nest.finishWork <= 8 ||
        needsNeighbours(nest, lanes))
      return 4;
    return nest.finishWork > 24 ? 1 : 2;
  }
  if (nest.isRare)
    return 4;
  // Sums across the lanes of one operand share no loads, and end in much code.
  auto varies = [&](const Access &access) {
    for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
      if (access.role == Access::Role::Step && access.dependsOn(loop))
        return true;
    return false;
  };
  bool isAcrossLanes =
      product(absl::MakeSpan(lanes).subspan(nest.parallelLoops)) > 1;
  return isAcrossLanes && std::ranges::count_if(nest.accesses, varies) < 2
             ? 8
             : machine.registers;
}

/// Whether the points along `loop` differ in whether they are needed.
static bool splitsNeed(const LoopNest &nest, size_t loop) {
  return nest.isRare &&
         std::ranges::any_of(nest.accesses, [&](const Access &access) {
           return access.role == Access::Role::Finish && access.dependsOn(loop);
         });
}

/// Tries register tiles over each pair of parallel loops, but for those that
/// are sure to take more than `limit`, which `onFit` may lower.
static void searchTiles(const LoopNest &nest, const Shape &lanes,
                        const TileModel &model, const CpuMachine &machine,
                        const double &limit,
                        const std::function<void(const Schedule &)> &onFit) {
  Shape ones(nest.extents.size(), 1);
  Schedule trial{lanes, ones, ones, {}};
  int64_t maxPoints = getMaxPoints(nest, lanes, machine);
  auto consider = [&] {
    if (model.getLowerBound(trial) > limit)
      return;
    trial.cycles = model.estimate(trial);
    if (std::isfinite(trial.cycles))
      onFit(trial);
  };
  // Visits each size up to `most` that tiles `loop` differently.
  auto forEachSize = [&](size_t loop, int64_t most, const auto &visit) {
    for (int64_t size = 2; size <= most && !splitsNeed(nest, loop); ++size) {
      trial.tile[loop] = size;
      if (Tiling(nest.extents[loop], trial.lanes[loop], size).steps == size)
        visit(size);
    }
    trial.tile[loop] = 1;
  };
  consider();
  for (size_t inner = nest.parallelLoops; inner-- > 0;) {
    forEachSize(inner, maxPoints, [&](int64_t size) {
      consider();
      for (size_t outer = 0; outer < inner; ++outer)
        forEachSize(outer, maxPoints / size, [&](int64_t) { consider(); });
    });
  }
}

/// Unrolls the innermost reduction loop, where that shares no loads between
/// steps: the compiler would keep them in registers, which the tile fills.
static void chooseUnrolling(const LoopNest &nest, const CpuMachine &machine,
                            Schedule &schedule) {
  constexpr int64_t kMaxUnrolledWork = 64;
  if (!nest.reduces() || nest.isRare)
    return;
  size_t last = nest.extents.size() - 1;
  if (nest.contraction && nest.contraction->instruction->steps > 1) {
    schedule.tile[last] =
        std::min(nest.contraction->instruction->steps, nest.extents[last]);
    return;
  }
  if (findSlidingOperand(nest, schedule) || unpacksWeights(nest)) {
    schedule.tile[last] = nest.extents[last];
    return;
  }
  std::optional<SharedFactor> shared =
      findSharedFactor(nest, schedule, machine);
  if (shared && shared->loop == last) {
    schedule.tile[last] = shared->count;
    return;
  }
  for (const Access &access : nest.accesses) {
    for (const Bound &bound : access.bounds)
      if (bound.index[last])
        return;
    for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
      if (schedule.tile[loop] > 1 && access.address[loop] && !shared &&
          access.address[last] &&
          std::abs(access.address[last]) * 4 > access.address[loop])
        return;
  }
  int64_t steps = divCeil(nest.extents[last], schedule.lanes[last]);
  int64_t points = product(schedule.tile);
  for (int64_t factor = 2; factor <= 4; ++factor)
    if (steps % factor == 0 && factor * points <= kMaxUnrolledWork &&
        (!shared || factor < steps || last > nest.parallelLoops))
      schedule.tile[last] = factor;
}

/// The operand of the reduction that changes along the result's positions, and
/// the loops along which it does not: for a convolution, output channels.
static const Access *findReusedOperand(const LoopNest &nest,
                                       const Schedule &schedule,
                                       std::vector<size_t> &reusingLoops) {
  auto operand =
      std::ranges::find(nest.accesses, Access::Role::Step, &Access::role);
  // The first operand of a gather is only its table.
  if (operand == nest.accesses.end() ||
      std::ranges::any_of(nest.accesses, [](const Access &access) {
        return access.indirect.has_value();
      }))
    return nullptr;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
    if (!operand->dependsOn(loop) &&
        nest.extents[loop] > schedule.lanes[loop] * schedule.tile[loop])
      reusingLoops.push_back(loop);
  return reusingLoops.empty() ? nullptr : &*operand;
}

/// The stages of a tile take turns, so memory is idle during one that only
/// computes, as a softmax's exponential does. That one therefore asks for the
/// next tile's part of a large operand.
static std::optional<Prefetch> planNextTile(const LoopNest &nest) {
  constexpr int64_t kFewestBytes = int64_t{1} << 20,
                    kLargestTile = int64_t{64} << 10;
  constexpr double kLeastWork = 16;
  if (nest.outerExtents.empty() || nest.finishWork < kLeastWork)
    return std::nullopt;
  for (const Access &access : nest.accesses) {
    int64_t own = access.address.range(nest.extents).size();
    if (access.role == Access::Role::Finish && !access.indirect &&
        !access.isRare && own == product(nest.extents) &&
        own * access.elementBytes <= kLargestTile &&
        nest.getRange(access.address).size() * access.elementBytes >=
            kFewestBytes)
      return Prefetch{access.buffer, access.address + own, 1};
  }
  return std::nullopt;
}

std::optional<Prefetch> relayout::planPrefetch(const LoopNest &nest,
                                               const Schedule &schedule) {
  constexpr int64_t kFewestBytes = int64_t{64} << 10, kMostTiles = 128;
  if (!nest.reduces())
    return planNextTile(nest);
  const Access *weights = findWeights(nest);
  if (!weights || estimateFootprint(*weights, nest.extents) < kFewestBytes)
    return std::nullopt;
  Shape spans = nest.extents;
  int64_t tiles = 1, steps = 1;
  for (size_t loop = 0; loop < nest.extents.size(); ++loop) {
    int64_t span = schedule.lanes[loop] * schedule.tile[loop];
    if (loop >= nest.parallelLoops)
      steps *= nest.extents[loop];
    else if (weights->dependsOn(loop))
      spans[loop] = span;
    else
      tiles *= divCeil(nest.extents[loop], span);
  }
  // The next tile's weights must be the next run of memory.
  Interval own = weights->address.range(spans);
  int64_t size = own.most - own.least + 1;
  if (tiles > kMostTiles ||
      size * weights->elementBytes != estimateFootprint(*weights, spans))
    return std::nullopt;

  // Number the steps of all the tiles that share weights, and give each its
  // part.
  int64_t stride = divCeil(size, tiles * steps);
  Prefetch prefetch{
      weights->buffer, weights->address + size,
      divCeil(stride * schedule.tile.back() * schedule.lanes.back(),
              kLineElements)};
  for (size_t loop = nest.extents.size(); loop-- > 0;) {
    bool isParallel = loop < nest.parallelLoops;
    if (isParallel && weights->dependsOn(loop))
      continue;
    int64_t span = isParallel ? schedule.lanes[loop] * schedule.tile[loop] : 1;
    prefetch.address.set(loop, stride / span);
    stride = stride / span * nest.extents[loop];
  }
  return prefetch;
}

/// Groups tiles into tasks. A task reads a band of the input that stays in the
/// cache while the following tasks use it for other output channels.
static void chooseTasks(const LoopNest &nest, const CpuMachine &machine,
                        Schedule &schedule) {
  constexpr int64_t kEnoughTasks = 16;
  constexpr double kTaskCycles = 4000;
  std::vector<size_t> reusing;
  const Access *operand = findReusedOperand(nest, schedule, reusing);
  Shape tiles(nest.parallelLoops), spans = nest.extents;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
    spans[loop] = schedule.lanes[loop] * schedule.tile[loop];
    tiles[loop] = divCeil(nest.extents[loop], spans[loop]);
    if (std::ranges::find(reusing, loop) == reusing.end())
      schedule.order.push_back(loop);
  }

  // Each band reads all the weights again. Once one task's are as large as a
  // band, it is the input that is better read again.
  int64_t bandBytes = getBandBytes(machine);
  if (const Access *weights = findWeights(nest);
      weights && estimateFootprint(*weights, spans) >= bandBytes)
    bandBytes = std::numeric_limits<int64_t>::max();

  int64_t tasks = product(tiles);
  double taskCycles = schedule.cycles / static_cast<double>(tasks);
  for (size_t i = schedule.order.size(); i-- > 0;) {
    size_t loop = schedule.order[i];
    int64_t tileSpan = spans[loop], others = tasks / tiles[loop];
    auto fits = [&](int64_t chunk) {
      spans[loop] = std::min(chunk * tileSpan, nest.extents[loop]);
      if (others * divCeil(tiles[loop], chunk) < kEnoughTasks &&
          taskCycles * static_cast<double>(chunk) > kTaskCycles / 8)
        return false;
      return operand
                 ? estimateFootprint(*operand, spans) <= bandBytes
                 : taskCycles * static_cast<double>(chunk) <= 8 * kTaskCycles;
    };
    int64_t parts = 1;
    while (parts < tiles[loop] && !fits(divCeil(tiles[loop], parts)))
      parts = std::max(parts + 1, parts * 5 / 4);
    schedule.chunk[loop] = divCeil(tiles[loop], parts);
    if (parts > 1)
      break;
    spans[loop] = nest.extents[loop];
    tasks = others;
    taskCycles *= static_cast<double>(tiles[loop]);
  }
  schedule.order.insert(schedule.order.end(), reusing.begin(), reusing.end());
}

std::vector<Schedule> relayout::listRegisterTiles(const LoopNest &nest,
                                                  const CpuMachine &machine) {
  std::vector<Schedule> found;
  for (const Shape &lanes : listLanes(nest, machine.lanes))
    searchTiles(nest, lanes, TileModel(nest, lanes, machine), machine, INFINITY,
                [&](const Schedule &trial) { found.push_back(trial); });
  return found;
}

Schedule relayout::chooseRegisterTile(const LoopNest &nest,
                                      const CpuMachine &machine) {
  static Memo<std::pair<std::string_view, Shape>, Schedule> searched;
  Shape key = getScheduleKey(nest);
  key.insert(key.end(), {machine.l1Bytes, machine.l2Bytes});
  return searched.get({machine.family, std::move(key)}, [&] {
    Schedule best{.cycles = std::numeric_limits<double>::infinity()};
    for (const Shape &lanes : listLanes(nest, machine.lanes)) {
      TileModel model(nest, lanes, machine);
      if (model.getLowerBound() < best.cycles)
        searchTiles(nest, lanes, model, machine, best.cycles,
                    [&](const Schedule &trial) {
                      if (trial.cycles < best.cycles)
                        best = trial;
                    });
    }
    return best;
  });
}

Schedule relayout::completeSchedule(const LoopNest &nest, Schedule tile,
                                    const CpuMachine &machine) {
  chooseUnrolling(nest, machine, tile);
  chooseTasks(nest, machine, tile);
  return tile;
}

Schedule relayout::chooseSchedule(const LoopNest &nest,
                                  const CpuMachine &machine) {
  return completeSchedule(nest, chooseRegisterTile(nest, machine), machine);
}
