//===- Simplify.cpp - Folders and canonicalizations -----------------------===//
//
// Ops on constants are left to --nn-fold-constants, which evaluates a whole
// chain at once instead of keeping each step's data in the context.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/GraphBuilder.h"
#include "lib/window/Padding.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// `value`, if it can replace the result of `op`. An operand may have an
/// encoding that the result lacks, and in a graph region be the result itself.
static OpFoldResult foldTo(Operation *op, Value value) {
  Value result = op->getResult(0);
  return value != result && value.getType() == result.getType() ? value
                                                                : nullptr;
}

/// The operand of an op that changes neither its type nor its layout.
static OpFoldResult foldIfUnchanged(Operation *op) {
  return getOperandLayout(op) == getResultLayout(op)
             ? foldTo(op, op->getOperand(0))
             : nullptr;
}

/// The op of the same kind that `op` reads, if that starts their chain. A chain
/// so folds from its start, and a cycle, which has none, stays.
template <typename Op>
static Op getFirstOfChain(Op op) {
  auto earlier = op.getInput().template getDefiningOp<Op>();
  return earlier && !earlier.getInput().template getDefiningOp<Op>() ? earlier
                                                                     : nullptr;
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  // Bytes keep their bits when they gain or lose a sign.
  auto earlier = getInput().getDefiningOp<CastOp>();
  if (earlier && holdsBytes(earlier) && holdsBytes(*this) &&
      earlier.getInput().getType() == getType())
    return foldTo(*this, earlier.getInput());
  return foldIfUnchanged(*this);
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) { return foldIfUnchanged(*this); }

OpFoldResult PadOp::fold(FoldAdaptor) {
  if (llvm::any_of(getPads(), [](int64_t pad) { return pad != 0; }))
    return {};
  return foldTo(*this, getInput());
}

OpFoldResult LayoutTransformOp::fold(FoldAdaptor) {
  LayoutTransformOp earlier = getFirstOfChain(*this);
  if (!earlier)
    return foldIfUnchanged(*this);
  setLayoutsSpecAttr(makeLayoutsAttr(
      getContext(), {getOperandLayout(earlier), getResultLayout(*this)}));
  getInputMutable().assign(earlier.getInput());
  if (OpFoldResult source = foldIfUnchanged(*this))
    return source;
  return getResult();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (isIdentityPermutation(getPermutation()))
    return foldIfUnchanged(*this);
  TransposeOp earlier = getFirstOfChain(*this);
  if (!earlier || !hasPlainLayouts(earlier) || !hasPlainLayouts(*this))
    return {};
  setPermutation(applyPermutation(earlier.getPermutation(), getPermutation()));
  getInputMutable().assign(earlier.getInput());
  if (isIdentityPermutation(getPermutation()))
    if (OpFoldResult source = foldIfUnchanged(*this))
      return source;
  return getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (!getType().hasStaticShape())
    return {};
  ReshapeOp earlier = getFirstOfChain(*this);
  if (!earlier || !hasPlainLayouts(earlier) || !hasPlainLayouts(*this))
    return getOperandShape(*this) == getResultShape(*this)
               ? foldIfUnchanged(*this)
               : nullptr;
  setShape(getType().getShape());
  getInputMutable().assign(earlier.getInput());
  if (OpFoldResult source = foldIfUnchanged(*this))
    return source;
  return getResult();
}

/// Exporters write a shuffle as: split an axis in two, swap them, join them.
LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  auto swap = op.getInput().getDefiningOp<TransposeOp>();
  auto split = swap ? swap.getInput().getDefiningOp<ReshapeOp>() : nullptr;
  if (!split || split.getInput().getType() != op.getType() ||
      !hasPlainLayouts(split) || !hasPlainLayouts(swap) || !hasPlainLayouts(op))
    return rewriter.notifyMatchFailure(op, "does not undo a reshape");
  Shape whole = nn::getShape(op), parts = nn::getShape(split);
  for (size_t axis = 0; axis + 1 < parts.size(); ++axis) {
    auto permutation = llvm::to_vector(llvm::seq<int64_t>(parts.size()));
    std::swap(permutation[axis], permutation[axis + 1]);
    if (swap.getPermutation() != ArrayRef(permutation) ||
        !isStatic({parts[axis], parts[axis + 1]}))
      continue;
    Shape joined = parts;
    joined[axis + 1] *= joined[axis];
    joined.erase(joined.begin() + axis);
    if (joined != whole || llvm::count(whole, kDynamic) > 1)
      break;
    rewriter.replaceOp(
        op, GraphBuilder(rewriter, op.getLoc())
                .create<ShuffleOp>(split.getInput(), axis, parts[axis]));
    return success();
  }
  return rewriter.notifyMatchFailure(op, "does not swap the halves of an axis");
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  if (OpFoldResult input = foldIfUnchanged(*this))
    return input;
  auto concat = getInput().getDefiningOp<ConcatOp>();
  if (!concat || concat.getAxis() != getAxis() || getStep() != 1)
    return {};
  int64_t start = 0;
  for (auto [part, shape] :
       llvm::zip(concat.getInputs(), getLogicalShapes(concat))) {
    if (shape[getAxis()] == kDynamic)
      break;
    if (start == getStart() && shape == getResultShape(*this))
      return foldTo(*this, part);
    start += shape[getAxis()];
  }
  return {};
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getNumOperands() == 1 ? foldTo(*this, getOperand(0)) : nullptr;
}

/// Replaces `count` inputs of `op`, from `first`, by the result of `whole`.
static void replaceInputs(ConcatOp op, unsigned first, unsigned count,
                          Operation *whole, PatternRewriter &rewriter) {
  Layouts layouts = op.getLayouts();
  layouts.erase(layouts.begin() + first + 1, layouts.begin() + first + count);
  layouts[first] = getResultLayout(whole);
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperands(first, count, whole->getResults());
    op.setLayoutsSpecAttr(makeLayoutsAttr(op.getContext(), layouts));
  });
}

/// Replaces neighbouring slices of one value by one slice.
static LogicalResult joinSlices(ConcatOp op, PatternRewriter &rewriter) {
  OperandRange inputs = op.getInputs();
  for (size_t i = 0; i + 1 < inputs.size(); ++i) {
    auto left = inputs[i].getDefiningOp<SliceOp>();
    auto right = inputs[i + 1].getDefiningOp<SliceOp>();
    auto isAlongAxis = [&](SliceOp slice) {
      return slice && slice.getAxis() == op.getAxis() && slice.getStep() == 1;
    };
    if (!isAlongAxis(left) || !isAlongAxis(right) ||
        left.getInput() != right.getInput() ||
        left.getStart() + left.getExtent() != right.getStart())
      continue;
    int64_t extent = left.getExtent() + right.getExtent();
    Shape shape = getResultShape(left);
    shape[op.getAxis()] = extent;
    Layout layout = *getResultLayout(left).fitTo(shape);
    auto joined = cast<SliceOp>(rewriter.clone(*left));
    rewriter.modifyOpInPlace(joined, [&] {
      joined.setExtent(extent);
      joined.setLayoutsSpecAttr(
          makeLayoutsAttr(op.getContext(), {getOperandLayout(left), layout}));
      joined.getResult().setType(
          left.getType().clone(layout.physicalShape(shape)));
    });
    replaceInputs(op, i, 2, joined, rewriter);
    return success();
  }
  return rewriter.notifyMatchFailure(op, "joins no neighbouring slices");
}

/// Rewrites `concat(a, b, c)` as `concat(concat(a, b), c)` if that inner one
/// exists, so that a densely connected block can grow in one buffer.
static LogicalResult reusePrefix(ConcatOp op, PatternRewriter &rewriter) {
  for (Operation *user : op.getOperand(0).getUsers()) {
    auto prefix = dyn_cast<ConcatOp>(user);
    size_t count = user->getNumOperands();
    if (!prefix || prefix.getAxis() != op.getAxis() || count < 2 ||
        count >= op.getNumOperands() ||
        getOperandLayout(prefix) != getOperandLayout(op) ||
        prefix->getBlock() != op->getBlock() || !prefix->isBeforeInBlock(op) ||
        !llvm::equal(prefix.getInputs(), op.getInputs().take_front(count)))
      continue;
    replaceInputs(op, 0, count, prefix, rewriter);
    return success();
  }
  return rewriter.notifyMatchFailure(op, "extends no earlier concat");
}

LogicalResult ConcatOp::canonicalize(ConcatOp op, PatternRewriter &rewriter) {
  return success(succeeded(joinSlices(op, rewriter)) ||
                 succeeded(reusePrefix(op, rewriter)));
}

/// Moves a pad of spatial axes with the value `own` into the window of `op`.
template <typename Op>
static LogicalResult absorbPad(Op op, double own, PatternRewriter &rewriter) {
  auto pad = op.getInput().template getDefiningOp<PadOp>();
  if (!pad || pad.getValue() != own)
    return rewriter.notifyMatchFailure(op, "is not padded with its own value");
  Window window = op.getWindow();
  size_t rank = window.size() + kFirstSpatialAxis;
  ArrayRef<int64_t> before = pad.getPads().take_front(rank);
  ArrayRef<int64_t> after = pad.getPads().take_back(rank);
  if (before[0] || after[0] || before[kChannelAxis] || after[kChannelAxis])
    return rewriter.notifyMatchFailure(op, "has a padded batch or channels");
  for (auto [index, axis] : llvm::enumerate(window)) {
    axis.padBefore += before[kFirstSpatialAxis + index];
    axis.padAfter += after[kFirstSpatialAxis + index];
    if (std::max(axis.padBefore, axis.padAfter) >= axis.span())
      return rewriter.notifyMatchFailure(op, "has a window wholly in the pad");
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPadsAttr(WindowAttrs(op.getContext(), window).pads);
  });
  return success();
}

/// Drops the outer taps that meet only padding, as those of a large dilation do
/// on a small image. What is left may be pointwise, and merge with its
/// siblings.
static LogicalResult dropDeadTaps(ConvOp op, PatternRewriter &rewriter) {
  Shape input = getOperandShape(op), result = getResultShape(op);
  Window window = op.getWindow();
  GraphBuilder graph(rewriter, op.getLoc());
  Value kernel = op.getKernel();
  Layout layout = getOperandLayout(op, 1), plain = Layout::plain(layout.rank());
  for (auto [slot, axis] : llvm::enumerate(window)) {
    size_t dim = kFirstSpatialAxis + slot;
    if (input[dim] == kDynamic)
      continue;
    int64_t first = std::max<int64_t>(
        divCeil(-axis.element(result[dim] - 1, 0), axis.dilation), 0);
    int64_t end = std::min(divCeil(input[dim] + axis.padBefore, axis.dilation),
                           axis.size);
    if (first >= end || end - first == axis.size)
      continue;
    kernel =
        graph.slice(graph.transform(kernel, layout, plain),
                    layout.rank() - window.size() + slot, first, end - first);
    kernel = graph.transform(kernel, plain, layout);
    axis.padBefore -= first * axis.dilation;
    axis.padAfter -= (axis.size - end) * axis.dilation;
    axis.size = end - first;
    axis.dilation = axis.size == 1 ? 1 : axis.dilation;
  }
  if (kernel == op.getKernel())
    return rewriter.notifyMatchFailure(op, "uses its outer taps");
  WindowAttrs attrs(op.getContext(), window);
  rewriter.modifyOpInPlace(op, [&] {
    op.getKernelMutable().assign(kernel);
    op.setPadsAttr(attrs.pads);
    op.setDilationsAttr(attrs.dilations);
  });
  return success();
}

LogicalResult ConvOp::canonicalize(ConvOp op, PatternRewriter &rewriter) {
  return success(succeeded(absorbPad(op, 0, rewriter)) ||
                 succeeded(dropDeadTaps(op, rewriter)));
}

LogicalResult PoolOp::canonicalize(PoolOp op, PatternRewriter &rewriter) {
  if (op.getCeilMode())
    return rewriter.notifyMatchFailure(op, "pads would change its last window");
  if (op.getKind() == ReduceKind::Max)
    return absorbPad(op, -std::numeric_limits<double>::infinity(), rewriter);
  if (op.getKind() == ReduceKind::Sum)
    return absorbPad(op, 0, rewriter);
  if (op.getKind() != ReduceKind::Mean ||
      (!op.getCountPads() && hasPadding(op.getWindow())))
    return rewriter.notifyMatchFailure(op, "does not count its own pads");
  if (failed(absorbPad(op, 0, rewriter)))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.setCountPads(true); });
  return success();
}
