//===- LoopScope.cpp - What is known about a kernel's loops ---------------===//

#include "passes/cpu/LoopScope.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace relayout;

Value Invariants::getValue(const Size &size) {
  Value &value = known[size];
  if (!value)
    value = symbols.build(b, size);
  return value;
}

AffineExpr Invariants::getExpr(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return b.getAffineConstantExpr(*constant);
  values.insert(value);
  return b.getAffineSymbolExpr(llvm::find(values, value) - values.begin());
}

AffineExpr Invariants::getExpr(const Size &size) {
  AffineExpr constant = b.getAffineConstantExpr(size.getConstantPart());
  return size.isConstant() ? constant
                           : getExpr(getValue(size.getOpenPart())) + constant;
}

AffineExpr LoopScope::addDim(Value value) {
  dims.push_back(value);
  return getAffineDimExpr(dims.size() - 1, value.getContext());
}

SmallVector<Value> LoopScope::getOperands() const {
  SmallVector<Value> operands = dims;
  llvm::append_range(operands, invariants->getAll());
  return operands;
}

std::pair<AffineMap, SmallVector<Value>>
LoopScope::getMap(ArrayRef<AffineExpr> results) const {
  AffineMap map = AffineMap::get(dims.size(), invariants->getAll().size(),
                                 results, results.front().getContext());
  SmallVector<Value> operands = getOperands();
  affine::canonicalizeMapAndOperands(&map, &operands);
  return {map, operands};
}

AffineExpr LoopScope::getVariablePart(const OpenLinear &linear) const {
  AffineExpr sum = getExpr(0);
  for (auto [stride, position] : llvm::zip(
           linear.strides, llvm::concat<const Position>(loops, outerLoops)))
    if (stride != 0 && position.start)
      sum = sum + position.start * getExpr(stride);
  return sum;
}

/// LLVM's strength reduction gives up on a deep nest with open strides, and
/// would leave all their products in the innermost loop. So each term of such
/// a sum is added where its own loop starts.
Value LoopScope::buildVariablePart(ImplicitLocOpBuilder b,
                                   const OpenLinear &linear) const {
  if (!invariants->hasSizes()) {
    auto [map, operands] = getMap(getVariablePart(linear));
    return affine::AffineApplyOp::create(b, map, operands);
  }
  // By the last of `dims` that they use. The task follows the outer loops.
  std::map<size_t, AffineExpr> terms{{outerLoops.size(), getExpr(0)}};
  for (auto [loop, stride] : llvm::enumerate(linear.strides)) {
    AffineExpr term = getVariablePart(OpenLinear::variable(loop) * stride);
    size_t last = dims.size() - 1;
    while (last > outerLoops.size() && !term.isFunctionOfDim(last))
      --last;
    AffineExpr &sum = terms.try_emplace(last, getExpr(0)).first->second;
    sum = sum + term;
  }
  LoopScope wider = *this;
  Value total;
  for (auto [dim, sum] : terms) {
    auto [map, operands] =
        wider.getMap(total ? wider.addDim(total) + sum : sum);
    b.setInsertionPointAfterValue(dims[dim]);
    total = affine::AffineApplyOp::create(b, map, operands);
  }
  return total;
}

Value LoopScope::buildRowPart(ImplicitLocOpBuilder b, const OpenLinear &linear,
                              int64_t row) const {
  // The index along the outermost loop is the last to be computed.
  b.setInsertionPointAfterValue(rows.indices[row].front());
  Value sum = invariants->getValue(0);
  for (auto [loop, index] : llvm::zip(rows.loops, rows.indices[row]))
    if (linear[loop] != 0)
      sum = b.createOrFold<arith::AddIOp>(
          b.createOrFold<arith::MulIOp>(index,
                                        invariants->getValue(linear[loop])),
          sum);
  return sum;
}

OpenInterval LoopScope::getRange(const OpenLinear &linear) const {
  OpenInterval range{linear.offset, linear.offset};
  for (auto [stride, position] : llvm::zip(
           linear.strides, llvm::concat<const Position>(loops, outerLoops)))
    if (stride != 0)
      range = range + position.range * stride;
  return range;
}

Truth LoopScope::decide(const OpenBound &bound,
                        const OpenInterval &shift) const {
  if (llvm::is_contained(assumed, &bound))
    return Truth::True;
  return bound.holdsFor(getRange(bound.index) + shift);
}
