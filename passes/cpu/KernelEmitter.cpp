//===- KernelEmitter.cpp - A stage as x86 loops ---------------------------===//
//
// Bounds cost nothing inside a tensor. A loop is cut into *segments* in which
// every bound has one answer, and each segment gets its own code. Take a row of
// 24 results in tiles of 6, each a sum of 3 taps with one zero of padding:
//
//   tile 0      tap 0 leaves out the first result; taps 1 and 2 are a loop
//   tiles 1, 2  a loop over the tiles, around one over all taps, with no tests
//   tile 3      taps 0 and 1 are a loop; tap 2 leaves out the last result
//
// A bound that is the same for a whole tile, as that of the rows is, limits the
// reduction loop at run time instead. Only what is left over becomes a mask.
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/KernelEmitter.h"

#include "lib/Support.h"
#include "passes/cpu/TileEmitter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/IntegerSet.h"

using namespace mlir;
using namespace relayout;

namespace {
/// The tiles from `first` to before `end`, which share their code.
struct Segment {
  int64_t first, end;
  std::vector<Truth> truths;
};

using Limits = SmallVector<AffineExpr>;

class KernelEmitter {
public:
  KernelEmitter(ImplicitLocOpBuilder &b, const ScheduledStage &plan,
                ValueRange buffers);

  void emitTasks(ValueRange origins, Value thread, Value threads);

private:
  void enter(LoopScope &scope, size_t loop, const Segment &segment,
             AffineExpr tile) const;
  Interval getSpread(const LoopScope &scope, const Linear &linear) const;
  std::vector<Segment>
  cut(const LoopScope &scope, size_t loop,
      function_ref<std::vector<Truth>(const LoopScope &)> getTruths) const;
  std::vector<Segment> cutParallel(const LoopScope &scope, size_t loop) const;
  std::vector<Segment> cutReduction(const LoopScope &scope, size_t loop) const;
  void limitReduction(LoopScope &scope, size_t loop, Limits &lower,
                      Limits &upper) const;

  SmallVector<Value> emitLoop(
      LoopScope scope, size_t loop, const Segment &segment, Limits lower,
      Limits upper, ValueRange carried,
      function_ref<SmallVector<Value>(const LoopScope &, ValueRange)> body);
  void emitParallel(const LoopScope &scope, ArrayRef<size_t> loops);
  SmallVector<Value> emitReduction(LoopScope scope, size_t loop,
                                   ValueRange accumulators);
  void emitTile(LoopScope scope);

  ImplicitLocOpBuilder &b;
  const ScheduledStage &plan;
  const LoopNest &nest;
  const Schedule &schedule;
  ValueRange buffers;
  std::vector<Tiling> tilings;
  /// For each parallel loop, the first tile of the task. Null if it has them
  /// all.
  SmallVector<AffineExpr> taskStarts;
};
} // namespace

KernelEmitter::KernelEmitter(ImplicitLocOpBuilder &b,
                             const ScheduledStage &plan, ValueRange buffers)
    : b(b), plan(plan), nest(plan.stage.nest), schedule(plan.schedule),
      buffers(buffers), taskStarts(nest.parallelLoops) {
  for (auto [extent, lanes, tile] :
       llvm::zip(nest.extents, schedule.lanes, schedule.tile))
    tilings.emplace_back(extent, lanes, tile);
}

void KernelEmitter::enter(LoopScope &scope, size_t loop, const Segment &segment,
                          AffineExpr tile) const {
  const Tiling &tiling = tilings[loop];
  int64_t lanes = schedule.lanes[loop], steps = tiling.stepsOf(segment.first);
  Interval range = Interval{tiling.firstStepOf(segment.first),
                            tiling.firstStepOf(segment.end - 1)} *
                   lanes;
  AffineExpr start = b.getAffineConstantExpr(range.least);
  if (tile && range.most > range.least)
    start = start + (tile - segment.first) * (steps * lanes);
  scope.loops[loop] = {start, range, steps};
}

/// How far `linear` moves from the start of a tile, in the loops entered so
/// far.
Interval KernelEmitter::getSpread(const LoopScope &scope,
                                  const Linear &linear) const {
  Interval spread;
  for (auto [loop, position] : llvm::enumerate(scope.loops))
    if (position.start)
      spread = spread + Interval{0, position.steps * schedule.lanes[loop] - 1} *
                            linear[loop];
  return spread;
}

std::vector<Segment> KernelEmitter::cut(
    const LoopScope &scope, size_t loop,
    function_ref<std::vector<Truth>(const LoopScope &)> getTruths) const {
  const Tiling &tiling = tilings[loop];
  std::vector<Segment> segments;
  LoopScope trial = scope;
  // A range is halved until its answers are known, or it is a single tile.
  SmallVector<Segment> pending{{tiling.large, tiling.count}, {0, tiling.large}};
  while (!pending.empty()) {
    Segment next = pending.pop_back_val();
    if (next.first == next.end)
      continue;
    enter(trial, loop, next, nullptr);
    next.truths = getTruths(trial);
    int64_t middle = (next.first + next.end) / 2;
    if (middle > next.first && llvm::is_contained(next.truths, Truth::Unknown))
      pending.append({{middle, next.end}, {next.first, middle}});
    else if (next.first != 0 && next.first != tiling.large &&
             segments.back().truths == next.truths)
      segments.back().end = next.end;
    else
      segments.push_back(std::move(next));
  }
  return segments;
}

std::vector<Segment> KernelEmitter::cutParallel(const LoopScope &scope,
                                                size_t loop) const {
  SmallVector<const Bound *> bounds;
  // Where one step is a whole tile, only the loop that moves fastest is cut.
  bool isFastest =
      !nest.reduces() && schedule.chunk[loop] > 1 &&
      llvm::all_of(llvm::seq(loop + 1, nest.parallelLoops),
                   [&](size_t inner) { return tilings[inner].count == 1; });
  bool isWide = isFastest || schedule.lanes[loop] * schedule.tile[loop] > 1;
  // But the branches of a merged op each get code with their own store alone.
  bool hasBranches = nest.reduces() && plan.stage.stores.size() > 1;
  for (const Access &access : nest.accesses)
    if (isWide || (hasBranches && access.role == Access::Role::Store))
      for (const Bound *bound : listBounds(access.bounds, access.guards))
        if (bound->index[loop])
          bounds.push_back(bound);

  // A border tile whose position is a constant needs no test.
  std::vector<Segment> segments;
  for (const Segment &segment : cut(scope, loop, [&](const LoopScope &trial) {
         std::vector<Truth> truths;
         for (const Bound *bound : bounds)
           truths.push_back(
               trial.decide(*bound, getSpread(trial, bound->index)));
         return truths;
       })) {
    if (!llvm::is_contained(segment.truths, Truth::Unknown) ||
        segment.end - segment.first > kMaxBorderTiles)
      segments.push_back(segment);
    else
      for (int64_t tile = segment.first; tile < segment.end; ++tile)
        segments.push_back({tile, tile + 1});
  }
  return segments;
}

std::vector<Segment> KernelEmitter::cutReduction(const LoopScope &scope,
                                                 size_t loop) const {
  // A bound helps only if this is the last of its loops to be fixed.
  SmallVector<const Bound *> bounds = listBounds(plan.reductionGuards);
  bounds.append(plan.skippable);
  llvm::erase_if(bounds, [&](const Bound *bound) {
    Linear others = bound->index;
    others.set(loop, 0);
    Interval range = scope.getRange(others);
    return !bound->index[loop] || range.least != range.most;
  });
  std::vector<Shape> points = plan.getPoints(scope);
  auto getTruths = [&](const LoopScope &trial) {
    std::vector<Truth> truths;
    for (const Bound *bound : bounds) {
      Interval unrolled =
          Interval{0, (trial.loops[loop].steps - 1) * schedule.lanes[loop]} *
          bound->index[loop];
      for (const Shape &point : points)
        for (const Shape &lane : plan.lanes)
          truths.push_back(trial.decide(*bound, unrolled +
                                                    bound->index.change(point) +
                                                    bound->index.change(lane)));
    }
    return truths;
  };
  std::vector<Segment> segments = cut(scope, loop, getTruths);
  if (std::ssize(segments) <= kMaxReductionSegments)
    return segments;
  bounds.clear();
  return cut(scope, loop, getTruths);
}

/// Leaves out the steps at which a skippable bound fails for the whole tile.
void KernelEmitter::limitReduction(LoopScope &scope, size_t loop, Limits &lower,
                                   Limits &upper) const {
  if (schedule.lanes[loop] * schedule.tile[loop] > 1)
    return;
  for (const Bound *bound : plan.skippable) {
    int64_t stride = bound->index[loop];
    Interval spread = getSpread(scope, bound->index);
    if (!stride || scope.decide(*bound, spread) == Truth::True ||
        llvm::any_of(llvm::seq(loop + 1, nest.extents.size()),
                     [&](size_t inner) { return bound->index[inner] != 0; }))
      continue;
    // Some element of the tile has least <= stride * step <= most.
    AffineExpr rest = scope.getVariablePart(bound->index, b.getContext()) +
                      bound->index.offset;
    AffineExpr least = -(rest + spread.most),
               most = bound->limit - 1 - (rest + spread.least);
    if (stride < 0)
      std::tie(least, most) = std::pair(-most, -least);
    lower.push_back(least.ceilDiv(std::abs(stride)));
    upper.push_back(most.floorDiv(std::abs(stride)) + 1);
    if (spread.least == spread.most)
      scope.assumed.push_back(bound);
  }
}

/// Emits `body` for the tiles of `segment` that are within the limits.
SmallVector<Value> KernelEmitter::emitLoop(
    LoopScope scope, size_t loop, const Segment &segment, Limits lower,
    Limits upper, ValueRange carried,
    function_ref<SmallVector<Value>(const LoopScope &, ValueRange)> body) {
  Segment live = segment;
  auto absorbConstants = [](Limits &limits, int64_t &limit, bool isLower) {
    llvm::erase_if(limits, [&](AffineExpr expr) {
      auto constant = dyn_cast<AffineConstantExpr>(expr);
      if (constant && (constant.getValue() > limit) == isLower)
        limit = constant.getValue();
      return static_cast<bool>(constant);
    });
  };
  absorbConstants(lower, live.first, true);
  absorbConstants(upper, live.end, false);
  if (live.first >= live.end)
    return carried;
  if (live.end == live.first + 1 && lower.empty() && upper.empty()) {
    enter(scope, loop, live, nullptr);
    return body(scope, carried);
  }

  auto getBound = [&](Limits &limits, int64_t constant) {
    limits.push_back(b.getAffineConstantExpr(constant));
    AffineMap map =
        AffineMap::get(scope.dims.size(), 0, limits, b.getContext());
    SmallVector<Value> operands = scope.dims;
    affine::canonicalizeMapAndOperands(&map, &operands);
    return std::pair(operands, map);
  };
  auto [lowerOperands, lowerMap] = getBound(lower, live.first);
  auto [upperOperands, upperMap] = getBound(upper, live.end);
  // The builder is this emitter's own, moved into the loop.
  return affine::AffineForOp::create(
             b, lowerOperands, lowerMap, upperOperands, upperMap, 1, carried,
             [&](OpBuilder &, Location, Value tile, ValueRange values) {
               enter(scope, loop, live, scope.addDim(tile));
               affine::AffineYieldOp::create(b, body(scope, values));
             })
      .getResults();
}

SmallVector<Value> KernelEmitter::emitReduction(LoopScope scope, size_t loop,
                                                ValueRange accumulators) {
  if (loop == nest.extents.size())
    return TileEmitter(b, plan, scope, buffers).step(accumulators);
  Limits lower, upper;
  limitReduction(scope, loop, lower, upper);
  SmallVector<Value> values = accumulators;
  for (const Segment &segment : cutReduction(scope, loop))
    values = emitLoop(scope, loop, segment, lower, upper, values,
                      [&](const LoopScope &inner, ValueRange carried) {
                        return emitReduction(inner, loop + 1, carried);
                      });
  return values;
}

void KernelEmitter::emitTile(LoopScope scope) {
  // Skip a tile whose only store is cropped away as a whole.
  OpBuilder::InsertionGuard restore(b);
  ArrayRef<kernel::StoreOp> stores = plan.stage.stores;
  Limits conditions;
  for (const Bound &guard : plan.stage.getAccess(stores[0]).guards) {
    Interval spread = getSpread(scope, guard.index);
    Truth truth = scope.decide(guard, spread);
    if (stores.size() == 1 && truth == Truth::False)
      return;
    if (stores.size() > 1 || truth == Truth::True ||
        spread.least != spread.most)
      continue;
    AffineExpr index =
        scope.getVariablePart(guard.index, b.getContext()) + guard.index.offset;
    conditions.append({index, guard.limit - 1 - index});
    scope.assumed.push_back(&guard);
  }
  if (!conditions.empty()) {
    IntegerSet set = IntegerSet::get(scope.dims.size(), 0, conditions,
                                     SmallVector<bool>(conditions.size()));
    b.setInsertionPointToStart(
        affine::AffineIfOp::create(b, set, scope.dims, false).getThenBlock());
  }

  SmallVector<Value> accumulators;
  if (plan.stage.reduction)
    accumulators = emitReduction(scope, nest.parallelLoops,
                                 TileEmitter(b, plan, scope, buffers).start());
  TileEmitter(b, plan, scope, buffers).finish(accumulators);
}

void KernelEmitter::emitParallel(const LoopScope &scope,
                                 ArrayRef<size_t> loops) {
  if (loops.empty())
    return emitTile(scope);
  size_t loop = loops.front();
  AffineExpr start = taskStarts[loop];
  std::vector<Segment> segments = cutParallel(scope, loop);
  if (start && schedule.chunk[loop] == 1 && segments.size() == 1) {
    LoopScope inner = scope;
    enter(inner, loop, segments[0], start);
    return emitParallel(inner, loops.drop_front());
  }
  Limits lower, upper;
  if (start) {
    lower.push_back(start);
    upper.push_back(start + schedule.chunk[loop]);
  }
  for (const Segment &segment : segments)
    emitLoop(scope, loop, segment, lower, upper, {},
             [&](const LoopScope &inner, ValueRange) {
               emitParallel(inner, loops.drop_front());
               return SmallVector<Value>();
             });
}

void KernelEmitter::emitTasks(ValueRange origins, Value thread, Value threads) {
  Shape counts;
  for (size_t loop : schedule.order)
    counts.push_back(divCeil(tilings[loop].count, schedule.chunk[loop]));
  // Each thread takes one run of tasks, so it tends to read what it wrote.
  Value total = arith::ConstantIndexOp::create(b, product(counts));
  Value before = arith::MulIOp::create(b, thread, total);
  Value first = arith::DivUIOp::create(b, before, threads);
  Value end = arith::DivUIOp::create(b, arith::AddIOp::create(b, before, total),
                                     threads);
  AffineMap same = b.getSymbolIdentityMap();
  auto tasks = affine::AffineForOp::create(b, first, same, end, same);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(tasks.getBody());

  LoopScope scope;
  for (int64_t extent : nest.extents)
    scope.loops.push_back({{}, {0, extent - 1}});
  for (auto [origin, extent] : llvm::zip(origins, nest.outerExtents))
    scope.outerLoops.push_back({scope.addDim(origin), {0, extent - 1}});
  for (auto [loop, count, stride] :
       llvm::zip(schedule.order, counts, rowMajorStrides(counts))) {
    if (count == 1)
      continue;
    AffineExpr index = b.getAffineDimExpr(0).floorDiv(stride) % count;
    taskStarts[loop] = scope.addDim(affine::AffineApplyOp::create(
        b, AffineMap::get(1, 0, index * schedule.chunk[loop]),
        tasks.getInductionVar()));
  }

  // Loops that stand still within a task go outermost.
  SmallVector<size_t> loops;
  for (bool moves : {false, true})
    for (size_t loop : schedule.order)
      if ((schedule.chunk[loop] > 1) == moves)
        loops.push_back(loop);
  emitParallel(scope, loops);
}

void relayout::emitStage(ImplicitLocOpBuilder &b,
                         const kernel::StageAnalysis &stage,
                         const Schedule &schedule, ValueRange buffers,
                         ValueRange origins, Value thread, Value threads) {
  ScheduledStage plan(stage, schedule);
  KernelEmitter(b, plan, buffers).emitTasks(origins, thread, threads);
}
