//===- KernelEmitter.cpp - A stage as loops around vectors ----------------===//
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
// A loop whose extent is open is cut at run time, as `OpenTiling` describes.
// Where the schedule joins rows, `RowEmitter` finds their data and its padding.
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/KernelEmitter.h"

#include "passes/cpu/OpenTiling.h"
#include "passes/cpu/RowEmitter.h"
#include "passes/cpu/TileEmitter.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IntegerSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace relayout;

namespace {
/// The tiles from `first` to before `end`, which share their code.
struct Segment {
  int64_t first, end;
  std::vector<Truth> truths;
};

using Limits = SmallVector<AffineExpr>;
using Bounds = SmallVector<const OpenBound *>;
/// Emits code for one tile, from the values that a loop carries to the next.
using Body = function_ref<SmallVector<Value>(const LoopScope &, ValueRange)>;

class KernelEmitter {
public:
  KernelEmitter(ImplicitLocOpBuilder &b, const ScheduledStage &plan,
                ValueRange buffers, Invariants &invariants);

  void emitTasks(ValueRange origins, Value part, Value parts);

private:
  void enter(LoopScope &scope, size_t loop, const Segment &segment,
             AffineExpr tile) const;
  OpenInterval getSpread(const LoopScope &scope,
                         const OpenLinear &linear) const;
  std::vector<Segment>
  cut(const LoopScope &scope, size_t loop,
      function_ref<std::vector<Truth>(const LoopScope &)> getTruths) const;
  bool isOpen(size_t loop) const {
    return !plan.flat.extents[loop].isConstant();
  }
  Bounds findBoundsToCutAt(size_t loop) const;
  OpenTiling cutOpen(size_t loop) const;
  std::vector<Segment> cutParallel(const LoopScope &scope, size_t loop) const;
  std::vector<Segment> cutReduction(const LoopScope &scope, size_t loop) const;
  void limitReduction(LoopScope &scope, size_t loop, Limits &lower,
                      Limits &upper) const;

  SmallVector<Value>
  emitFor(LoopScope scope, const Limits &lower, const Limits &upper,
          ValueRange carried,
          function_ref<void(LoopScope &, AffineExpr tile)> enterTile,
          Body body);
  SmallVector<Value> emitLoop(LoopScope scope, size_t loop,
                              const Segment &segment, Limits lower,
                              Limits upper, ValueRange carried, Body body);
  SmallVector<Value> emitOpenLoop(const LoopScope &scope, size_t loop,
                                  const Limits &lower, const Limits &upper,
                                  ValueRange carried, Body body);
  void emitParallel(const LoopScope &scope, ArrayRef<size_t> loops);
  SmallVector<Value> emitReduction(LoopScope scope, size_t loop,
                                   ValueRange accumulators);
  SmallVector<Value> emitSteps(LoopScope scope, size_t loop,
                               ValueRange accumulators);
  SmallVector<Value> emitIf(Value condition, ValueRange otherwise,
                            function_ref<SmallVector<Value>()> emitThen);
  SmallVector<Value> emitWholeReduction(const LoopScope &scope);
  void emitTile(LoopScope scope);
  Value countTasks(size_t loop);

  ImplicitLocOpBuilder &b;
  const ScheduledStage &plan;
  const OpenNest &nest;
  const Schedule &schedule;
  ValueRange buffers;
  Invariants &invariants;
  /// For an open loop, this is at its typical extent.
  std::vector<Tiling> tilings;
  std::map<size_t, OpenTiling> openTilings;
  std::optional<RowEmitter> rows;
  /// For each parallel loop, the first tile of the task. Null if it has them
  /// all.
  SmallVector<AffineExpr> taskStarts;
  /// The tiles of a task along each of those loops.
  SmallVector<AffineExpr> chunks;
};
} // namespace

KernelEmitter::KernelEmitter(ImplicitLocOpBuilder &b,
                             const ScheduledStage &plan, ValueRange buffers,
                             Invariants &invariants)
    : b(b), plan(plan), nest(plan.stage.open), schedule(plan.schedule),
      buffers(buffers), invariants(invariants), taskStarts(nest.parallelLoops),
      chunks(nest.parallelLoops) {
  for (auto [extent, lanes, tile] :
       llvm::zip(plan.stage.nest.extents, schedule.lanes, schedule.tile))
    tilings.emplace_back(extent, lanes, tile);
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    if (isOpen(loop))
      openTilings.emplace(loop, cutOpen(loop));
  if (plan.joined)
    rows.emplace(b, plan, buffers, invariants);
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
  scope.loops[loop] = {start, {range.least, range.most}, steps};
}

/// How far `linear` moves from the start of a tile, in the loops entered so
/// far.
OpenInterval KernelEmitter::getSpread(const LoopScope &scope,
                                      const OpenLinear &linear) const {
  OpenInterval spread;
  for (auto [loop, position] : llvm::enumerate(scope.loops))
    if (position.start)
      spread =
          spread + OpenInterval{0, position.steps * schedule.lanes[loop] - 1} *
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

Bounds KernelEmitter::findBoundsToCutAt(size_t loop) const {
  Bounds bounds;
  // Where one step is a whole tile, only the loop that moves fastest is cut.
  bool isFastest =
      !nest.reduces() && schedule.chunk[loop] > 1 &&
      llvm::all_of(llvm::seq(loop + 1, nest.parallelLoops), [&](size_t inner) {
        return tilings[inner].count == 1 && !isOpen(inner);
      });
  // An open loop has one copy of the code for both its borders.
  bool isWide = isFastest || (isOpen(loop) && !nest.reduces()) ||
                schedule.lanes[loop] * schedule.tile[loop] > 1;
  // But the branches of a merged op each get code with their own store alone.
  bool hasBranches = nest.reduces() && plan.stage.stores.size() > 1;
  for (const OpenAccess &access : nest.accesses)
    if (isWide || (hasBranches && access.role == OpenAccess::Role::Store))
      for (const OpenBound *bound : listBounds(access.bounds, access.guards))
        if (bound->index[loop] != 0)
          bounds.push_back(bound);
  if (!isWide && !isOpen(loop))
    for (const OpenBound *bound : plan.sharedPadding)
      if (bound->index[loop] != 0)
        bounds.push_back(bound);
  return bounds;
}

OpenTiling KernelEmitter::cutOpen(size_t loop) const {
  if (plan.isJoined(loop))
    return {invariants, plan.flat, schedule, loop, {}, {}};
  Bounds bounds;
  if (loop < nest.parallelLoops) {
    bounds = findBoundsToCutAt(loop);
  } else if (schedule.lanes[loop] * schedule.tile[loop] > 1) {
    bounds = listBounds(plan.reductionGuards);
    for (const OpenAccess &access : nest.accesses)
      bounds.append(listBounds(access.bounds, access.guards));
  }
  return {invariants, nest, schedule, loop, bounds, plan.skippable};
}

std::vector<Segment> KernelEmitter::cutParallel(const LoopScope &scope,
                                                size_t loop) const {
  Bounds bounds = findBoundsToCutAt(loop);
  // A border tile whose position is a constant needs no test.
  std::vector<Segment> segments;
  for (const Segment &segment : cut(scope, loop, [&](const LoopScope &trial) {
         std::vector<Truth> truths;
         for (const OpenBound *bound : bounds)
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
  SmallVector<const OpenBound *> bounds = listBounds(plan.reductionGuards);
  bounds.append(plan.skippable);
  bounds.append(plan.sharedPadding);
  llvm::erase_if(bounds, [&](const OpenBound *bound) {
    OpenLinear others = bound->index;
    others.set(loop, 0);
    OpenInterval range = scope.getRange(others);
    return bound->index[loop] == 0 || range.least != range.most;
  });
  std::vector<Shape> points = plan.getPoints(scope);
  auto getTruths = [&](const LoopScope &trial) {
    std::vector<Truth> truths;
    for (const OpenBound *bound : bounds) {
      OpenInterval unrolled = OpenInterval{0, (trial.loops[loop].steps - 1) *
                                                  schedule.lanes[loop]} *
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
  for (const OpenBound *bound : plan.skippable) {
    int64_t stride = bound->index[loop].getConstantPart();
    OpenInterval spread = getSpread(scope, bound->index);
    bool holds = scope.decide(*bound, spread) == Truth::True;
    if (llvm::is_contained(scope.uniform, bound))
      spread = {};
    if (!stride || !bound->index[loop].isConstant() || holds ||
        llvm::any_of(llvm::seq(loop + 1, nest.extents.size()),
                     [&](size_t inner) { return bound->index[inner] != 0; }))
      continue;
    // Some element of the tile has least <= stride * step <= most.
    AffineExpr rest = scope.getVariablePart(bound->index);
    Size offset = bound->index.offset;
    AffineExpr least = -(rest + scope.getExpr(offset + spread.most)),
               most = scope.getExpr(bound->limit - 1) -
                      (rest + scope.getExpr(offset + spread.least));
    if (stride < 0)
      std::tie(least, most) = std::pair(-most, -least);
    lower.push_back(least.ceilDiv(std::abs(stride)));
    upper.push_back(most.floorDiv(std::abs(stride)) + 1);
    if (spread.least == spread.most)
      scope.assumed.push_back(bound);
  }
}

SmallVector<Value>
KernelEmitter::emitFor(LoopScope scope, const Limits &lower,
                       const Limits &upper, ValueRange carried,
                       function_ref<void(LoopScope &, AffineExpr)> enterTile,
                       Body body) {
  auto [lowerMap, lowerOperands] = scope.getMap(lower);
  auto [upperMap, upperOperands] = scope.getMap(upper);
  // The builder is this emitter's own, moved into the loop.
  return affine::AffineForOp::create(
             b, lowerOperands, lowerMap, upperOperands, upperMap, 1, carried,
             [&](OpBuilder &, Location, Value tile, ValueRange values) {
               enterTile(scope, scope.addDim(tile));
               affine::AffineYieldOp::create(b, body(scope, values));
             })
      .getResults();
}

/// Emits `body` for the tiles of `segment` that are within the limits.
SmallVector<Value> KernelEmitter::emitLoop(LoopScope scope, size_t loop,
                                           const Segment &segment, Limits lower,
                                           Limits upper, ValueRange carried,
                                           Body body) {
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

  lower.push_back(b.getAffineConstantExpr(live.first));
  upper.push_back(b.getAffineConstantExpr(live.end));
  return emitFor(
      scope, lower, upper, carried,
      [&](LoopScope &inner, AffineExpr tile) {
        enter(inner, loop, live, tile);
      },
      body);
}

/// The same for all tiles of an open loop.
SmallVector<Value> KernelEmitter::emitOpenLoop(const LoopScope &scope,
                                               size_t loop, const Limits &lower,
                                               const Limits &upper,
                                               ValueRange carried, Body body) {
  const OpenTiling &tiling = openTilings.at(loop);
  int64_t lanes = schedule.lanes[loop];
  SmallVector<Value> values = carried;
  for (const OpenTiling::Segment &segment : tiling.segments) {
    Limits from = lower, to = upper;
    from.push_back(segment.pieces[0].tile);
    to.push_back(segment.end);
    auto enterTile = [&](LoopScope &inner, AffineExpr tile) {
      using enum OpenTiling::Knowledge;
      AffineExpr step = segment.getFirstStep(tile);
      if (segment.pieces.size() > 1) {
        auto [map, operands] = inner.getMap(step);
        step = inner.addDim(affine::AffineApplyOp::create(b, map, operands));
      }
      if (plan.isJoined(loop))
        return rows->enterTile(inner, step, segment.steps);
      int64_t sure = segment.knowledge == Nothing ? 1 : segment.steps * lanes;
      inner.loops[loop] = {
          step * lanes, {0, nest.extents[loop] - sure}, segment.steps};
      if (segment.knowledge != Nothing)
        (segment.knowledge == AllHold ? inner.assumed : inner.uniform)
            .append(tiling.bounds);
    };
    values = emitFor(scope, from, to, values, enterTile, body);
  }
  return values;
}

/// Gives `otherwise` unless `condition` holds, as a null one always does.
SmallVector<Value>
KernelEmitter::emitIf(Value condition, ValueRange otherwise,
                      function_ref<SmallVector<Value>()> emitThen) {
  if (!condition)
    return emitThen();
  auto branch = scf::IfOp::create(b, otherwise.getTypes(), condition,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, emitThen());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, otherwise);
  return branch.getResults();
}

/// Emits `loop` and those within it.
SmallVector<Value> KernelEmitter::emitReduction(LoopScope scope, size_t loop,
                                                ValueRange accumulators) {
  Value isNeeded = rows ? rows->testBefore(scope, loop) : nullptr;
  return emitIf(isNeeded, accumulators, [&] {
    if (rows && loop == plan.joined->firstOfRun)
      rows->findRuns(scope);
    return emitSteps(scope, loop, accumulators);
  });
}

SmallVector<Value> KernelEmitter::emitSteps(LoopScope scope, size_t loop,
                                            ValueRange accumulators) {
  if (loop == nest.extents.size())
    return TileEmitter(b, plan, scope, buffers).step(accumulators);
  Limits lower, upper;
  limitReduction(scope, loop, lower, upper);
  auto body = [&](const LoopScope &inner, ValueRange carried) {
    return emitReduction(inner, loop + 1, carried);
  };
  if (isOpen(loop))
    return emitOpenLoop(scope, loop, lower, upper, accumulators, body);
  SmallVector<Value> values = accumulators;
  for (const Segment &segment : cutReduction(scope, loop))
    values = emitLoop(scope, loop, segment, lower, upper, values, body);
  return values;
}

SmallVector<Value> KernelEmitter::emitWholeReduction(const LoopScope &scope) {
  // The smaller tiles of an open loop run too seldom to repay unrolling, unless
  // they may be all there is, and wait for large weights.
  llvm::SaveAndRestore unrolled(tilings);
  if (nest.reduces() && !plan.shared && !plan.prefetch &&
      !findSlidingOperand(plan.stage.nest, schedule) &&
      llvm::any_of(llvm::seq(nest.parallelLoops), [&](size_t loop) {
        return isOpen(loop) && scope.loops[loop].steps < schedule.tile[loop];
      }))
    tilings.back() =
        Tiling(plan.stage.nest.extents.back(), schedule.lanes.back(), 1);
  TileEmitter before(b, plan, scope, buffers);
  SmallVector<Value> inits = before.start();
  return emitIf(
      plan.discardsSums ? before.failsAnywhere(plan.discardsSums) : nullptr,
      inits, [&] { return emitReduction(scope, nest.parallelLoops, inits); });
}

void KernelEmitter::emitTile(LoopScope scope) {
  // Skip a tile whose only store is cropped away as a whole.
  OpBuilder::InsertionGuard restore(b);
  ArrayRef<kernel::StoreOp> stores = plan.stage.stores;
  Limits conditions;
  for (const OpenBound &guard : plan.stage.getOpenAccess(stores[0]).guards) {
    OpenInterval spread = getSpread(scope, guard.index);
    Truth truth = scope.decide(guard, spread);
    if (stores.size() == 1 && truth == Truth::False)
      return;
    if (stores.size() > 1 || truth == Truth::True ||
        spread.least != spread.most || scope.rows.moves(guard.index))
      continue;
    AffineExpr index =
        scope.getVariablePart(guard.index) + scope.getExpr(guard.index.offset);
    conditions.append({index, scope.getExpr(guard.limit - 1) - index});
    scope.assumed.push_back(&guard);
  }
  if (!conditions.empty()) {
    IntegerSet set =
        IntegerSet::get(scope.dims.size(), invariants.getAll().size(),
                        conditions, SmallVector<bool>(conditions.size()));
    b.setInsertionPointToStart(
        affine::AffineIfOp::create(b, set, scope.getOperands(), false)
            .getThenBlock());
  }

  if (plan.stage.need)
    b.setInsertionPointToStart(
        scf::IfOp::create(
            b, TileEmitter(b, plan, scope, buffers)
                   .failsAnywhere(kernel::NeedOp(plan.stage.need).getUnless()))
            .thenBlock());

  SmallVector<Value> accumulators;
  if (plan.stage.reduction)
    accumulators = emitWholeReduction(scope);
  TileEmitter(b, plan, scope, buffers).finish(accumulators);
}

void KernelEmitter::emitParallel(const LoopScope &scope,
                                 ArrayRef<size_t> loops) {
  if (loops.empty())
    return emitTile(scope);
  size_t loop = loops.front();
  if (plan.isJoined(loop) && !isOpen(loop))
    return emitParallel(scope, loops.drop_front());
  AffineExpr start = taskStarts[loop];
  Limits lower, upper;
  if (start) {
    lower.push_back(start);
    upper.push_back(start + chunks[loop]);
  }
  auto body = [&](const LoopScope &inner, ValueRange) {
    emitParallel(inner, loops.drop_front());
    return SmallVector<Value>();
  };
  if (isOpen(loop)) {
    emitOpenLoop(scope, loop, lower, upper, {}, body);
    return;
  }
  std::vector<Segment> segments = cutParallel(scope, loop);
  if (start && schedule.chunk[loop] == 1 && segments.size() == 1) {
    LoopScope inner = scope;
    enter(inner, loop, segments[0], start);
    return emitParallel(inner, loops.drop_front());
  }
  for (const Segment &segment : segments)
    emitLoop(scope, loop, segment, lower, upper, {}, body);
}

/// Returns the tasks along a parallel loop, and sets its chunk.
Value KernelEmitter::countTasks(size_t loop) {
  int64_t chunk = schedule.chunk[loop];
  chunks[loop] = b.getAffineConstantExpr(chunk);
  if (!isOpen(loop))
    return invariants.getValue(divCeil(tilings[loop].count, chunk));
  Value tiles = openTilings.at(loop).count;
  if (chunk == 1 && tilings[loop].count > 1)
    return tiles;
  // Tasks are about equal, and the small tiles at the ends make no new one.
  ImplicitLocOpBuilder &top = invariants.b;
  int64_t size = chunk * tilings[loop].steps * schedule.lanes[loop];
  Size count = divCeil(plan.flat.extents[loop], size);
  Value tasks = invariants.getValue(count);
  Value others = arith::SubIOp::create(top, tasks, invariants.getValue(1));
  chunks[loop] = invariants.getExpr(arith::DivUIOp::create(
      top, arith::AddIOp::create(top, tiles, others),
      invariants.getValue(isAtMost(1, plan.flat.extents[loop])
                              ? count
                              : getMaximum(count, 1))));
  return tasks;
}

void KernelEmitter::emitTasks(ValueRange origins, Value part, Value parts) {
  // The tasks along each loop, and those of all loops within it.
  SmallVector<std::pair<AffineExpr, AffineExpr>> counts(nest.parallelLoops);
  Value total = invariants.getValue(1);
  for (size_t loop : llvm::reverse(schedule.order)) {
    Value count = countTasks(loop);
    counts[loop] = {invariants.getExpr(count), invariants.getExpr(total)};
    total = invariants.b.createOrFold<arith::MulIOp>(total, count);
  }
  // A part is one run of tasks.
  Value before = arith::MulIOp::create(b, part, total);
  Value first = arith::DivUIOp::create(b, before, parts);
  Value end =
      arith::DivUIOp::create(b, arith::AddIOp::create(b, before, total), parts);
  AffineMap same = b.getSymbolIdentityMap();
  auto tasks = affine::AffineForOp::create(b, first, same, end, same);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(tasks.getBody());

  LoopScope scope{&invariants};
  for (const Size &extent : nest.extents)
    scope.loops.push_back({{}, {0, extent - 1}});
  for (auto [origin, extent] : llvm::zip(origins, nest.outerExtents))
    scope.outerLoops.push_back({scope.addDim(origin), {0, extent - 1}});
  AffineExpr task = scope.addDim(tasks.getInductionVar());
  for (size_t loop : schedule.order) {
    auto [count, stride] = counts[loop];
    if (count == 1)
      continue;
    auto [map, operands] =
        scope.getMap(task.floorDiv(stride) % count * chunks[loop]);
    taskStarts[loop] =
        scope.addDim(affine::AffineApplyOp::create(b, map, operands));
  }

  // Loops that stand still within a task go outermost.
  SmallVector<size_t> loops;
  for (bool moves : {false, true})
    for (size_t loop : schedule.order)
      if ((schedule.chunk[loop] > 1) == moves)
        loops.push_back(loop);
  emitParallel(scope, loops);
}

void relayout::emitStage(ImplicitLocOpBuilder &b, kernel::StageAnalysis stage,
                         const kernel::CpuSchedule &schedule,
                         ValueRange buffers, ValueRange origins,
                         ValueRange sizes, Value part, Value parts) {
  // This only marks the place before the loops.
  auto mark = arith::ConstantIndexOp::create(b, 0);
  Invariants invariants({b.getLoc(), mark}, sizes);
  stage.nest = schedule.nest;
  ScheduledStage plan(std::move(stage), schedule.schedule, schedule.machine);
  KernelEmitter(b, plan, buffers, invariants).emitTasks(origins, part, parts);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*b.getBlock())))
    if (op.getNumResults() > 0 && op.use_empty())
      op.erase();
}
