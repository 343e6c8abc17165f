//===- TileEmitter.cpp - The arithmetic of one register tile --------------===//

#include "passes/cpu/TileEmitter.h"

#include "dialects/nn/Attributes.h"
#include "lib/Support.h"
#include "passes/cpu/DotProducts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <bit>

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

Value &TileEmitter::getEmitted(Value scalar, const Shape &point) {
  Emitted &emitted =
      plan.readingAccumulators.contains(scalar) ? untilNextStep : lasting;
  return emitted[{scalar.getAsOpaquePointer(), getKey(scalar, point)}];
}

Shape TileEmitter::getKey(Value scalar, Shape point) const {
  for (auto [index, varies] : llvm::zip(point, plan.dependences.at(scalar)))
    index = varies ? index : 0;
  return point;
}

Value TileEmitter::evaluate(Value scalar, const Shape &point) {
  if (std::optional<unsigned> number = findAccumulator(scalar))
    return accumulators[*number];
  Value &value = getEmitted(scalar, point);
  if (value)
    return value;
  Shape key = getKey(scalar, point);
  value = scalar == plan.sharedValue && lanes == plan.lanes
              ? takeLane(key)
              : compute(scalar.getDefiningOp(), key);
  return value;
}

Value TileEmitter::evaluateShared(const Shape &point, int64_t count) {
  std::unique_ptr<TileEmitter> &emitter = neighbours[count];
  if (!emitter) {
    Shape along(point.size(), 1);
    along[plan.shared->loop] = count;
    emitter = std::make_unique<TileEmitter>(b, plan, scope, buffers,
                                            getLaneSteps(along));
  }
  return emitter->memory.toVector(emitter->evaluate(plan.sharedValue, point));
}

Value TileEmitter::takeLane(const Shape &point) {
  size_t loop = plan.shared->loop;
  if (loop < plan.stage.nest.parallelLoops)
    return compute(plan.sharedValue.getDefiningOp(), point);
  const OpenAccess &access =
      plan.stage.getOpenAccess(findLoad(plan.sharedValue));
  // Joined rows have no distances to tell their addresses apart by.
  bool isInside =
      !plan.joined &&
      memory.getMask(listBounds(access.bounds, access.guards), point).isFull();
  Size address = access.address.change(point);
  if (isInside && taken.contains(address))
    return taken[address];

  // The steps are loaded in the widest vectors that they fill: 7 as 4, 2 and 1.
  int64_t count = std::ssize(lanes);
  while (point[loop] - point[loop] % count + count > scope.loops[loop].steps)
    count /= 2;
  Shape first = point;
  first[loop] -= point[loop] % count;
  Value lane = count == 1
                   ? compute(plan.sharedValue.getDefiningOp(), point)
                   : vector::ExtractOp::create(b, evaluateShared(first, count),
                                               point[loop] % count);
  if (isInside)
    taken[address] = lane;
  return lane;
}

bool TileEmitter::startsPair(const Shape &point) const {
  if (!plan.shared || plan.shared->loop >= plan.stage.nest.parallelLoops)
    return false;
  int64_t row = point[plan.shared->loop];
  return row % 2 == 0 && row + 1 < scope.loops[plan.shared->loop].steps;
}

void TileEmitter::reorderPairs(MutableArrayRef<Value> sums) {
  for (auto [index, point] : llvm::enumerate(points))
    if (startsPair(point))
      swapHalves(b, sums[index], sums[index + 1]);
}

void TileEmitter::stepPair(const Shape &point, MutableArrayRef<Value> sums) {
  auto [access, loop, count] = *plan.shared;
  Shape next = point;
  ++next[loop];
  if (memory.getMask(plan.skippable, point).isEmpty() &&
      memory.getMask(plan.skippable, next).isEmpty())
    return;
  Value data = plan.sharedValue;
  Value rows =
      access->address[loop] == 1 && !plan.joined
          ? evaluateShared(point, count)
          : vector::FromElementsOp::create(
                b, VectorType::get(count, data.getType()),
                ValueRange{evaluate(data, point), evaluate(data, next)});
  emitDotOfRows(b, *plan.stage.nest.contraction->instruction, sums, rows,
                memory.toVector(evaluate(plan.stage.factors[1], point)));
}

/// The integer that `op` extends again, if it was cut without loss.
static Value findUncut(Operation *op) {
  auto cut = isa<arith::ExtUIOp, arith::ExtSIOp>(op)
                 ? op->getOperand(0).getDefiningOp<arith::TruncIOp>()
                 : nullptr;
  return cut && cut.getIn().getType() == op->getResult(0).getType() &&
                 (isa<arith::ExtUIOp>(op) ? cut.hasNoUnsignedWrap()
                                          : cut.hasNoSignedWrap())
             ? cut.getIn()
             : nullptr;
}

Value TileEmitter::compute(Operation *op, const Shape &point) {
  if (Value whole = findUncut(op))
    return evaluate(whole, point);
  if (TypedAttr constant; matchPattern(op, m_Constant(&constant)))
    return arith::ConstantOp::create(b, constant);
  if (auto index = dyn_cast<IndexOp>(op))
    return memory.getIndex(index.getIndex().getValue(), point);
  if (plan.joined && op == findLoad(plan.stage.factors[0]))
    return memory.loadFromRun(plan.withinRun, point);
  if (auto load = dyn_cast<LoadOp>(op))
    return memory.load(
        plan.stage.getOpenAccess(load), point, load.getFillAttr(),
        load.getOffset() ? evaluate(load.getOffset(), point) : Value());
  if (findRareLoad(op) && !plan.reducesAcrossLanes)
    return selectRarely(cast<arith::SelectOp>(op), point);
  return apply(op, point);
}

/// Whether any lane of any of `conditions` fails.
static Value failsInAnyLane(ImplicitLocOpBuilder &b,
                            ArrayRef<Value> conditions) {
  Value yes = arith::ConstantIntOp::create(b, 1, 1), all = yes;
  for (Value condition : conditions) {
    if (isa<VectorType>(condition.getType()))
      condition =
          vector::ReductionOp::create(b, vector::CombiningKind::AND, condition);
    all = b.createOrFold<arith::AndIOp>(condition, all);
  }
  return arith::XOrIOp::create(b, all, yes);
}

Value TileEmitter::failsAnywhere(Value unless) {
  SetVector<Value> conditions;
  SmallVector<const OpenBound *> guards;
  if (plan.stage.stores.size() == 1)
    guards = listBounds(plan.stage.getOpenAccess(plan.stage.stores[0]).guards);
  for (const Shape &point : points) {
    Value condition = evaluate(unless, point);
    // A lane past the end of a loop has no condition of its own.
    if (VectorMemory::Mask inside = memory.getMask(guards, point);
        !inside.isFull())
      condition = arith::SelectOp::create(
          b, memory.materialize(inside), memory.toVector(condition),
          memory.toVector(arith::ConstantIntOp::create(b, 1, 1)));
    conditions.insert(condition);
  }
  return failsInAnyLane(b, conditions.getArrayRef());
}

/// Branches around the rare operand, whose memory is not in any cache.
Value TileEmitter::selectRarely(arith::SelectOp select, const Shape &point) {
  Value condition = evaluate(select.getCondition(), point),
        usual = memory.toVector(evaluate(select.getTrueValue(), point));
  auto branch =
      scf::IfOp::create(b, usual.getType(), failsInAnyLane(b, condition), true);
  OpBuilder::InsertionGuard restore(b);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, usual);
  b.setInsertionPointToStart(branch.thenBlock());
  TileEmitter inner(b, plan, scope, buffers);
  Value rare =
      inner.memory.toVector(inner.evaluate(select.getFalseValue(), point));
  scf::YieldOp::create(
      b, arith::SelectOp::create(b, condition, usual, rare).getResult());
  return branch.getResult(0);
}

Value TileEmitter::apply(Operation *op, const Shape &point) {
  auto fused = matchMultiplyAdd(op->getResult(0));
  // One instruction rounds and converts.
  auto rounding =
      isa<arith::FPToSIOp>(op) && op->getResult(0).getType().isInteger(32)
          ? op->getOperand(0).getDefiningOp<math::RoundEvenOp>()
          : nullptr;
  SmallVector<Value> operands = llvm::map_to_vector(
      fused ? ValueRange(*fused) : (rounding ? rounding : op)->getOperands(),
      [&](Value operand) { return evaluate(operand, point); });
  Type type = op->getResult(0).getType();
  bool isVector =
      llvm::any_of(ValueRange(operands).getTypes(), llvm::IsaPred<VectorType>);
  if (isVector) {
    type = VectorType::get(std::ssize(lanes), type);
    for (Value &operand : operands)
      operand = memory.toVector(operand);
  }
  if (auto dot = dyn_cast<DotOp>(op))
    return emitDot(b, dot, operands);
  if (rounding)
    return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr("llvm.lrint"),
                                         operands)
        .getResult(0);
  if (fused && isVector)
    return vector::FMAOp::create(b, operands[0], operands[1], operands[2]);
  if (fused)
    return math::FmaOp::create(b, operands[0], operands[1], operands[2]);

  if (op->hasAttr(nn::kSkipsNanAttr))
    return arith::SelectOp::create(
        b,
        arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, operands[1],
                              operands[0]),
        operands[1], operands[0]);

  OperationState state(b.getLoc(), op->getName(), operands, type,
                       op->getAttrDictionary().getValue());
  // Ordering the two zeros would double the cost of a minimum or maximum.
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    state.attributes.set(
        "fastmath", arith::FastMathFlagsAttr::get(b.getContext(),
                                                  arith::FastMathFlags::nsz));
  return b.OpBuilder::create(state)->getResult(0);
}

SmallVector<Value> TileEmitter::start() {
  SmallVector<Value> values;
  for (const Shape &point : points)
    for (Value init : ReduceOp(plan.stage.reduction).getInits())
      values.push_back(memory.toVector(evaluate(init, point)));
  reorderPairs(values);
  return values;
}

SmallVector<Value> TileEmitter::step(ValueRange carried) {
  if (const std::optional<Prefetch> &prefetch = plan.prefetch) {
    LoopScope wrapped = scope;
    if (plan.joined)
      wrapped.loops[plan.joined->getCounter()].start = scope.rows.first;
    for (auto [position, period] : llvm::zip(wrapped.loops, prefetch->periods))
      if (period)
        position.start = position.start % period;
    VectorMemory ahead(b, wrapped, buffers, lanes);
    for (int64_t line = 0; line < prefetch->lines; ++line)
      ahead.prefetch(prefetch->buffer,
                     toOpen(prefetch->address + line * kLineElements));
  }
  ValueRange scalars = ReduceOp(plan.stage.reduction).getUpdates();
  auto choice = scalars[0].getDefiningOp<arith::SelectOp>();
  return choice && plan.stage.nest.contraction
             ? updateEitherWay(carried, choice)
             : update(carried, scalars);
}

bool TileEmitter::takesTwoSteps(Value scalar) const {
  // The limit on the weights holds for an even step with the next. Tiles that
  // differ in size would start at odd ones.
  auto dot = scalar.getDefiningOp<DotOp>();
  if (!dot || dot.getInstruction().steps != 2 || !plan.stage.nest.reduces())
    return false;
  int64_t unrolled = plan.schedule.tile.back();
  return unrolled % 2 == 0 && scope.loops.back().steps == unrolled &&
         plan.stage.nest.extents.back() % unrolled == 0;
}

SmallVector<Value> TileEmitter::updateEitherWay(ValueRange carried,
                                                arith::SelectOp choice) {
  // The steps of one instruction have the same condition.
  int64_t steps = takesTwoSteps(choice.getTrueValue()) ? 2 : 1;
  SetVector<Value> conditions;
  for (const auto &[point, index] : listUpdates())
    if (point.back() % steps == 0)
      conditions.insert(evaluate(choice.getCondition(), point));
  Value fails = failsInAnyLane(b, conditions.getArrayRef());

  auto branch = scf::IfOp::create(b, carried.getTypes(), fails, true);
  OpBuilder::InsertionGuard restore(b);
  for (auto [block, scalar] :
       {std::pair<Block *, Value>(branch.thenBlock(), choice.getFalseValue()),
        std::pair<Block *, Value>(branch.elseBlock(), choice.getTrueValue())}) {
    b.setInsertionPointToStart(block);
    scf::YieldOp::create(
        b, TileEmitter(b, plan, scope, buffers).update(carried, scalar));
  }
  return branch.getResults();
}

Value TileEmitter::stepTwice(DotOp dot, Value sum, Shape point) {
  SmallVector<Value> operands{sum};
  for (int64_t end = point.back() + 2; point.back() < end; ++point.back())
    for (Value factor : {dot.getData(), dot.getWeights()})
      operands.push_back(memory.toVector(evaluate(factor, point)));
  return emitDot(b, dot, operands);
}

std::vector<std::pair<Shape, size_t>> TileEmitter::listUpdates() const {
  const LoopNest &nest = plan.stage.nest;
  Shape unrolled;
  for (const LoopScope::Position &loop :
       ArrayRef(scope.loops).drop_front(nest.parallelLoops))
    unrolled.push_back(loop.steps);
  std::vector<std::pair<Shape, size_t>> updates;
  forEachIndex(unrolled, [&](const Shape &steps) {
    for (auto [index, origin] : llvm::enumerate(points)) {
      Shape &point = updates.emplace_back(origin, index).first;
      for (auto [loop, step] :
           llvm::zip(llvm::seq(nest.parallelLoops, point.size()), steps))
        point[loop] = step * plan.schedule.lanes[loop];
    }
  });
  const Access *sliding = findSlidingOperand(nest, plan.schedule);
  if (sliding)
    std::ranges::sort(updates, {}, [&](const auto &update) {
      return std::pair(sliding->address.change(update.first), update.second);
    });
  return updates;
}

SmallVector<Value> TileEmitter::update(ValueRange carried, ValueRange scalars) {
  SmallVector<Value> results = carried;
  for (const auto &[point, index] : listUpdates()) {
    if (takesTwoSteps(scalars[0])) {
      if (point.back() % 2 == 0 &&
          !memory.getMask(plan.skippable, point).isEmpty())
        results[index] =
            stepTwice(scalars[0].getDefiningOp<DotOp>(), results[index], point);
      continue;
    }
    if (startsPair(point))
      stepPair(point, MutableArrayRef(results).slice(index, 2));
    if (startsPair(point) || (index > 0 && startsPair(points[index - 1])) ||
        memory.getMask(plan.skippable, point).isEmpty())
      continue;
    auto own =
        MutableArrayRef(results).slice(index * scalars.size(), scalars.size());
    accumulators.assign(own.begin(), own.end());
    untilNextStep.clear();
    for (auto [result, scalar] : llvm::zip(own, scalars))
      result = memory.toVector(evaluate(scalar, point));
    VectorMemory::Mask inside =
        memory.getMask(listBounds(plan.reductionGuards), point);
    if (!inside.isFull())
      for (auto [result, before] : llvm::zip(own, accumulators))
        result = arith::SelectOp::create(b, memory.materialize(inside), result,
                                         before);
  }
  return results;
}

/// Joins the lanes of an accumulator whose step is `update`.
static Value reduceLanes(ImplicitLocOpBuilder &b, Value partial, Value update) {
  using enum vector::CombiningKind;
  Operation *op = update.getDefiningOp();
  vector::CombiningKind kind = isa<arith::AddFOp>(op)       ? ADD
                               : isa<arith::MaxSIOp>(op)    ? MAXSI
                               : isa<arith::MinSIOp>(op)    ? MINSI
                               : isa<arith::MaximumFOp>(op) ? MAXIMUMF
                                                            : MINIMUMF;
  using enum arith::FastMathFlags;
  return vector::ReductionOp::create(
      b, kind, partial,
      op->hasAttr(nn::kSkipsNanAttr) ? reassoc | nnan | nsz : reassoc);
}

/// A function such as `exp` is a long chain of instructions, each of which
/// waits for the one before. So it is taken for several points as one vector,
/// which LLVM splits into registers again, and whose chains are then
/// interleaved.
void TileEmitter::evaluateTogether(ArrayRef<Shape> some) {
  auto width = static_cast<int64_t>(lanes.size());
  for (Operation &op : StageOp(plan.stage.stage).getOps()) {
    if (!isa<math::ErfOp, math::ExpOp, math::LogOp, math::Log1pOp,
             math::TanhOp>(op))
      continue;
    Value scalar = op.getResult(0);
    auto parts = llvm::map_to_vector(some, [&](const Shape &point) {
      return evaluate(op.getOperand(0), point);
    });
    if (!isa<VectorType>(parts[0].getType()) || getEmitted(scalar, some[0]) ||
        llvm::any_of(llvm::drop_begin(parts), [&](Value part) {
          return part == parts[0] || part.getType() != parts[0].getType();
        }))
      continue;
    for (size_t step = 1; step < parts.size(); step *= 2)
      for (size_t i = 0; i < parts.size(); i += 2 * step)
        parts[i] = vector::ShuffleOp::create(
            b, parts[i], parts[i + step],
            llvm::to_vector(llvm::seq<int64_t>(2 * step * width)));
    Value all = b.OpBuilder::create(b.getLoc(), op.getName().getIdentifier(),
                                    parts[0], parts[0].getType(),
                                    op.getAttrDictionary().getValue())
                    ->getResult(0);
    for (int64_t first = 0; const Shape &point : some) {
      getEmitted(scalar, point) = vector::ShuffleOp::create(
          b, all, all, llvm::to_vector(llvm::seq(first, first + width)));
      first += width;
    }
  }
}

void TileEmitter::finish(ValueRange carried) {
  SmallVector<Value> results = carried;
  reorderPairs(results);
  size_t count = results.size() / points.size();
  std::vector<Shape> oneLane{plan.lanes[0]};
  VectorMemory scalarMemory(b, scope, buffers, oneLane);
  if (plan.reducesAcrossLanes)
    for (auto [index, result] : llvm::enumerate(results))
      result = reduceLanes(
          b, result,
          ReduceOp(plan.stage.reduction).getUpdates()[index % count]);

  VectorMemory &target = plan.reducesAcrossLanes ? scalarMemory : memory;
  if (const std::optional<Prefetch> &next = plan.prefetch;
      next && !plan.stage.nest.reduces())
    for (const Shape &point : points)
      if (int64_t offset = next->address.change(point);
          offset % kLineElements == 0)
        memory.prefetch(next->buffer, toOpen(next->address + offset));
  // After a reduction, the sums leave no registers to spare.
  constexpr size_t kTogether = 4;
  for (auto [index, point] : llvm::enumerate(points)) {
    if (size_t some =
            std::bit_floor(std::min(kTogether, points.size() - index));
        index % kTogether == 0 && some > 1 && results.empty())
      evaluateTogether(ArrayRef(points).slice(index, some));
    accumulators.assign(ArrayRef(results).slice(index * count, count));
    for (StoreOp store : plan.stage.stores)
      target.store(plan.stage.getOpenAccess(store), point,
                   evaluate(store.getValue(), point));
  }
  target.flush();
}
