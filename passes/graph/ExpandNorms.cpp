//===- ExpandNorms.cpp - Normalizations as reductions and arithmetic ------===//

#include "passes/graph/Expand.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
struct LaidOut {
  Value value;
  Layout layout;

  static LaidOut plain(Value value) {
    return {value, Layout::plain(std::ssize(getShape(value)))};
  }
  Shape shape() const { return *layout.logicalShape(getShape(value)); }
};

/// Builds ops in the layouts that their first operands have.
class NormBuilder : public GraphBuilder {
public:
  NormBuilder(OpBuilder &builder, Location loc)
      : GraphBuilder(builder, loc), builder(builder), loc(loc) {}

  template <typename Op>
  LaidOut unary(const LaidOut &x) {
    return {Op::create(builder, loc, x.value, attr({x.layout, x.layout})),
            x.layout};
  }

  /// `y` is broadcast to `x`.
  template <typename Op>
  LaidOut binary(const LaidOut &x, const LaidOut &y) {
    Layout layout = *getBroadcastLayout(x.layout, x.shape(), y.shape());
    return {Op::create(builder, loc, x.value,
                       transform(y.value, y.layout, layout),
                       attr({x.layout, layout, x.layout})),
            x.layout};
  }

  LaidOut reduce(ReduceKind kind, const LaidOut &x, ArrayRef<int64_t> axes) {
    Layout layout = getReducedLayout(x.layout, axes);
    return {ReduceOp::create(builder, loc, kind, x.value, axes,
                             attr({x.layout, layout})),
            layout};
  }

  Value toLayout(const LaidOut &x, const Layout &layout) {
    return transform(x.value, x.layout, layout);
  }

private:
  ArrayAttr attr(const Layouts &layouts) {
    return makeLayoutsAttr(getContext(), layouts);
  }

  OpBuilder &builder;
  Location loc;
};
} // namespace

std::pair<Value, Value> relayout::getScaleAndShift(GraphBuilder &graph,
                                                   BatchNormOp op) {
  Value epsilon = graph.splat(op.getVariance(), op.getEpsilon());
  Value scale =
      graph.div(op.getScale(),
                graph.create<SqrtOp>(graph.add(op.getVariance(), epsilon)));
  Value shift = graph.sub(op.getShift(), graph.mul(op.getMean(), scale));
  size_t rank = getOperandLayout(op).rank();
  return {graph.alongChannels(scale, rank), graph.alongChannels(shift, rank)};
}

static LogicalResult expandBatchNorm(BatchNormOp op,
                                     PatternRewriter &rewriter) {
  NormBuilder graph(rewriter, op.getLoc());
  auto [scale, shift] = getScaleAndShift(graph, op);
  LaidOut scaled = graph.binary<MulOp>({op.getInput(), getOperandLayout(op)},
                                       LaidOut::plain(scale));
  rewriter.replaceOp(op,
                     graph.binary<AddOp>(scaled, LaidOut::plain(shift)).value);
  return success();
}

static LogicalResult expandSoftmax(SoftmaxOp op, PatternRewriter &rewriter) {
  NormBuilder graph(rewriter, op.getLoc());
  LaidOut input{op.getInput(), getOperandLayout(op)};
  LaidOut shifted = graph.binary<SubOp>(
      input, graph.reduce(ReduceKind::Max, input, op.getAxis()));
  LaidOut powers = graph.unary<ExpOp>(shifted);
  LaidOut sum = graph.reduce(ReduceKind::Sum, powers, op.getAxis());
  LaidOut result = op.getLog()
                       ? graph.binary<SubOp>(shifted, graph.unary<LogOp>(sum))
                       : graph.binary<DivOp>(powers, sum);
  rewriter.replaceOp(op, result.value);
  return success();
}

/// The mean of each channel's group, as a plain `[N, C, 1, ...]`. Only the
/// means of the channels, which are small, leave the layout of `x`.
static Value getGroupMeans(NormBuilder &graph, const LaidOut &x,
                           int64_t groups) {
  int rank = x.layout.rank();
  Value means = graph.toLayout(graph.reduce(ReduceKind::Mean, x,
                                            llvm::to_vector(llvm::seq<int64_t>(
                                                kFirstSpatialAxis, rank))),
                               Layout::plain(rank));
  Shape shape = getShape(means);
  int64_t members = shape[kChannelAxis] / groups;
  if (members == 1)
    return means;
  means = graph.create<ReduceOp>(
      ReduceKind::Mean, graph.reshape(means, {shape[0], groups, members}),
      Shape{2});
  return graph.reshape(graph.create<BroadcastOp>(means, Shape{members}), shape);
}

static LogicalResult expandGroupNorm(GroupNormOp op,
                                     PatternRewriter &rewriter) {
  NormBuilder graph(rewriter, op.getLoc());
  LaidOut input{op.getInput(), getOperandLayout(op)};
  LaidOut means = LaidOut::plain(getGroupMeans(graph, input, op.getGroups()));
  LaidOut centered = graph.binary<SubOp>(input, means);
  Value variance = getGroupMeans(graph, graph.binary<MulOp>(centered, centered),
                                 op.getGroups());
  Value scale =
      graph.div(graph.splat(variance, 1),
                graph.create<SqrtOp>(graph.add(
                    variance, graph.splat(variance, op.getEpsilon()))));
  rewriter.replaceOp(
      op, graph.binary<MulOp>(centered, LaidOut::plain(scale)).value);
  return success();
}

void relayout::populateExpandNormPatterns(RewritePatternSet &patterns) {
  patterns.add(expandBatchNorm).add(expandSoftmax).add(expandGroupNorm);
}
