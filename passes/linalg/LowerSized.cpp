//===- LowerSized.cpp - Ops whose sizes follow those of other tensors -----===//

#include "passes/linalg/Lowering.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static TensorBuilder::Sizes buildSizes(TensorBuilder &b, Operation *op) {
  TensorBuilder::Sizes sizes;
  for (const Size &size : computeSizes(
           op, withSymbols(ArrayRef(getLogicalShapes(op)).drop_back())))
    sizes.push_back(buildSize(b, op, size));
  return sizes;
}

Value relayout::lower(TensorBuilder &b, DynamicReshapeOp op) {
  TensorBuilder::Sizes sizes = buildResultSizes(b, op);
  if (isEmpty(op) || isEmpty(op.getInputs().front()))
    return b.empty(sizes, op.getType().getElementType());
  return b.reshape(op.getInputs().front(), sizes);
}

/// result[i] = input[min(i, extent - 1)]
Value relayout::lower(TensorBuilder &b, StretchOp op) {
  Value input = op.getInputs().front();
  int dim = getResultLayout(op).outerDim(op.getAxis());
  Value last = getValueOrCreateConstantIndexOp(
      b, b.getLoc(),
      b.compute(b.getAffineSymbolExpr(0) - 1, b.getSize(input, dim)));
  return b.generic(
      {}, b.empty(buildResultSizes(b, op), op.getType().getElementType()),
      [&](TensorBuilder &body, ValueRange) -> Value {
        SmallVector<Value> indices;
        for (int64_t loop : llvm::seq(op.getType().getRank()))
          indices.push_back(linalg::IndexOp::create(body, loop));
        indices[dim] = arith::MinSIOp::create(body, indices[dim], last);
        return tensor::ExtractOp::create(body, input, indices);
      });
}

Value relayout::lower(TensorBuilder &b, DynamicSliceOp op) {
  TensorBuilder::Sizes range = buildSizes(b, op);
  return b.sliceDim(op.getInputs().front(),
                    getResultLayout(op).outerDim(op.getAxis()), range[0],
                    range[1], op.getStep());
}

Value relayout::lower(TensorBuilder &b, DynamicPadOp op) {
  TensorBuilder::Sizes range = buildSizes(b, op);
  Value input = op.getInputs().front();
  Layout layout = getResultLayout(op);
  int dim = layout.outerDim(op.getAxis());
  TensorBuilder::Sizes before(layout.physicalRank(), b.getIndexAttr(0)),
      after = before;
  before[dim] = range[0];
  after[dim] = b.compute(b.getAffineSymbolExpr(0) - b.getAffineSymbolExpr(1) -
                             b.getAffineSymbolExpr(2),
                         {range[1], range[0], b.getSize(input, dim)});
  Value padded = tensor::PadOp::create(
      b, Type(), input, before, after,
      b.scalar(op.getType().getElementType(), op.getValue()));
  return op.getValue() == 0 ? padded : b.zeroUnusedLanes(padded, layout);
}

Value relayout::lower(TensorBuilder &b, IotaOp op) {
  TensorBuilder::Sizes range = buildSizes(b, op);
  Value start = getValueOrCreateConstantIndexOp(b, b.getLoc(), range[0]);
  return b.generic({}, b.empty({range[1]}, b.getI64Type()),
                   [&](TensorBuilder &body, ValueRange) {
                     Value index = linalg::IndexOp::create(body, 0);
                     return buildCast(body,
                                      arith::AddIOp::create(body, index, start),
                                      body.getI64Type());
                   });
}
