//===- WidenFloats.cpp - Ops on 16-bit floats as ops on f32 ---------------===//

#include "passes/linalg/Lowering.h"

#include "passes/support/Costs.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether a product had better convert its weights as it reads them. If it
/// reads each often, it is faster to convert them once for each run.
static bool waitsForWeights(LayoutOpInterface op) {
  Shape rows = getResultShape(op);
  rows.erase(isa<MatMulOp>(op) ? rows.end() - 1 : rows.begin() + kChannelAxis);
  // An open batch runs one sample at a time.
  if (rows[0] == kDynamic)
    rows[0] = 1;
  return (isStatic(rows) && product(rows) <= kFewRows) ||
         getOperandLayout(op, 1).hasDoubleBlocks();
}

namespace {
/// Has an op on floats of 16 bits compute in f32, and round its result once.
struct WidenFloats : RewritePattern {
  explicit WidenFloats(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context) {}

  LogicalResult matchAndRewrite(Operation *root,
                                PatternRewriter &rewriter) const override {
    auto op = dyn_cast<LayoutOpInterface>(root);
    auto isNarrow = [&](OpOperand &use) {
      return holdsShortFloats(use.get()) &&
             !(isProductOp(op) && use.getOperandNumber() == 1 &&
               waitsForWeights(op));
    };
    if (!isNNOp(root) || onlyMovesElements(op) ||
        llvm::none_of(op->getOpOperands(), isNarrow))
      return rewriter.notifyMatchFailure(root, "computes on no 16-bit floats");
    auto convert = [&](Value value, Type to, const Layout &layout) -> Value {
      return CastOp::create(
          rewriter, op.getLoc(), cast<ShapedType>(value.getType()).clone(to),
          value, to, makeLayoutsAttr(getContext(), {layout, layout}));
    };
    Type wide = rewriter.getF32Type();
    Layouts layouts = op.getLayouts();
    SmallVector<Value> operands;
    for (auto [use, layout] : llvm::zip(op->getOpOperands(), layouts))
      operands.push_back(isNarrow(use) ? convert(use.get(), wide, layout)
                                       : use.get());
    auto type = cast<ShapedType>(op->getResult(0).getType());
    bool rounds = holdsShortFloats(op->getResult(0));
    Value result =
        clone(rewriter, op, Type(rounds ? type.clone(wide) : type), operands)
            ->getResult(0);
    rewriter.replaceOp(
        op, rounds ? convert(result, type.getElementType(), layouts.back())
                   : result);
    return success();
  }
};
} // namespace

void relayout::populateWidenFloatsPatterns(RewritePatternSet &patterns) {
  patterns.add<WidenFloats>(patterns.getContext());
}
