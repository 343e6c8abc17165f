//===- UseIntegers.cpp - Products of dequantized values as integer ops ----===//

#include "dialects/nn/IntegerProducts.h"
#include "passes/quantize/Quantization.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/IR/TypeUtilities.h"

namespace relayout {
#define GEN_PASS_DEF_USEINTEGERSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether the scale or the zero point of `op` varies along an axis that
/// `isSummed` accepts.
static bool variesAlong(DequantizeOp op, function_ref<bool(int64_t)> isSummed) {
  return llvm::any_of(op->getOperands().drop_front(), [&](Value parameter) {
    int64_t axis = op.getType().getRank();
    return llvm::any_of(
        llvm::reverse(cast<ShapedType>(parameter.getType()).getShape()),
        [&](int64_t extent) { return isSummed(--axis) && extent != 1; });
  });
}

/// Why a convolution or a matrix product must stay in floats, or null.
static const char *findReasonForFloats(Operation *op) {
  // No sum of this many products of two differences of bytes overflows.
  constexpr int64_t kLongestSum =
      std::numeric_limits<int32_t>::max() / (255 * 255);
  DequantizeOp data = findBytes(op->getOperand(0)),
               weights = findBytes(op->getOperand(1));
  if (!hasPlainLayouts(op))
    return "it has layouts already";
  if (!data)
    return "its data is not quantized";
  if (!weights)
    return "its weights are not quantized";
  if (data.getType().getElementType() != weights.getType().getElementType() ||
      holdsShortFloats(data))
    return "its scales have only 16 bits";
  bool isMatMul = isa<MatMulOp>(op);
  Shape kernel = getShape(weights);
  int64_t outputAxis = isa<ConvTransposeOp>(op);
  if (variesAlong(data, [&](int64_t axis) {
        return !isMatMul || axis == data.getType().getRank() - 1;
      }))
    return "its data has several scales within one sum";
  if (variesAlong(weights, [&](int64_t axis) {
        return isMatMul ? axis == std::ssize(kernel) - 2 : axis != outputAxis;
      }))
    return "its weights have several scales within one sum";
  if (!isStatic(isMatMul ? Shape{kernel.end()[-2]} : kernel) ||
      (isMatMul ? kernel.end()[-2] : product(kernel) / kernel[outputAxis]) >
          kLongestSum)
    return "its sums might not fit in 32 bits";
  return nullptr;
}

/// An inserted zero is no zero point, so the dense convolutions come first.
static LogicalResult decomposeFirst(ConvTransposeOp op,
                                    PatternRewriter &rewriter) {
  if (const char *obstacle = findReasonForFloats(op))
    return rewriter.notifyMatchFailure(op, obstacle);
  return decomposeConvTranspose(op, rewriter);
}

/// op(dequantize(x, s), dequantize(w, t)) => dequantize(op(x, w), s * t)
template <typename Op>
static LogicalResult multiplyBytes(Op op, PatternRewriter &rewriter,
                                   const Decisions &decisions) {
  if (const char *obstacle = findReasonForFloats(op))
    return rewriter.notifyMatchFailure(op, obstacle);
  DequantizeOp data = findBytes(op->getOperand(0)),
               weights = findBytes(op->getOperand(1));
  GraphBuilder graph(rewriter, op.getLoc());
  Bytes x{data.getInput(), foldIfConstant(graph, data.getZeroPoint())},
      w{foldIfConstant(graph, weights.getInput()),
        foldIfConstant(graph, weights.getZeroPoint())};
  Value scale = weights.getScale();
  IntegerProduct sums;
  if constexpr (std::is_same_v<Op, ConvOp>) {
    x.zeroPoint = foldIfConstant(graph, graph.reshape(x.zeroPoint, {}));
    sums = buildIntegerConv(graph, x, w, op.getWindow(), op.getGroups());
    cast<ConvOp>(sums.product).setKindAttr(op.getKindAttr());
    scale = graph.alongChannels(scale, op.getType().getRank());
  } else {
    sums = buildIntegerMatMul(graph, x, w);
  }
  sums.product->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  scale = graph.mul(scale, data.getScale());
  decisions.made(op.getLoc(), "multiplies bytes, and sums in i32");
  rewriter.replaceOp(op, graph.create<DequantizeOp>(
                             sums.result, scale, graph.splat(sums.result, 0)));
  return success();
}

namespace {
struct UseIntegersPass : relayout::impl::UseIntegersPassBase<UseIntegersPass> {
protected:
  void runOnOperation() override {
    Operation *root = getOperation();
    if (!root->walk([](DequantizeOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      return markAllAnalysesPreserved();
    ProgramOrderScope ordered(root);
    Decisions decisions(getArgument());
    RewritePatternSet patterns(&getContext()), epilogues(&getContext());
    populateMoveQuantizationPatterns(patterns, decisions);
    addPattern(patterns, multiplyBytes<ConvOp>, decisions);
    addPattern(patterns, multiplyBytes<MatMulOp>, decisions);
    patterns.add(decomposeFirst);
    populateRequantizePatterns(epilogues);
    if (failed(applyPatterns(root, std::move(patterns))) ||
        failed(applyPatterns(root, std::move(epilogues))))
      return signalPassFailure();

    root->walk([&](Operation *op) {
      const char *reason = nullptr;
      if (isProductOp(op) &&
          !getElementTypeOrSelf(op->getResult(0)).isInteger())
        reason = findReasonForFloats(op);
      else if (isa<PoolOp, ReduceOp, ResizeOp>(op) &&
               findBytes(op->getOperand(0)))
        reason = "it does not pick among bytes of one scale";
      if (reason)
        decisions.declined(op->getLoc(),
                           Twine("stays in floats, as ") + reason);
    });
  }
};
} // namespace
