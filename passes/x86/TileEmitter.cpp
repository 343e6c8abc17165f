//===- TileEmitter.cpp - The arithmetic of one register tile --------------===//

#include "passes/x86/TileEmitter.h"

#include "lib/Support.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

ScheduledKernel::ScheduledKernel(Kernel original, Schedule chosen)
    : kernel(std::move(original)), schedule(std::move(chosen)),
      lanes(getLaneSteps(schedule.lanes)) {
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

Value TileEmitter::apply(const Scalar &scalar, const Shape &point) {
  // A sum with a product is one fused instruction.
  SmallVector<unsigned, 3> inputs = scalar.operands;
  const auto *product = llvm::find_if(scalar.operands, [&](unsigned id) {
    return plan.kernel.scalars[id].is<arith::MulFOp>();
  });
  bool isFma = scalar.is<arith::AddFOp>() && product != scalar.operands.end();
  if (isFma) {
    inputs = plan.kernel.scalars[*product].operands;
    inputs.push_back(scalar.operands[product == scalar.operands.begin()]);
  }

  SmallVector<Value> operands = llvm::map_to_vector(
      inputs, [&](unsigned id) { return evaluate(id, point); });
  Type type = scalar.type;
  bool isVector =
      llvm::any_of(ValueRange(operands).getTypes(), llvm::IsaPred<VectorType>);
  if (isVector) {
    type = VectorType::get(std::ssize(plan.lanes), type);
    for (Value &operand : operands)
      operand = memory.toVector(operand);
  }
  if (isFma && isVector)
    return vector::FMAOp::create(b, operands[0], operands[1], operands[2]);
  if (isFma)
    return math::FmaOp::create(b, operands[0], operands[1], operands[2]);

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

  SmallVector<Value> results = accumulators;
  forEachIndex(unrolled, [&](const Shape &index) {
    values.clear();
    for (auto [origin, result] : llvm::zip(points, results)) {
      Shape point = origin;
      for (auto [loop, step] :
           llvm::zip(llvm::seq(nest.parallelLoops, point.size()), index))
        point[loop] = step * plan.schedule.lanes[loop];
      if (memory.getMask(plan.skippable, point).isEmpty())
        continue;
      accumulator = result;
      result = memory.toVector(evaluate(plan.kernel.reduction->update, point));
      VectorMemory::Mask inside =
          memory.getMask(listBounds(plan.reductionGuards), point);
      if (!inside.isFull())
        result = arith::SelectOp::create(b, memory.materialize(inside), result,
                                         accumulator);
    }
  });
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

  // Only stores that are transposed need to wait for each other. Others free
  // their register at once.
  for (const Kernel::Store &store : plan.kernel.stores) {
    const Access &access = plan.kernel.nest.accesses[store.access];
    VectorMemory &target = plan.reducesAcrossLanes ? scalarMemory : memory;
    bool isScattered =
        plan.lanes.size() > 1 && access.address.change(plan.lanes[1]) > 1;
    SmallVector<Value> stored;
    for (auto [index, point] : llvm::enumerate(points)) {
      accumulator = results.empty() ? Value() : results[index];
      stored.push_back(evaluate(store.value, point));
      if (!isScattered)
        target.store(access, point, stored.back());
    }
    if (isScattered)
      target.store(access, points, stored);
  }
}
