//===- SinkMoves.cpp - Cancelling the transposes and reshapes of raising --===//
//
// nn's windows have channels first, so one that had them last is raised between
// two transposes. Moving the second on brings it to the next window's first:
//
//   conv(T'(relu(T(conv(x)))))  =>  conv(T'(T(relu(conv(x)))))
//                               =>  conv(relu(conv(x)))
//
// Scales, pads and parallel branches are then next to their convolutions. The
// reshapes that split channels into groups cancel in the same way.
//
//===----------------------------------------------------------------------===//

#include "passes/raise/Packing.h"
#include "passes/raise/Raising.h"
#include "passes/support/Evaluator.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static TransposeOp getTranspose(Value value) {
  auto transpose = value.getDefiningOp<TransposeOp>();
  return transpose && hasPlainLayouts(transpose) ? transpose : nullptr;
}

/// The pads of a tensor, for that tensor transposed by `order`.
static Shape permutePads(ArrayRef<int64_t> pads, const Shape &order) {
  Shape permuted;
  for (size_t side : {size_t{0}, order.size()})
    for (int64_t axis : order)
      permuted.push_back(pads[side + axis]);
  return permuted;
}

/// Builds `op` on `operands`, whose axis `order[i]` is the op's own axis `i`.
static Value rebuild(PatternRewriter &rewriter, Operation *op,
                     ArrayRef<Value> operands, const Shape &order) {
  Operation *copy = op->clone();
  TypeSwitch<Operation *>(copy)
      .Case<SliceOp, ConcatOp, GatherOp, ResizeOp, SoftmaxOp, ArgMaxOp>(
          [&](auto along) { along.setAxis(order[along.getAxis()]); })
      .Case([&](PadOp pad) {
        pad.setPads(permutePads(pad.getPads(), invert(order)));
      })
      .Case([&](ReduceOp reduce) {
        auto axes = llvm::map_to_vector(
            reduce.getAxes(), [&](int64_t axis) { return order[axis]; });
        llvm::sort(axes);
        reduce.setAxes(axes);
      });
  Value result = GraphBuilder(rewriter, op->getLoc()).cloneWith(copy, operands);
  inheritAttributes(op, result.getDefiningOp());
  copy->destroy();
  return result;
}

namespace {
struct SinkTranspose : RewritePattern {
  explicit SinkTranspose(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/0, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    bool isElementwise =
        op->hasTrait<nn::Elementwise>() && !isa<BroadcastOp>(op);
    if ((!isElementwise && !isa<SliceOp, ConcatOp, GatherOp, ResizeOp,
                                SoftmaxOp, ArgMaxOp, PadOp, ReduceOp>(op)) ||
        !hasPlainLayouts(op))
      return rewriter.notifyMatchFailure(op, "depends on the order of axes");
    if (isa<PadOp>(op) &&
        llvm::all_of(op->getUsers(), llvm::IsaPred<ConvOp, PoolOp>))
      return rewriter.notifyMatchFailure(op, "is next to its window");
    Shape shape = getShape(op->getResult(0));
    OperandRange data = op->getOperands().take_front(
        isa<GatherOp>(op) ? 1 : op->getNumOperands());
    auto isWhole = [&](Value operand) {
      return (!isElementwise || getShape(operand) == shape) &&
             !isConstant(operand);
    };
    // Constants and broadcast operands are cheap to transpose the other way.
    TransposeOp first;
    for (Value operand : llvm::make_filter_range(data, isWhole)) {
      TransposeOp own = getTranspose(operand);
      if (!own || (first && own.getPermutation() != first.getPermutation()))
        return rewriter.notifyMatchFailure(op,
                                           "has an operand in its own order");
      first = own;
    }
    if (!first || llvm::any_of(data, [&](Value operand) {
          return getShape(operand).size() < shape.size() &&
                 !isStatic(getShape(operand));
        }))
      return rewriter.notifyMatchFailure(op, "has no transpose to pass");

    GraphBuilder graph(rewriter, op->getLoc());
    Shape order = first.getPermutation();
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : MutableArrayRef(operands).take_front(data.size())) {
      if (TransposeOp own = getTranspose(operand);
          own && own.getPermutation() == first.getPermutation())
        operand = own.getInput();
      else if (!getShape(operand).empty())
        operand = graph.transpose(graph.alignRank(operand, shape.size()),
                                  invert(order));
    }
    rewriter.replaceOp(
        op, graph.transpose(rebuild(rewriter, op, operands, order), order));
    return success();
  }
};

struct SinkReshape : OpTraitRewritePattern<nn::Elementwise> {
  explicit SinkReshape(MLIRContext *context)
      : OpTraitRewritePattern(context, /*benefit=*/0) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    ReshapeOp first;
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands) {
      if (getShape(operand).empty())
        continue;
      auto own = operand.getDefiningOp<ReshapeOp>();
      first = first ? first : own;
      if (!own || !hasPlainLayouts(own) || own.getShape() != first.getShape() ||
          getShape(own.getInput()) != getShape(first.getInput()))
        return rewriter.notifyMatchFailure(op,
                                           "has an operand in its own shape");
      operand = own.getInput();
    }
    // A cast stays with the ops that compute in its type.
    if (!first || isa<BroadcastOp, CastOp>(op) || !hasPlainLayouts(op) ||
        llvm::count(getShape(first.getInput()), kDynamic) > 1)
      return rewriter.notifyMatchFailure(op, "has no reshape to pass");
    GraphBuilder graph(rewriter, op->getLoc());
    Value result = graph.cloneWith(op, operands);
    inheritAttributes(op, result.getDefiningOp());
    rewriter.replaceOp(op, graph.cloneWith(first, result));
    return success();
  }
};

/// An elementwise op broadcasts by itself.
struct DropBroadcast : OpTraitRewritePattern<nn::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    for (OpOperand &operand : op->getOpOperands()) {
      auto broadcast = operand.get().getDefiningOp<BroadcastOp>();
      if (!broadcast || !hasPlainLayouts(broadcast) || !hasPlainLayouts(op) ||
          llvm::none_of(op->getOperands(), [&](Value other) {
            return other != broadcast &&
                   getShape(other) == getShape(op->getResult(0));
          }))
        continue;
      rewriter.modifyOpInPlace(op, [&] { operand.set(broadcast.getInput()); });
      return success();
    }
    return rewriter.notifyMatchFailure(op, "needs its broadcasts");
  }
};
} // namespace

/// A transpose that only moves axes of extent 1 joins a reshape next to it.
static LogicalResult joinReshape(TransposeOp op, PatternRewriter &rewriter) {
  Shape shape = getShape(op.getInput());
  auto moved = llvm::filter_to_vector(
      op.getPermutation(), [&](int64_t axis) { return shape[axis] != 1; });
  bool hasNeighbour = op.getInput().getDefiningOp<ReshapeOp>() ||
                      llvm::all_of(op->getUsers(), llvm::IsaPred<ReshapeOp>);
  if (!hasNeighbour || !hasPlainLayouts(op) || !isStatic(shape) ||
      !llvm::is_sorted(moved))
    return rewriter.notifyMatchFailure(op, "does more than reshape again");
  rewriter.replaceOp(
      op,
      GraphBuilder(rewriter, op.getLoc()).reshape(op.getInput(), getShape(op)));
  return success();
}

/// Passes a reshape that splits axes, or merges ones that were neighbours
/// before the transpose. Grouped convolutions are written with those.
static LogicalResult sinkPastReshape(ReshapeOp op, PatternRewriter &rewriter) {
  TransposeOp transpose = getTranspose(op.getInput());
  Shape from = getShape(op.getInput()), to = getShape(op);
  std::optional<SmallVector<ReassociationIndices>> groups =
      getReassociationIndicesForReshape(op.getInput().getType(), op.getType());
  if (!transpose || !hasPlainLayouts(op) || !groups || groups->empty() ||
      isConstant(op) || !isStatic(ArrayRef(from).drop_front()) ||
      !isStatic(ArrayRef(to).drop_front()))
    return rewriter.notifyMatchFailure(op, "regroups no transposed axes");

  // For each axis of the result, its place in the order before the transpose.
  ArrayRef<int64_t> order = transpose.getPermutation();
  SmallVector<int64_t> places;
  for (auto [index, group] : llvm::enumerate(*groups)) {
    if (from.size() < to.size()) {
      places.append(group.size(), order[index]);
      continue;
    }
    for (int64_t axis : group)
      if (order[axis] - order[group[0]] != axis - group[0])
        return rewriter.notifyMatchFailure(op, "merges axes that lay apart");
    places.push_back(order[group[0]]);
  }
  auto inverse = llvm::to_vector(llvm::seq(std::ssize(to)));
  llvm::sort(inverse, [&](int64_t a, int64_t b) {
    return std::pair(places[a], a) < std::pair(places[b], b);
  });
  GraphBuilder graph(rewriter, op.getLoc());
  Value reshaped = graph.reshape(
      transpose.getInput(), ArrayRef(applyPermutation<int64_t>(to, inverse)));
  rewriter.replaceOp(op, graph.transpose(reshaped, invert(inverse)));
  return success();
}

/// Brings a pad next to the window that can absorb it, where the transpose
/// between them has none to cancel with.
template <typename Op>
static LogicalResult sinkPad(Op op, PatternRewriter &rewriter) {
  TransposeOp transpose = getTranspose(op.getInput());
  auto pad = transpose ? transpose.getInput().template getDefiningOp<PadOp>()
                       : nullptr;
  if (!pad || !hasPlainLayouts(op))
    return rewriter.notifyMatchFailure(op, "reads no transposed pad");
  GraphBuilder graph(rewriter, pad.getLoc());
  Shape order = transpose.getPermutation();
  Value source = pad.getInput();
  Value padded =
      graph.create<PadOp>(graph.transpose(source, order),
                          permutePads(pad.getPads(), order), pad.getValue());
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(padded); });
  return success();
}

void relayout::populateSinkMovePatterns(RewritePatternSet &patterns) {
  patterns.add<SinkTranspose, SinkReshape, DropBroadcast>(
      patterns.getContext());
  patterns.add(joinReshape);
  patterns.add(sinkPastReshape).add(sinkPad<ConvOp>).add(sinkPad<PoolOp>);
}
