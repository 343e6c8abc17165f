//===- Requantize.cpp - Cheap ways from bytes or sums to bytes ------------===//

#include "passes/quantize/Quantization.h"
#include "passes/simplify/Factor.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/Rounding.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// How far back an expression is followed.
static constexpr int kMaxDepth = 6;

/// Whether `value` has the rounding errors of dequantized integers already. One
/// that has not may lie exactly between two steps on purpose.
static bool comesFromIntegers(Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || !isNNOp(op) || isProductOp(op) || depth == kMaxDepth ||
      isConstant(value))
    return false;
  return isa<DequantizeOp>(op) ||
         llvm::any_of(getDataOperands(op), [&](Value operand) {
           return comesFromIntegers(operand, depth + 1);
         });
}

/// `value * factor` for a positive scalar, with the product taken in the scales
/// and constants where it can be.
static Value rescale(GraphBuilder &graph, Value value, Value factor,
                     int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || !value.hasOneUse() || depth == kMaxDepth || isConstant(value) ||
      !isa<DequantizeOp, AddOp, SubOp, MinOp, MaxOp, ReluOp>(op) ||
      !hasPlainLayouts(op))
    return graph.mul(value, factor);
  SmallVector<Value> operands = op->getOperands();
  if (isa<DequantizeOp>(op))
    operands[1] = graph.mul(operands[1], factor);
  else
    for (Value &operand : operands)
      operand = rescale(graph, operand, factor, depth + 1);
  return graph.cloneWith(op, operands);
}

/// Each user converts the bytes for itself, so that no floats are stored.
static LogicalResult dequantizeForEachUse(DequantizeOp op,
                                          PatternRewriter &rewriter) {
  if (!op->getResult(0).hasNUsesOrMore(2) || !holdsBytes(op.getInput()) ||
      isConstant(op))
    return rewriter.notifyMatchFailure(op, "shares no floats");
  OpOperand &use = *op->use_begin();
  Value own = rewriter.clone(*op)->getResult(0);
  rewriter.modifyOpInPlace(use.getOwner(), [&] { use.set(own); });
  rewriter.modifyOpInPlace(op, [] {});
  return success();
}

/// Quantizers leave a batch norm between two tensors of bytes.
static LogicalResult expandNormOfIntegers(BatchNormOp op,
                                          PatternRewriter &rewriter) {
  if (!op.getInput().getDefiningOp<DequantizeOp>() ||
      !llvm::all_of(op->getOperands().drop_front(), isConstant))
    return rewriter.notifyMatchFailure(op,
                                       "is no constant scaling of integers");
  PlainBuilder graph(rewriter, op);
  graph.replace(expandBatchNorm(graph, op));
  return success();
}

/// dequantize(q, s) * c => dequantize(q, s * c)
static LogicalResult foldFactor(MulOp op, PatternRewriter &rewriter) {
  std::optional<Factor> factor = Factor::match(op);
  auto source =
      factor ? factor->getData().getDefiningOp<DequantizeOp>() : nullptr;
  if (!source || !source->hasOneUse() || !hasPlainLayouts(source) ||
      holdsShortFloats(op) || factor->findObstacle() ||
      findReasonToKeepRounding(op))
    return rewriter.notifyMatchFailure(op,
                                       "is no factor that a scale can take");
  GraphBuilder graph(rewriter, op.getLoc());
  Value scale =
      graph.mul(source.getScale(), op->getOperand(1 - factor->dataIndex));
  rewriter.replaceOp(op, graph.cloneWith(source, {source.getInput(), scale,
                                                  source.getZeroPoint()}));
  return success();
}

/// quantize(dequantize(q, s) + b, t)
///   => quantize(dequantize(q, s / t) + b / t, 1)
static LogicalResult foldDivision(QuantizeOp op, PatternRewriter &rewriter) {
  Value scale = op.getScale();
  double step = getScalar(scale).value_or(1);
  if (step == 1 || holdsShortFloats(scale) || !hasPlainLayouts(op) ||
      !comesFromIntegers(op.getInput()))
    return rewriter.notifyMatchFailure(op, "does not requantize by one scale");
  if (step < 0 || !std::isnormal(static_cast<float>(step * step)))
    return rewriter.notifyMatchFailure(op, "has no scale to fold");
  GraphBuilder graph(rewriter, op.getLoc());
  Value steps = rescale(graph, op.getInput(), graph.splat(scale, 1 / step));
  rewriter.replaceOp(op, graph.cloneWith(op, {steps, graph.splat(scale, 1),
                                              op.getZeroPoint()}));
  return success();
}

void relayout::populateRequantizePatterns(RewritePatternSet &patterns) {
  patterns.add(dequantizeForEachUse)
      .add(expandNormOfIntegers)
      .add(foldFactor)
      .add(foldDivision);
}
