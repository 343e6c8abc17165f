//===- ExpandNorms.cpp - Normalizations as reductions and arithmetic ------===//

#include "dialects/nn/Attributes.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/Rounding.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Value relayout::expandBatchNorm(PlainBuilder &graph, BatchNormOp op,
                                RoundingCache *cache) {
  // `x * scale` is rounded at the size of `mean * scale`. This many times the
  // result's own size leaves it an error of about 1e-5.
  constexpr double kMaxCancellation = 128;
  Value x = graph.read(op, 0), epsilon = graph.splat(x, op.getEpsilon());
  Value scale =
      graph.div(op.getScale(),
                graph.create<SqrtOp>(graph.add(op.getVariance(), epsilon)));
  auto spread = [&](Value list) {
    return graph.alongChannels(list, getOperandLayout(op).rank());
  };

  Value shift = op.getShift();
  auto isSmall = [&](Value offset) {
    return getLargestMagnitude(offset) <=
           kMaxCancellation * std::max(getLargestMagnitude(op.getScale()),
                                       getLargestMagnitude(shift));
  };
  Value offset = llvm::all_of(op->getOperands().drop_front(), isConstant)
                     ? graph.mul(op.getMean(), scale)
                     : nullptr;
  if (offset && isSmall(offset) && !findReasonToKeepRounding(op, cache))
    shift = graph.sub(shift, offset);
  else
    x = graph.sub(x, spread(op.getMean()));
  x = graph.mul(x, spread(scale));
  return graph.add(x, spread(shift));
}

static Value expandAlone(PlainBuilder &graph, BatchNormOp op) {
  return expandBatchNorm(graph, op, /*cache=*/nullptr);
}

static Value expandSoftmax(PlainBuilder &graph, SoftmaxOp op) {
  Shape axes{op.getAxis()};
  Value x = graph.read(op, 0);
  // A NaN spoils its whole row through the sum.
  Value largest = graph.create<ReduceOp>(ReduceKind::Max, x, axes);
  largest.getDefiningOp()->setDiscardableAttr(kSkipsNanAttr,
                                              UnitAttr::get(op.getContext()));
  Value shifted = graph.sub(x, largest);
  Value powers = graph.create<ExpOp>(shifted);
  Value sum = graph.create<ReduceOp>(ReduceKind::Sum, powers, axes);
  if (op.getLog())
    return graph.sub(shifted, graph.create<LogOp>(sum));
  return findReasonToKeepRounding(op)
             ? graph.div(powers, sum)
             : graph.mul(powers, graph.div(graph.splat(x, 1), sum));
}

/// The mean of each channel's group, as `[N, C, 1, ...]`. Only the means of the
/// channels, which are small, are reshaped and so leave the layout of `x`.
static Value getGroupMeans(GraphBuilder &graph, Value x, int64_t groups) {
  Value means =
      graph.create<ReduceOp>(ReduceKind::Mean, x,
                             llvm::to_vector(llvm::seq<int64_t>(
                                 kFirstSpatialAxis, std::ssize(getShape(x)))));
  Shape shape = getShape(means);
  int64_t members = shape[kChannelAxis] / groups;
  if (members == 1)
    return means;
  means = graph.create<ReduceOp>(
      ReduceKind::Mean, graph.reshape(means, {shape[0], groups, members}),
      Shape{2});
  return graph.reshape(graph.create<BroadcastOp>(means, Shape{members}), shape);
}

static Value expandGroupNorm(PlainBuilder &graph, GroupNormOp op) {
  Value x = graph.read(op, 0);
  Value mean = getGroupMeans(graph, x, op.getGroups()),
        centered = graph.sub(x, mean);
  Value variance =
      getGroupMeans(graph, graph.mul(centered, centered), op.getGroups());
  Value deviation = graph.create<SqrtOp>(
      graph.add(variance, graph.splat(x, op.getEpsilon())));
  // Subtracting again is cheaper than storing the differences.
  Value inverse = graph.div(graph.splat(x, 1), deviation);
  return graph.mul(graph.sub(x, mean), inverse);
}

template <typename Op, Value (*Expand)(PlainBuilder &, Op)>
static LogicalResult expand(Op op, PatternRewriter &rewriter) {
  PlainBuilder graph(rewriter, op);
  graph.replace(Expand(graph, op));
  return success();
}

void relayout::populateExpandNormPatterns(RewritePatternSet &patterns) {
  patterns.add(expand<BatchNormOp, expandAlone>)
      .add(expand<SoftmaxOp, expandSoftmax>)
      .add(expand<GroupNormOp, expandGroupNorm>);
}
