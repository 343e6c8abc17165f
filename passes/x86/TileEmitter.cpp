//===- TileEmitter.cpp - The arithmetic of one register tile --------------===//

#include "passes/x86/TileEmitter.h"

#include "lib/Support.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

ScheduledKernel::ScheduledKernel(Kernel original, Schedule chosen)
    : kernel(std::move(original)), schedule(std::move(chosen)),
      lanes(getLaneSteps(schedule.lanes)),
      prefetch(planPrefetch(kernel.nest, schedule)) {
  LoopNest &nest = kernel.nest;
  for (auto [loop, extent] : llvm::enumerate(nest.extents)) {
    bool isReduction = loop >= nest.parallelLoops;
    reducesAcrossLanes |= isReduction && schedule.lanes[loop] > 1;
    if (extent % schedule.lanes[loop] == 0)
      continue;
    Bound end{Linear::variable(loop), extent};
    if (isReduction)
      reductionGuards.push_back(end);
    for (Access &access : nest.accesses)
      if (access.dependsOn(loop))
        access.guards.push_back(end);
  }
  dependences = kernel.getDependences();
  for (const Scalar &scalar : kernel.scalars)
    readsAccumulator.push_back(scalar.kind == Scalar::Kind::Accumulator ||
                               llvm::any_of(scalar.operands, [&](unsigned id) {
                                 return readsAccumulator[id];
                               }));
  for (const Access &access : nest.accesses)
    if (access.isSkippable)
      skippable.append(listBounds(access.bounds));
}

std::vector<Shape> ScheduledKernel::getPoints(const LoopScope &scope) const {
  // The loop with the most steps is outermost. Its operand is then loaded just
  // before use, while the fewer values of the other stay in registers.
  auto order = llvm::to_vector(llvm::seq(kernel.nest.parallelLoops));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(-scope.loops[a].steps, a) <
           std::pair(-scope.loops[b].steps, b);
  });
  Shape counts;
  for (size_t loop : order)
    counts.push_back(scope.loops[loop].steps);
  std::vector<Shape> points;
  forEachIndex(counts, [&](const Shape &index) {
    Shape &point = points.emplace_back(scope.loops.size());
    for (auto [loop, step] : llvm::zip(order, index))
      point[loop] = step * schedule.lanes[loop];
  });
  return points;
}

Value TileEmitter::evaluate(unsigned id, const Shape &point) {
  const Scalar &scalar = plan.kernel.scalars[id];
  if (scalar.kind == Scalar::Kind::Accumulator)
    return accumulator;
  Shape key = point;
  for (auto [loop, index] : llvm::enumerate(key))
    index = plan.dependences[id][loop] ? index : 0;
  Value &value = values[{id, key}];
  if (!value)
    value = compute(scalar, key);
  return value;
}

Value TileEmitter::compute(const Scalar &scalar, const Shape &point) {
  switch (scalar.kind) {
  case Scalar::Kind::Constant:
    return arith::ConstantOp::create(b, cast<TypedAttr>(scalar.attr));
  case Scalar::Kind::Index:
    return memory.getIndex(scalar.index, point);
  case Scalar::Kind::Load:
    return memory.load(
        plan.kernel.nest.accesses[scalar.access], point, scalar.attr,
        scalar.operands.empty() ? Value()
                                : evaluate(scalar.operands[0], point));
  default:
    return apply(scalar, point);
  }
}

static Value flushDenormal(ImplicitLocOpBuilder &b, Value x) {
  auto constant = [&](const APFloat &value) {
    return createScalarOrSplatConstant(b, b.getLoc(), x.getType(), value);
  };
  const llvm::fltSemantics &format =
      cast<FloatType>(getElementTypeOrSelf(x)).getFloatSemantics();
  Value isTiny = arith::CmpFOp::create(
      b, arith::CmpFPredicate::OLT, math::AbsFOp::create(b, x),
      constant(APFloat::getSmallestNormalized(format)));
  Value zero =
      math::CopySignOp::create(b, constant(APFloat::getZero(format)), x);
  return arith::SelectOp::create(b, isTiny, zero, x);
}

Value TileEmitter::apply(const Scalar &scalar, const Shape &point) {
  auto fused = plan.kernel.matchMultiplyAdd(scalar);
  SmallVector<Value> operands =
      llvm::map_to_vector(fused.value_or(scalar.operands),
                          [&](unsigned id) { return evaluate(id, point); });
  Type type = scalar.type;
  bool isVector =
      llvm::any_of(ValueRange(operands).getTypes(), llvm::IsaPred<VectorType>);
  if (isVector) {
    type = VectorType::get(std::ssize(plan.lanes), type);
    for (Value &operand : operands)
      operand = memory.toVector(operand);
  }
  if (fused && isVector)
    return vector::FMAOp::create(b, operands[0], operands[1], operands[2]);
  if (fused)
    return math::FmaOp::create(b, operands[0], operands[1], operands[2]);

  // The C library's pow would half ignore a denormal, so it is made zero first.
  if (scalar.is<math::PowFOp>())
    for (auto [operand, id] : llvm::zip(operands, scalar.operands))
      if (plan.kernel.scalars[id].kind != Scalar::Kind::Constant)
        operand = flushDenormal(b, operand);

  OperationState state(b.getLoc(), *scalar.op, operands, type);
  if (scalar.attr)
    state.addAttributes(cast<DictionaryAttr>(scalar.attr).getValue());
  // Ordering the two zeros would double the cost of a minimum or maximum.
  if (scalar.is<arith::MaximumFOp>() || scalar.is<arith::MinimumFOp>())
    state.attributes.set(
        "fastmath", arith::FastMathFlagsAttr::get(b.getContext(),
                                                  arith::FastMathFlags::nsz));
  return b.OpBuilder::create(state)->getResult(0);
}

SmallVector<Value> TileEmitter::start() {
  return llvm::map_to_vector(points, [&](const Shape &point) {
    return memory.toVector(evaluate(plan.kernel.reduction->init, point));
  });
}

SmallVector<Value> TileEmitter::step(ValueRange accumulators) {
  const LoopNest &nest = plan.kernel.nest;
  Shape unrolled;
  for (const LoopScope::Position &loop :
       ArrayRef(scope.loops).drop_front(nest.parallelLoops))
    unrolled.push_back(loop.steps);

  if (const std::optional<Prefetch> &prefetch = plan.prefetch)
    for (int64_t line = 0; line < prefetch->lines; ++line)
      memory.prefetch(prefetch->buffer,
                      prefetch->address + line * kLineElements);

  // Each update is a point in all the loops, and the accumulator that it feeds.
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

  SmallVector<Value> results = accumulators;
  for (const auto &[point, index] : updates) {
    // What depends on an accumulator cannot be shared with its next update.
    std::erase_if(values, [&](const auto &entry) {
      return plan.readsAccumulator[entry.first.first];
    });
    if (memory.getMask(plan.skippable, point).isEmpty())
      continue;
    accumulator = results[index];
    results[index] =
        memory.toVector(evaluate(plan.kernel.reduction->update, point));
    VectorMemory::Mask inside =
        memory.getMask(listBounds(plan.reductionGuards), point);
    if (!inside.isFull())
      results[index] = arith::SelectOp::create(b, memory.materialize(inside),
                                               results[index], accumulator);
  }
  return results;
}

Value TileEmitter::reduceLanes(Value partial) {
  const Scalar &update = plan.kernel.scalars[plan.kernel.reduction->update];
  vector::CombiningKind kind =
      update.is<arith::AddFOp>()       ? vector::CombiningKind::ADD
      : update.is<arith::MaximumFOp>() ? vector::CombiningKind::MAXIMUMF
                                       : vector::CombiningKind::MINIMUMF;
  return vector::ReductionOp::create(b, kind, partial,
                                     arith::FastMathFlags::reassoc);
}

void TileEmitter::finish(ValueRange accumulators) {
  SmallVector<Value> results = accumulators;
  std::vector<Shape> oneLane{plan.lanes[0]};
  VectorMemory scalarMemory(b, scope, buffers, oneLane);
  if (plan.reducesAcrossLanes)
    for (Value &result : results)
      result = reduceLanes(result);

  VectorMemory &target = plan.reducesAcrossLanes ? scalarMemory : memory;
  for (auto [index, point] : llvm::enumerate(points)) {
    accumulator = results.empty() ? Value() : results[index];
    for (const Kernel::Store &store : plan.kernel.stores)
      target.store(plan.kernel.nest.accesses[store.access], point,
                   evaluate(store.value, point));
  }
  target.flush();
}
