//===- Signs.cpp - Signed bytes as signless ones --------------------------===//

#include "passes/support/Signs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

static bool hasSign(Value value) {
  return getElementTypeOrSelf(value).isSignedInteger(8);
}

static Type getSignless(Type type) {
  Type byte = IntegerType::get(type.getContext(), 8);
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(byte) : byte;
}

static TypedAttr getSignless(TypedAttr attr) {
  Type type = getSignless(attr.getType());
  if (auto scalar = dyn_cast<IntegerAttr>(attr))
    return IntegerAttr::get(type, scalar.getValue());
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(attr))
    return DenseResourceElementsAttr::get(cast<ShapedType>(type),
                                          blob.getRawHandle());
  if (auto dense = dyn_cast<DenseElementsAttr>(attr))
    return dense.bitcast(getElementTypeOrSelf(type));
  if (auto sparse = dyn_cast<SparseElementsAttr>(attr))
    return SparseElementsAttr::get(
        cast<ShapedType>(type), sparse.getIndices(),
        sparse.getValues().bitcast(getElementTypeOrSelf(type)));
  return attr;
}

void relayout::dropSigns(Operation *root) {
  auto retype = [](ValueRange values) {
    for (Value value : values)
      if (hasSign(value))
        value.setType(getSignless(value.getType()));
  };
  root->walk([&](Block *block) { retype(block->getArguments()); });
  root->walk([&](Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && hasSign(constant))
      constant.setValueAttr(getSignless(constant.getValue()));
    retype(op->getResults());
  });
}

Value relayout::withoutSign(OpBuilder &builder, Value tensor) {
  if (!hasSign(tensor))
    return tensor;
  Type type = getSignless(tensor.getType());
  if (auto bits = tensor.getDefiningOp<tensor::BitcastOp>();
      bits && bits.getSource().getType() == type)
    return bits.getSource();
  if (auto constant = tensor.getDefiningOp<arith::ConstantOp>())
    if (TypedAttr bits = getSignless(constant.getValue());
        bits.getType() == type)
      return arith::ConstantOp::create(builder, tensor.getLoc(), bits);
  return tensor::BitcastOp::create(builder, tensor.getLoc(), type, tensor);
}
