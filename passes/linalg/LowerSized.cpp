//===- LowerSized.cpp - Ops whose sizes follow those of other tensors -----===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/AffineSizes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static TensorBuilder::Sizes buildSizes(TensorBuilder &b, Operation *op) {
  // Each dynamic extent of an operand is a symbol.
  TensorBuilder::Sizes values;
  std::vector<Sizes> operands;
  for (auto [operand, layout, shape] :
       llvm::zip(op->getOperands(), cast<LayoutOpInterface>(op).getLayouts(),
                 getLogicalShapes(op))) {
    for (auto [axis, size] :
         llvm::enumerate(operands.emplace_back(toSizes(shape)))) {
      if (size != kDynamic)
        continue;
      size = Size::symbol(values.size());
      values.push_back(
          b.getSize(operand, layout.outerDim(static_cast<int>(axis))));
    }
  }
  TensorBuilder::Sizes sizes;
  for (const Size &size : computeSizes(op, operands))
    sizes.push_back(b.compute(toAffine(size, b.getContext()), values));
  return sizes;
}

Value relayout::lower(TensorBuilder &b, DynamicReshapeOp op) {
  TensorBuilder::Sizes sizes = buildSizes(b, op);
  Value input = op.getInputs().front();
  if (isStatic(getShape(input)) == op.getType().hasStaticShape())
    return b.reshape(input, b.getSizes(op.getType(), [&](int64_t dim) {
      return sizes[dim];
    }));
  return tensor::ReshapeOp::create(
      b, op.getType(), input,
      tensor::FromElementsOp::create(
          b, RankedTensorType::get(std::ssize(sizes), b.getIndexType()),
          getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes)));
}

Value relayout::lower(TensorBuilder &b, DynamicBroadcastOp op) {
  TensorBuilder::Sizes wanted = buildSizes(b, op);
  Value input = op.getInputs().front();
  Shape shape = getShape(input);
  int64_t rank = op.getType().getRank(), added = rank - std::ssize(shape);
  TensorBuilder::Indexed source{input, {}};
  for (auto [dim, extent] : llvm::enumerate(shape))
    source.indices.push_back(extent == 1 ? b.getAffineConstantExpr(0)
                                         : b.getAffineDimExpr(added + dim));
  TensorBuilder::Sizes sizes = b.getSizes(op.getType(), [&](int64_t dim) {
    return dim >= added && shape[dim - added] == kDynamic
               ? b.getSize(input, dim - added)
               : wanted.end()[dim - rank];
  });
  return b.generic(
      source, b.empty(sizes, op.getType().getElementType()),
      [](TensorBuilder &, ValueRange elements) { return elements[0]; });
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
