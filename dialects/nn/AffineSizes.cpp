//===- AffineSizes.cpp - Sizes as affine expressions ----------------------===//

#include "dialects/nn/AffineSizes.h"

using namespace mlir;
using namespace relayout;

AffineExpr relayout::toAffine(const Size &size, MLIRContext *context) {
  assert(size.isAffine() && "an affine expression has no other calls");
  return size.fold(
      [&](unsigned symbol) { return getAffineSymbolExpr(symbol, context); },
      [&](int64_t value) { return getAffineConstantExpr(value, context); },
      [](SizeFunction, AffineExpr a, AffineExpr b) { return a.floorDiv(b); });
}

std::optional<Size> relayout::toSize(AffineExpr expr, ArrayRef<Size> symbols,
                                     ArrayRef<Size> dims) {
  auto pick = [](ArrayRef<Size> list, unsigned position) {
    return position < list.size() ? std::optional(list[position])
                                  : std::nullopt;
  };
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return pick(symbols, symbol.getPosition());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return pick(dims, dim.getPosition());
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<Size> lhs = toSize(binary.getLHS(), symbols, dims);
  std::optional<Size> rhs = toSize(binary.getRHS(), symbols, dims);
  if (!lhs || !rhs)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (!lhs->isModest() || !rhs->isModest())
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Mul)
    return *lhs * *rhs;
  if (getMagnitude(*rhs) < 1 && !rhs->calls(SizeFunction::Minimum))
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::CeilDiv)
    return divCeil(*lhs, *rhs);
  Size quotient = divFloor(*lhs, *rhs);
  return expr.getKind() == AffineExprKind::Mod ? *lhs - quotient * *rhs
                                               : quotient;
}

std::optional<Sizes> relayout::applyMap(AffineMap map,
                                        ArrayRef<Size> operands) {
  if (operands.size() != map.getNumInputs())
    return std::nullopt;
  Sizes sizes;
  for (AffineExpr expr : map.getResults()) {
    std::optional<Size> size =
        toSize(expr, operands.drop_front(map.getNumDims()), operands);
    if (!size)
      return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

Sizes relayout::getSymbols(unsigned count) {
  Sizes symbols;
  for (unsigned number = 0; number < count; ++number)
    symbols.push_back(Size::symbol(number));
  return symbols;
}
