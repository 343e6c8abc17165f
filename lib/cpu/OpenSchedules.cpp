//===- OpenSchedules.cpp - Schedules for any number of rows ---------------===//

#include "lib/cpu/OpenSchedules.h"

#include "lib/cpu/Estimator.h"
#include "lib/cpu/JoinedRows.h"
#include "lib/cpu/TileModel.h"

#include <cmath>

using namespace relayout;
using Axis = Contraction::Axis;

/// Rows that fill any register tile, and repay the reading of its weights.
static constexpr int64_t kManyRows = 64;
/// Those that a batch or a decoder's step is typically taken to have.
static constexpr int64_t kFewRows = 2;

static std::vector<size_t> listOpenRows(const OpenNest &open) {
  std::vector<size_t> rows = listRowLoops(open);
  std::erase_if(rows,
                [&](size_t loop) { return open.extents[loop].isConstant(); });
  return rows;
}

/// The loops whose steps share a row's data. A depthwise layer has no such
/// columns, and its channels take their place.
static std::vector<size_t> listColumnLoops(const LoopNest &nest) {
  std::vector<size_t> columns, channels;
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop)
    if (Axis axis = nest.getAxis(loop); axis != Axis::Row)
      (axis == Axis::Column ? columns : channels).push_back(loop);
  return columns.empty() ? channels : columns;
}

/// The tiles of `lanes` with at most `mostRows` steps along `rows`, and some
/// along a loop over columns.
static std::vector<Schedule> listWideTiles(const LoopNest &nest, size_t rows,
                                           int64_t mostRows, const Shape &lanes,
                                           int64_t registers) {
  // Rows an open distance apart may all fall into one set of the cache. So
  // there are no more than its ways, unless the columns leave registers idle.
  constexpr int64_t kWays = 8;
  Shape ones(nest.extents.size(), 1);
  std::vector<Schedule> tiles;
  for (size_t columns : listColumnLoops(nest)) {
    int64_t vectors = divCeil(nest.extents[columns], lanes[columns]);
    int64_t tallest = std::min(mostRows, std::max(kWays, registers / vectors));
    for (int64_t width = 1; width < registers; ++width) {
      if (Tiling(vectors, 1, width).steps != width)
        continue;
      for (int64_t height = 1; height <= std::min(tallest, registers / width);
           ++height) {
        Shape &tile = tiles.emplace_back(Schedule{lanes, ones, ones, {}}).tile;
        tile[columns] = width;
        tile[rows] = height;
      }
    }
  }
  return tiles;
}

/// Of those, the one that is fastest for many rows and some single ones.
static std::optional<Schedule> chooseWideTile(const LoopNest &typical,
                                              size_t rows, int64_t mostRows,
                                              const Shape &lanes,
                                              const CpuMachine &machine) {
  // Single rows weigh more where they are typical, and at a border, where they
  // also need masks.
  constexpr double kFrequentRows = 12;
  LoopNest nest = typical;
  std::vector<Bound> bounds =
      std::exchange(nest.accesses[nest.contraction->data].bounds, {});
  double singleRows =
      bounds.empty() && nest.extents[rows] > kFewRows ? 1 : kFrequentRows;
  TileModel model(nest, lanes, machine);
  auto estimateRow = [&](const Schedule &tile, int64_t count) {
    nest.extents[rows] = count;
    return model.estimate(tile) / static_cast<double>(count);
  };
  std::optional<Schedule> best;
  for (Schedule &tile :
       listWideTiles(nest, rows, mostRows, lanes, machine.registers)) {
    tile.cycles =
        kManyRows * estimateRow(tile, roundUp(kManyRows, tile.tile[rows])) +
        singleRows * estimateRow(tile, 1);
    // Borders may take further registers.
    if (tile.cycles < (best ? best->cycles : INFINITY) &&
        std::isfinite(estimateCycles(typical, tile, machine)))
      best = tile;
  }
  return best;
}

/// Adds tasks to such a tile.
static Schedule addTasks(LoopNest nest, size_t rows, Schedule tile,
                         const CpuMachine &machine) {
  nest.extents[rows] = std::max(nest.extents[rows], kManyRows);
  tile.cycles = estimateCycles(nest, tile, machine);
  Schedule schedule = completeSchedule(nest, std::move(tile), machine);
  constexpr int64_t kHeavyWeights = 4;
  // Rows that are cut only to make enough tasks would read the weights again
  // for each cut. With the columns outside them, their tasks follow each other.
  auto countBytes = [&](unsigned access) {
    return estimateFootprint(nest.accesses[access], nest.extents);
  };
  if (countBytes(nest.contraction->weights) >
      kHeavyWeights * countBytes(nest.contraction->data))
    std::ranges::rotate(std::ranges::find(schedule.order, rows),
                        std::ranges::find(schedule.order, rows) + 1,
                        schedule.order.end());
  return schedule;
}

/// Whether joining pays for the addresses that each tile must then work out.
static bool isWorthJoining(const OpenNest &open, const LoopNest &typical,
                           const JoinedRows &rows) {
  constexpr int64_t kLeastSteps = 128, kLeastRun = 4;
  auto countSteps = [&](size_t first) {
    return product(absl::MakeSpan(typical.extents).subspan(first));
  };
  // Lanes that are stored apart need their neighbours along the rows.
  auto isTransposed = [&](const Access &access) {
    return access.role == Access::Role::Store &&
           access.address[rows.getCounter()] == 1;
  };
  return (rows.loops.size() > 1 || rows.paddingElements > 0) &&
         (countSteps(open.parallelLoops) >= kLeastSteps || open.isRare) &&
         countSteps(rows.firstOfRun) >= kLeastRun &&
         std::ranges::none_of(typical.accesses, isTransposed);
}

static std::optional<Schedule> chooseJoined(const OpenNest &open,
                                            const LoopNest &typical,
                                            const Schedule &usual,
                                            const CpuMachine &machine) {
  // Each row keeps its address in a register, of which x86 has 16.
  constexpr int64_t kMostRows = 6;
  absl::StatusOr<JoinedRows> rows = JoinedRows::find(open);
  Shape ones(usual.lanes.size(), 1);
  if (!rows.ok() || !isWorthJoining(open, typical, *rows) ||
      !rows->check(open, {usual.lanes, ones, ones, {}}).ok())
    return std::nullopt;
  LoopNest flat = rows->flatten(typical);
  std::optional<Schedule> tile =
      chooseWideTile(flat, rows->getCounter(), kMostRows, usual.lanes, machine);
  // With few columns, so few rows would wait for their own sums.
  double busy = machine.rates.latency * machine.rates.vectorOps;
  if (!tile || !rows->check(open, *tile).ok() ||
      (static_cast<double>(product(tile->tile)) < busy && !open.isRare))
    return std::nullopt;
  tile->joinsRows = true;
  return addTasks(flat, rows->getCounter(), *tile, machine);
}

/// Lets a task take several steps of an open loop that typically has few, such
/// as a batch, so that they share the reading of weights.
static Schedule lengthenTasks(const LoopNest &typical, size_t batch,
                              Schedule schedule, const CpuMachine &machine) {
  if (typical.extents[batch] > kFewRows)
    return schedule;
  Shape spans = typical.extents;
  for (size_t loop = 0; loop < typical.parallelLoops; ++loop) {
    int64_t span =
        schedule.lanes[loop] * schedule.tile[loop] * schedule.chunk[loop];
    // A task that has only a part of a sample has no room for another.
    if (span < spans[loop] && typical.getAxis(loop) == Axis::Row)
      return schedule;
    spans[loop] = std::min(span, spans[loop]);
  }
  int64_t bytes =
      estimateFootprint(typical.accesses[typical.contraction->data], spans);
  schedule.chunk[batch] *=
      std::clamp<int64_t>(getBandBytes(machine) / bytes, 1, kManyRows);
  return schedule;
}

Schedule relayout::chooseOpenSchedule(const OpenNest &open,
                                      const LoopNest &typical,
                                      const CpuMachine &machine) {
  constexpr int64_t kEnoughFixedRows = 16;
  Schedule usual = chooseSchedule(typical, machine);
  std::vector<size_t> rows = listOpenRows(open), all = listRowLoops(open);
  if (rows.empty())
    return usual;
  // Where only a batch is open, the tile can be made for the rows of a sample.
  int64_t fixedRows = 1;
  for (size_t loop : all)
    if (open.extents[loop].isConstant())
      fixedRows *= typical.extents[loop];
  bool isSettled = fixedRows >= kEnoughFixedRows &&
                   std::ranges::all_of(rows, [&](size_t loop) {
                     return typical.extents[loop] <= kFewRows;
                   });
  if (isSettled)
    return lengthenTasks(typical, rows.front(), usual, machine);
  if (std::optional<Schedule> joined =
          chooseJoined(open, typical, usual, machine))
    return *joined;
  size_t tiled = std::ranges::max(all, {}, [&](size_t loop) {
    return std::pair(usual.lanes[loop] * usual.tile[loop], loop);
  });
  if (!open.isRare && !open.extents[tiled].isConstant() &&
      usual.lanes[tiled] == 1)
    if (std::optional<Schedule> tile = chooseWideTile(
            typical, tiled, machine.registers, usual.lanes, machine))
      usual = addTasks(typical, tiled, *tile, machine);
  return rows.front() != tiled
             ? lengthenTasks(typical, rows.front(), usual, machine)
             : usual;
}

std::optional<Prefetch> relayout::planOpenPrefetch(const OpenNest &open,
                                                   LoopNest typical,
                                                   const Schedule &schedule) {
  constexpr int64_t kFewTiles = 4;
  std::vector<size_t> rows = listOpenRows(open), longer;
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
