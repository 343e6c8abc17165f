//===- MoveQuantization.cpp - Keeping values in 8 bits --------------------===//

#include "dialects/nn/IntegerProducts.h"
#include "passes/quantize/Quantization.h"
#include "passes/support/Evaluator.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

DequantizeOp relayout::findBytes(Value value) {
  auto op = value.getDefiningOp<DequantizeOp>();
  return op && holdsBytes(op.getInput()) && hasPlainLayouts(op) &&
                 getShape(op.getInput()) == getShape(op)
             ? op
             : nullptr;
}

std::optional<double> relayout::getScalar(Value value) {
  if (!getShape(value).empty() || !isConstant(value))
    return std::nullopt;
  FailureOr<Tensor> tensor = evaluate(value);
  return failed(tensor) ? std::nullopt : std::optional(tensor->get(0));
}

namespace {
/// One scale and one zero point for a whole tensor, under which bytes keep
/// their order and come back unchanged.
struct Steps {
  static std::optional<Steps> of(Operation *op) {
    if (!op || !hasPlainLayouts(op) || holdsShortFloats(op->getOperand(1)))
      return std::nullopt;
    std::optional<double> scale = getScalar(op->getOperand(1)),
                          zero = getScalar(op->getOperand(2));
    if (!scale || !zero || *scale < 0 ||
        !std::isnormal(static_cast<float>(*scale * *scale)))
      return std::nullopt;
    return Steps{*scale, *zero, getElementTypeOrSelf(op->getOperand(2))};
  }
  bool operator==(const Steps &) const = default;

  double scale, zeroPoint;
  Type type;
};
} // namespace

/// Signed bytes that are only dequantized again become unsigned, as products
/// take them.
static LogicalResult makeUnsigned(QuantizeOp op, PatternRewriter &rewriter) {
  if (!op.getType().getElementType().isSignedInteger() ||
      !hasPlainLayouts(op) || isConstant(op) || op->use_empty() ||
      !llvm::all_of(op->getUses(), [](OpOperand &use) {
        return isa<DequantizeOp>(use.getOwner()) && use.getOperandNumber() == 0;
      }))
    return rewriter.notifyMatchFailure(op, "gives no signed bytes of its own");
  auto convert = [&](Operation *old, Value input) {
    rewriter.setInsertionPoint(old);
    GraphBuilder graph(rewriter, old->getLoc());
    Value zeroPoint =
        flipSign(graph, foldIfConstant(graph, old->getOperand(2)));
    return graph.cloneWith(old, {input, old->getOperand(1), zeroPoint});
  };
  Value bytes = convert(op, op.getInput());
  for (Operation *user : llvm::to_vector(op->getUsers()))
    rewriter.replaceOp(user, convert(user, bytes));
  return success();
}

/// quantize(dequantize(q)) => q
static LogicalResult cancel(QuantizeOp op, PatternRewriter &rewriter) {
  DequantizeOp source = findBytes(op.getInput());
  std::optional<Steps> steps = Steps::of(source);
  if (!steps || steps != Steps::of(op))
    return rewriter.notifyMatchFailure(op, "undoes no dequantize");
  rewriter.replaceOp(op, source.getInput());
  return success();
}

static bool onlyPicks(Operation *op) {
  if (auto pool = dyn_cast<PoolOp>(op))
    return !pool.getDilations() && (pool.getKind() == ReduceKind::Max ||
                                    pool.getKind() == ReduceKind::Min);
  if (auto resize = dyn_cast<ResizeOp>(op))
    return resize.getFilter() < Filter::Linear && !resize.getAntialias();
  if (auto pad = dyn_cast<PadOp>(op))
    return pad.getValue() == 0;
  return isa<ConcatOp, DynamicReshapeOp, DynamicSliceOp, GatherOp, ReshapeOp,
             ShuffleOp, SliceOp, TransposeOp>(op);
}

/// op(dequantize(q)) => dequantize(op(q))
static LogicalResult sinkDequantize(LayoutOpInterface op,
                                    PatternRewriter &rewriter,
                                    const Decisions &decisions) {
  if (!onlyPicks(op) || !hasPlainLayouts(op))
    return rewriter.notifyMatchFailure(op, "does more than pick elements");
  DequantizeOp source = findBytes(op->getOperand(0));
  std::optional<Steps> steps = Steps::of(source);
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : MutableArrayRef(operands).take_front(
           isa<ConcatOp>(op) ? operands.size() : 1)) {
    if (!steps || Steps::of(findBytes(operand)) != steps)
      return rewriter.notifyMatchFailure(op, "reads no bytes of one scale");
    operand = findBytes(operand).getInput();
  }
  GraphBuilder graph(rewriter, op.getLoc());
  auto pad = dyn_cast<PadOp>(*op);
  Value bytes =
      pad ? graph.create<PadOp>(operands[0], pad.getPads(), steps->zeroPoint)
          : graph.cloneWith(op, operands);
  bytes.getDefiningOp()->setDiscardableAttrs(
      op->getDiscardableAttrDictionary());
  if (isa<ConcatOp, PoolOp, ResizeOp>(op))
    decisions.made(op.getLoc(),
                   op->getName().getStringRef() + " works on bytes");
  rewriter.replaceOp(op, graph.cloneWith(source, {bytes, source.getScale(),
                                                  source.getZeroPoint()}));
  return success();
}

/// Keeps one element of `full` along each axis on which it does not change.
static Value shrink(GraphBuilder &graph, Value full) {
  FailureOr<Tensor> tensor = evaluate(full);
  if (failed(tensor))
    return full;
  Shape shape = tensor->shape(), strides = rowMajorStrides(shape);
  for (auto [axis, extent, stride] : llvm::enumerate(shape, strides)) {
    // Each run along the axis must equal itself, shifted by one step.
    int64_t step = stride * byteWidth(tensor->type()), run = extent * step;
    bool isUniform = true;
    for (int64_t start = 0; isUniform && start < tensor->byteSize();
         start += run)
      isUniform =
          std::equal(tensor->data() + start + step,
                     tensor->data() + start + run, tensor->data() + start);
    if (isUniform)
      full = graph.slice(full, static_cast<int64_t>(axis), 0, 1);
  }
  return foldIfConstant(graph, full);
}

/// As `sinkDequantize`, for weights with a scale for each channel, which moves
/// along with them.
static LogicalResult sinkDequantizeOfWeights(LayoutOpInterface op,
                                             PatternRewriter &rewriter) {
  DequantizeOp source = isa<GatherOp, ReshapeOp, SliceOp, TransposeOp>(op)
                            ? findBytes(op->getOperand(0))
                            : nullptr;
  if (!source || Steps::of(source) || !hasPlainLayouts(op) ||
      !isConstant(op->getResult(0)))
    return rewriter.notifyMatchFailure(op,
                                       "moves no weights with several scales");
  GraphBuilder graph(rewriter, op.getLoc());
  auto move = [&](Value value) {
    SmallVector<Value> operands = op->getOperands();
    operands[0] = value;
    return graph.cloneWith(op, operands);
  };
  SmallVector<Value> moved{move(source.getInput())};
  for (Value parameter : source->getOperands().drop_front())
    moved.push_back(shrink(
        graph, move(graph.create<BroadcastOp>(parameter, getShape(source)))));
  rewriter.replaceOp(op, graph.cloneWith(source, moved));
  return success();
}

/// quantize(concat(a, b)) => concat(quantize(a), quantize(b))
static LogicalResult hoistQuantize(QuantizeOp op, PatternRewriter &rewriter,
                                   const Decisions &decisions) {
  auto concat = op.getInput().getDefiningOp<ConcatOp>();
  if (!concat || !concat->hasOneUse() || !hasPlainLayouts(concat) ||
      !Steps::of(op))
    return rewriter.notifyMatchFailure(op, "is not the only user of a concat");
  GraphBuilder graph(rewriter, concat.getLoc());
  auto parts = llvm::map_to_vector(concat.getInputs(), [&](Value part) {
    return graph.cloneWith(op, {part, op.getScale(), op.getZeroPoint()});
  });
  decisions.made(concat.getLoc(), "nn.concat works on bytes");
  rewriter.replaceOp(op, graph.cloneWith(concat, parts));
  return success();
}

void relayout::populateMoveQuantizationPatterns(RewritePatternSet &patterns,
                                                const Decisions &decisions) {
  patterns.add(makeUnsigned).add(cancel);
  addPattern(patterns, sinkDequantizeOfWeights);
  addPattern(patterns, sinkDequantize, decisions);
  addPattern(patterns, hoistQuantize, decisions);
}
