//===- RowEmitter.cpp - Finding the data of joined rows -------------------===//

#include "passes/cpu/RowEmitter.h"

#include "passes/cpu/VectorMemory.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

RowEmitter::RowEmitter(ImplicitLocOpBuilder &b, const ScheduledStage &plan,
                       ValueRange buffers, Invariants &invariants)
    : b(b), plan(plan), buffers(buffers), invariants(invariants),
      oneLane{plan.lanes.front()} {
  if (!plan.rowBounds.empty())
    padding = buildPadding();
}

Value RowEmitter::startAt(ImplicitLocOpBuilder &at, Value buffer,
                          Value offset) const {
  auto type = MemRefType::get(
      {ShapedType::kDynamic}, getElementTypeOrSelf(buffer),
      StridedLayoutAttr::get(at.getContext(), ShapedType::kDynamic, {1}));
  // No code reads the size of a buffer.
  OpFoldResult size = invariants.getValue(kMaxElements),
               stride = at.getIndexAttr(1);
  return memref::ReinterpretCastOp::create(at, type, buffer, offset, size,
                                           stride);
}

Value RowEmitter::buildPadding() {
  ImplicitLocOpBuilder &top = invariants.b;
  Type type = getElementTypeOrSelf(buffers[plan.getData().buffer]);
  int64_t width = std::ssize(plan.lanes),
          count = roundUp(plan.joined->paddingElements, width);
  Attribute fill = kernel::findLoad(plan.stage.factors[0]).getFillAttr();
  Value fills = arith::ConstantOp::create(
      top, DenseElementsAttr::get(VectorType::get(width, type),
                                  fill ? fill : top.getZeroAttr(type)));
  Value run = memref::AllocaOp::create(top, MemRefType::get(count, type),
                                       top.getI64IntegerAttr(64));
  affine::AffineForOp::create(
      top, 0, count, width, ValueRange(),
      [&](OpBuilder &body, Location loc, Value first, ValueRange) {
        affine::AffineVectorStoreOp::create(body, loc, fills, run, first);
        affine::AffineYieldOp::create(body, loc);
      });
  return startAt(top, run, invariants.getValue(0));
}

Shape RowEmitter::getPoint(int64_t row) const {
  Shape point(plan.flat.extents.size());
  point[plan.joined->getCounter()] = row;
  return point;
}

void RowEmitter::enterTile(LoopScope &scope, AffineExpr first, int64_t count) {
  ArrayRef<size_t> loops = plan.joined->loops;
  auto getExtent = [&](size_t slot) {
    return invariants.getValue(plan.stage.open.extents[loops[slot]]);
  };
  // Rows are counted in 32 bits, which many processors divide much faster.
  auto narrow = [&](Value index) {
    return arith::IndexCastUIOp::create(b, b.getI32Type(), index);
  };
  auto [map, operands] = scope.getMap(first);
  Value rest = affine::AffineApplyOp::create(b, map, operands);
  SmallVector<Value, 4> indices(loops.size());
  for (size_t slot = loops.size() - 1; slot > 0; --slot) {
    Value quotient = arith::IndexCastUIOp::create(
        b, b.getIndexType(),
        arith::DivUIOp::create(b, narrow(rest), narrow(getExtent(slot))));
    indices[slot] = arith::SubIOp::create(
        b, rest, arith::MulIOp::create(b, quotient, getExtent(slot)));
    rest = quotient;
  }
  Value zero = invariants.getValue(0);
  // `buildRowPart` inserts after this op, and so after all of a row's indices.
  indices[0] = arith::AddIOp::create(b, rest, zero);
  scope.rows = {loops, first, {indices}};
  scope.loops[loops.back()].steps = count;

  // Each further row counts on from the one before.
  while (std::ssize(scope.rows.indices) < count) {
    Value carry = invariants.getValue(1);
    for (size_t slot = loops.size() - 1; slot > 0; --slot) {
      Value next = arith::AddIOp::create(b, indices[slot], carry);
      Value wraps = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, next,
                                          getExtent(slot));
      indices[slot] = arith::SelectOp::create(b, wraps, zero, next);
      carry = arith::IndexCastUIOp::create(b, b.getIndexType(), wraps);
    }
    indices[0] = arith::AddIOp::create(b, indices[0], carry);
    scope.rows.indices.push_back(indices);
  }
}

Value RowEmitter::testBefore(LoopScope &scope, size_t loop) {
  // The loop after the last one of the sum that moves `bound`.
  auto getPlace = [&](const OpenBound &bound) {
    size_t place = plan.flat.extents.size();
    while (place > plan.flat.parallelLoops && bound.index[place - 1] == 0)
      --place;
    return place;
  };
  auto settled = llvm::filter_to_vector(
      listBounds(plan.rowBounds),
      [&](const OpenBound *bound) { return getPlace(*bound) == loop; });
  if (settled.empty())
    return nullptr;

  VectorMemory memory(b, scope, buffers, oneLane);
  SmallVector<Value> &areInside = scope.rows.areInside;
  areInside.resize(scope.rows.indices.size(),
                   arith::ConstantIntOp::create(b, 1, 1));
  Value isAnyInside = arith::ConstantIntOp::create(b, 0, 1);
  for (auto [row, isInside] : llvm::enumerate(areInside)) {
    VectorMemory::Mask mask =
        memory.getMask(settled, getPoint(static_cast<int64_t>(row)));
    if (mask.isEmpty())
      isInside = arith::ConstantIntOp::create(b, 0, 1);
    else if (mask.test)
      isInside = b.createOrFold<arith::AndIOp>(mask.test, isInside);
    isAnyInside = b.createOrFold<arith::OrIOp>(isInside, isAnyInside);
  }
  return plan.getData().isSkippable ? isAnyInside : nullptr;
}

void RowEmitter::findRuns(LoopScope &scope) {
  const OpenAccess &data = plan.getData();
  VectorMemory memory(b, scope, buffers, oneLane);
  SmallVector<Value> runs;
  for (int64_t row : llvm::seq(std::ssize(scope.rows.indices))) {
    Value &run = runs.emplace_back(startAt(
        b, buffers[data.buffer], memory.getIndex(data.address, getPoint(row))));
    if (padding)
      run = arith::SelectOp::create(b, scope.rows.areInside[row], run, padding);
  }
  scope.rows.runs = std::move(runs);
}
