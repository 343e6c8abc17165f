//===- SizeProver.cpp - Proving dynamic sizes equal -----------------------===//

#include "passes/raise/SizeProver.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;

/// Stands for the dimension in the key of an integer.
static constexpr int64_t kItself = -1;

AffineExpr SizeProver::remember(Value value, int64_t dim, AffineExpr derived) {
  if (!derived || !derived.isPureAffine())
    derived = getAffineSymbolExpr(symbols++, context);
  return known[{value, dim}] = derived;
}

AffineExpr SizeProver::get(OpFoldResult size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return getAffineConstantExpr(*number, context);
  auto value = cast<Value>(size);
  AffineExpr found = known.lookup({value, kItself});
  return found ? found : remember(value, kItself, derive(value));
}

AffineExpr SizeProver::get(Value tensor, int64_t dim) {
  auto type = cast<ShapedType>(tensor.getType());
  if (type.hasRank() && type.isStaticDim(dim))
    return getAffineConstantExpr(type.getDimSize(dim), context);
  AffineExpr found = known.lookup({tensor, dim});
  return found ? found : remember(tensor, dim, derive(tensor, dim));
}

AffineExpr SizeProver::derive(Value size) {
  Operation *op = size.getDefiningOp();
  if (!op)
    return nullptr;
  auto operand = [&](unsigned index) { return get(op->getOperand(index)); };
  return TypeSwitch<Operation *, AffineExpr>(op)
      .Case([&](tensor::DimOp dim) {
        std::optional<int64_t> index = dim.getConstantIndex();
        auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
        return index && type && *index >= 0 && *index < type.getRank()
                   ? get(dim.getSource(), *index)
                   : nullptr;
      })
      .Case([&](affine::AffineApplyOp apply) {
        auto all =
            llvm::map_to_vector(llvm::seq(op->getNumOperands()), operand);
        AffineMap map = apply.getMap();
        return map.getResult(0).replaceDimsAndSymbols(
            ArrayRef(all).take_front(map.getNumDims()),
            ArrayRef(all).drop_front(map.getNumDims()));
      })
      .Case([&](arith::IndexCastOp) { return operand(0); })
      .Case([&](arith::AddIOp) { return operand(0) + operand(1); })
      .Case([&](arith::SubIOp) { return operand(0) - operand(1); })
      .Case([&](arith::MulIOp) { return operand(0) * operand(1); })
      // These differ only for negative numbers, which no size is.
      .Case<arith::FloorDivSIOp, arith::DivSIOp, arith::DivUIOp>([&](auto) {
        return getConstantIntValue(op->getOperand(1)) > 0
                   ? operand(0).floorDiv(operand(1))
                   : nullptr;
      })
      .Default(AffineExpr());
}

AffineExpr SizeProver::derive(Value tensor, int64_t dim) {
  Operation *op = tensor.getDefiningOp();
  if (!op)
    return nullptr;
  return TypeSwitch<Operation *, AffineExpr>(op)
      .Case([&](tensor::EmptyOp empty) {
        return get(empty.getMixedSizes()[dim]);
      })
      .Case([&](tensor::SplatOp splat) {
        return get(
            splat.getDynamicSizes()[splat.getType().getDynamicDimIndex(dim)]);
      })
      .Case([&](tensor::CastOp cast) { return get(cast.getSource(), dim); })
      .Case([&](tensor::PadOp pad) {
        return get(pad.getSource(), dim) + get(pad.getMixedLowPad()[dim]) +
               get(pad.getMixedHighPad()[dim]);
      })
      .Case([&](tensor::ExpandShapeOp expand) {
        return get(expand.getMixedOutputShape()[dim]);
      })
      .Case([&](tensor::CollapseShapeOp collapse) {
        AffineExpr size = getAffineConstantExpr(1, context);
        ReassociationIndices parts = collapse.getReassociationIndices()[dim];
        for (int64_t part : parts)
          size = size * get(collapse.getSrc(), part);
        return size;
      })
      .Case([&](tensor::ConcatOp concat) {
        AffineExpr size = get(concat.getOperand(0), dim);
        if (std::cmp_equal(dim, concat.getDim()))
          for (Value part : concat.getInputs().drop_front())
            size = size + get(part, dim);
        return size;
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        return slice.getDroppedDims().none() ? get(slice.getMixedSizes()[dim])
                                             : nullptr;
      })
      .Case([&](DestinationStyleOpInterface styled) {
        return get(styled.getTiedOpOperand(cast<OpResult>(tensor))->get(), dim);
      })
      .Default(AffineExpr());
}

/// Takes whole multiples out of each division, which MLIR does not: then
/// `(s - 1) floordiv 2` is `(s + 1) floordiv 2 - 1`, as its equals are.
static AffineExpr normalize(AffineExpr expr, unsigned symbols) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr;
  AffineExpr lhs = normalize(binary.getLHS(), symbols);
  AffineExpr rhs = normalize(binary.getRHS(), symbols);
  auto divisor = dyn_cast<AffineConstantExpr>(rhs);
  if (expr.getKind() != AffineExprKind::FloorDiv || !divisor)
    return getAffineBinaryOpExpr(expr.getKind(), lhs, rhs);
  lhs = simplifyAffineExpr(lhs, 0, symbols);
  auto sum = dyn_cast<AffineBinaryOpExpr>(lhs);
  auto offset = sum && sum.getKind() == AffineExprKind::Add
                    ? dyn_cast<AffineConstantExpr>(sum.getRHS())
                    : nullptr;
  int64_t whole =
      offset ? llvm::divideFloorSigned(offset.getValue(), divisor.getValue())
             : 0;
  return (lhs - whole * divisor.getValue()).floorDiv(rhs) + whole;
}

bool SizeProver::areEqual(AffineExpr a, AffineExpr b) const {
  return a == b ||
         simplifyAffineExpr(normalize(a - b, symbols), 0, symbols) == 0;
}

void SizeProver::transfer(Value from, Value to) {
  auto type = cast<ShapedType>(from.getType());
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      known.try_emplace({to, dim}, get(from, dim));
}

void SizeProver::forget(Operation *op) {
  for (Value result : op->getResults()) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    for (int64_t dim = kItself; dim < (type ? type.getRank() : 0); ++dim)
      known.erase({result, dim});
  }
}
