//===- ShapeInterfaces.cpp - What upstream's passes ask about shapes ------===//

#include "dialects/nn/OpSupport.h"
#include "dialects/nn/SizeValues.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

OpFoldResult nn::buildSize(OpBuilder &builder, Operation *op,
                           const Size &size) {
  SmallVector<OpFoldResult> symbols;
  for (auto [operand, layout, shape] :
       llvm::zip(op->getOperands(), cast<LayoutOpInterface>(op).getLayouts(),
                 getLogicalShapes(op)))
    for (int axis = 0; axis < layout.rank(); ++axis)
      if (shape[axis] == kDynamic)
        symbols.push_back(size.dependsOn(symbols.size())
                              ? tensor::getMixedSize(builder, op->getLoc(),
                                                     operand,
                                                     layout.outerDim(axis))
                              : builder.getIndexAttr(1));
  ImplicitLocOpBuilder b(op->getLoc(), builder);
  AffineMap map = buildCalls(b, size, symbols);
  return affine::makeComposedFoldedAffineApply(b, b.getLoc(), map, symbols);
}

SmallVector<OpFoldResult> nn::buildResultSizes(OpBuilder &builder,
                                               Operation *op) {
  Shape physical = getShape(op->getResult(0));
  SmallVector<OpFoldResult> extents =
      getAsIndexOpFoldResult(op->getContext(), physical);
  if (isStatic(physical))
    return extents;
  std::vector<Shape> shapes = getLogicalShapes(op);
  shapes.pop_back();
  std::vector<Sizes> symbols = withSymbols(shapes);
  SizeQuery query(shapes, symbols);
  // The verifier has put the same query.
  Sizes sizes = *askRule(op, query);
  Layout layout = getResultLayout(op);
  for (auto [extent, own, dim] : llvm::zip(extents, physical, layout.dims()))
    if (own == kDynamic)
      extent = getValueOrCreateConstantIndexOp(
          builder, op->getLoc(), buildSize(builder, op, sizes[dim.axis]));
  return extents;
}

LogicalResult nn::reifyResultShape(Operation *op, OpBuilder &builder,
                                   ReifiedRankedShapedTypeDims &shapes) {
  // Upstream follows sizes back until they end, which in a cycle they never do.
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        Operation *producer = operand.getDefiningOp();
        return producer && producer->getBlock() == op->getBlock() &&
               !producer->isBeforeInBlock(op);
      }))
    return failure();
  shapes.push_back(buildResultSizes(builder, op));
  return success();
}

/// A copy of `op`, in no block, that reads `operands`. Null if it would not
/// verify, or would give another shape.
static OwningOpRef<Operation *> refine(LayoutOpInterface op,
                                       ValueRange operands) {
  Type type = inferType(op, operands, std::nullopt);
  if (!type || llvm::any_of(operands, isEmpty) ||
      llvm::is_contained(cast<ShapedType>(type).getShape(), 0) ||
      failed(verifyCompatibleShape(type, op->getResult(0).getType())))
    return nullptr;
  OwningOpRef<Operation *> copy = op->clone();
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  if (!hasPlainLayouts(op) &&
      !cast<LayoutOpInterface>(*copy).supportsLayouts(op.getLayouts()))
    return nullptr;
  return copy;
}

namespace {
/// Lets an op see the sizes that a cast hides from it:
///
///   relu(cast(x : 4xf32 to ?xf32))  =>  cast(relu(x) : 4xf32 to ?xf32)
struct AbsorbCasts : OpInterfaceRewritePattern<LayoutOpInterface> {
  using Base::Base;

  LogicalResult matchAndRewrite(LayoutOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!isNNOp(op) || !tensor::hasFoldableTensorCastOperand(op))
      return rewriter.notifyMatchFailure(op, "has no hidden sizes");
    SetVector<Operation *> casts;
    SmallVector<Value> operands = op->getOperands();
    for (auto [operand, layout] : llvm::zip(operands, op.getLayouts())) {
      auto cast = operand.getDefiningOp<tensor::CastOp>();
      if (!tensor::canFoldIntoConsumerOp(cast) ||
          cast.getSource().getDefiningOp() == op ||
          getProducedLayout(cast.getSource()).value_or(layout) != layout)
        continue;
      casts.insert(cast);
      operand = cast.getSource();
    }
    if (casts.empty())
      return rewriter.notifyMatchFailure(op, "reads a cast in another layout");
    OwningOpRef<Operation *> refined = refine(op, operands);
    if (!refined)
      return rewriter.notifyMatchFailure(op,
                                         "does not fit its operands' sizes");

    Value result = rewriter.insert(refined.release())->getResult(0);
    if (Type type = op->getResult(0).getType(); type != result.getType())
      result = tensor::CastOp::create(rewriter, op.getLoc(), type, result);
    rewriter.replaceOp(op, result);
    for (Operation *cast : casts)
      if (cast->use_empty())
        rewriter.eraseOp(cast);
    return success();
  }
};
} // namespace

void NNDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  patterns.add<AbsorbCasts>(getContext());
}
