//===- ShapeInterfaces.cpp - What upstream's passes ask about shapes ------===//

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/SizeRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

LogicalResult nn::reifyResultShape(Operation *op, OpBuilder &builder,
                                   ReifiedRankedShapedTypeDims &shapes) {
  // Upstream follows sizes back until they end, which in a cycle they never do.
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        Operation *producer = operand.getDefiningOp();
        return producer && producer->getBlock() == op->getBlock() &&
               !producer->isBeforeInBlock(op);
      }))
    return failure();

  // Each dynamic dimension of an operand is a symbol.
  SmallVector<std::pair<Value, int64_t>> symbols;
  SmallVector<Sizes> operands;
  for (Value operand : op->getOperands()) {
    for (auto [dim, size] :
         llvm::enumerate(operands.emplace_back(toSizes(getShape(operand))))) {
      if (size != kDynamic)
        continue;
      size = Size::symbol(symbols.size());
      symbols.emplace_back(operand, dim);
    }
  }

  Location loc = op->getLoc();
  auto build = [&](const Size &size) {
    SmallVector<OpFoldResult> extents(symbols.size(), builder.getIndexAttr(1));
    for (auto [number, symbol] : llvm::enumerate(symbols))
      if (size.dependsOn(number))
        extents[number] =
            tensor::getMixedSize(builder, loc, symbol.first, symbol.second);
    auto map =
        AffineMap::get(0, symbols.size(), toAffine(size, op->getContext()));
    return getValueOrCreateConstantIndexOp(
        builder, loc,
        affine::makeComposedFoldedAffineApply(builder, loc, map, extents));
  };
  SmallVector<Requirement> unused;
  SmallVector<OpFoldResult> &shape = shapes.emplace_back();
  for (auto [extent, size] : llvm::zip_equal(getShape(op->getResult(0)),
                                             inferSizes(op, operands, unused)))
    shape.push_back(extent == kDynamic ? OpFoldResult(build(size))
                                       : builder.getIndexAttr(extent));
  return success();
}

/// A copy of `op`, in no block, that reads `operands`. Null if it would not
/// verify, or would give another shape.
static OwningOpRef<Operation *> refine(LayoutOpInterface op,
                                       ValueRange operands) {
  SmallVector<Type, 1> types;
  if (failed(cast<InferTypeOpInterface>(*op).inferReturnTypes(
          op->getContext(), std::nullopt, operands, op->getRawDictionaryAttrs(),
          op->getPropertiesStorage(), op->getRegions(), types)) ||
      failed(verifyCompatibleShape(types[0], op->getResult(0).getType())))
    return nullptr;
  OwningOpRef<Operation *> copy = op->clone();
  copy->setOperands(operands);
  copy->getResult(0).setType(types[0]);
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
