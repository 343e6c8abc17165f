//===- RaiseContractions.cpp - Convolutions, pools, products and sums -----===//
//
// The roles of a convolution's loops are read from its indexing maps, so one
// pattern serves every named layout.
//
//===----------------------------------------------------------------------===//

#include "passes/raise/Raising.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

static bool hasOneElementType(ValueRange values) {
  return llvm::all_equal(llvm::map_range(
      values, [](Value value) { return getElementTypeOrSelf(value); }));
}

/// Joins `result`, whose axes are `loops`, with what `op` accumulates into.
static Value joinInit(GraphBuilder &graph, OpBuilder &builder, LinalgOp op,
                      Value result, ArrayRef<int64_t> loops) {
  LoopOperand init(op, *op.getDpsInitOperand(0));
  std::optional<double> splat = getSplatValue(init.value);
  switch (*getReduceKind(op)) {
  case ReduceKind::Max:
    return splat == -INFINITY
               ? result
               : graph.create<MaxOp>(result, init.align(graph, builder, loops));
  case ReduceKind::Min:
    return splat == INFINITY
               ? result
               : graph.create<MinOp>(result, init.align(graph, builder, loops));
  default:
    return splat == 0 ? result
                      : graph.add(result, init.align(graph, builder, loops));
  }
}

/// The loop of each dimension of the result.
static Shape getResultLoops(LinalgOp op) {
  AffineMap map = op.getIndexingMapsArray().back();
  Shape loops;
  for (unsigned dim = 0; dim < map.getNumResults(); ++dim)
    loops.push_back(map.getDimPosition(dim));
  return loops;
}

namespace {
/// The loops of a convolution or pool. Each list of one role has at most one.
struct WindowLoops {
  explicit WindowLoops(LinalgOp op);

  int64_t extentOf(const Shape &loops) const {
    return loops.empty() ? 1 : extents[loops[0]];
  }
  /// The dimensions of `operand` that have these loops, in their order.
  Shape findDims(unsigned operand, std::initializer_list<Shape> roles) const;

  SmallVector<AffineMap> maps;
  SmallVector<int64_t> extents;
  Shape batch, groups, outputs, inputs, positions, taps;
  Window window;
};
} // namespace

/// The factor of `loop` in a linear expression.
static int64_t getFactor(AffineExpr expr, unsigned loop, unsigned loops) {
  SmallVector<int64_t> point(loops);
  point[loop] = 1;
  return AffineMap::get(loops, 0, expr).compose(point)[0];
}

WindowLoops::WindowLoops(LinalgOp op)
    : maps(op.getIndexingMapsArray()), extents(op.getStaticLoopRanges()) {
  Shape image = getShape(op->getOperand(0)), result = getResultLoops(op);
  for (auto [expr, extent] : llvm::zip(maps[0].getResults(), image)) {
    if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
      unsigned loop = dim.getPosition();
      // A pool has no weights to tell its channels from its batch by.
      bool isGroup = maps[1].isFunctionOfDim(loop) || !batch.empty();
      (!llvm::is_contained(result, loop) ? inputs
       : isGroup                         ? groups
                                         : batch)
          .push_back(loop);
      continue;
    }
    WindowAxis &axis = window.emplace_back();
    for (unsigned loop = 0; loop < extents.size(); ++loop) {
      if (!expr.isFunctionOfDim(loop))
        continue;
      bool isPosition = llvm::is_contained(result, loop);
      (isPosition ? positions : taps).push_back(loop);
      (isPosition ? axis.stride : axis.dilation) =
          getFactor(expr, loop, extents.size());
    }
    axis.size = extents[taps.back()];
    // linalg lets the result stop short of the input's end.
    int64_t count = extents[positions.back()];
    if (isStatic({extent, count, axis.size}) && axis.positions(extent) != count)
      axis.padAfter = axis.coveredExtent(count) - extent;
  }
  for (int64_t loop : result)
    if (!maps[0].isFunctionOfDim(loop))
      outputs.push_back(loop);
}

Shape WindowLoops::findDims(unsigned operand,
                            std::initializer_list<Shape> roles) const {
  Shape dims;
  for (const Shape &role : roles)
    for (int64_t loop : role)
      for (auto [dim, expr] : llvm::enumerate(maps[operand].getResults()))
        if (expr.isFunctionOfDim(loop))
          dims.push_back(dim);
  return dims;
}

/// `leading`, then the last `spatial` extents of `value`.
static Shape withSpatial(Shape leading, Value value, size_t spatial) {
  llvm::append_range(leading, ArrayRef(getShape(value)).take_back(spatial));
  return leading;
}

/// The input as `[N, C, ...]`. Its pad comes last, next to the window that can
/// absorb it.
static Value raiseImage(GraphBuilder &graph, LinalgOp op,
                        const WindowLoops &loops) {
  Value image = op->getOperand(0);
  Shape order = loops.findDims(
      0, {loops.batch, loops.groups, loops.inputs, loops.positions});
  size_t spatial = loops.window.size();
  std::optional<ConstantPad> pad = ConstantPad::match(image.getDefiningOp());
  if (pad && llvm::any_of(ArrayRef(order).drop_back(spatial), [&](int64_t dim) {
        return pad->before[dim] || pad->after[dim];
      }))
    pad.reset();
  image = graph.transpose(pad ? image.getDefiningOp()->getOperand(0) : image,
                          order);
  image = reshapeTo(
      graph, image,
      withSpatial({loops.extentOf(loops.batch),
                   loops.extentOf(loops.groups) * loops.extentOf(loops.inputs)},
                  image, spatial));
  if (!pad)
    return image;

  Shape pads;
  for (const Shape *side : {&pad->before, &pad->after}) {
    pads.insert(pads.end(), kFirstSpatialAxis, 0);
    for (int64_t dim : ArrayRef(order).take_back(spatial))
      pads.push_back((*side)[dim]);
  }
  // Padding that the initial value hides may as well be a maximum's own.
  std::optional<double> start =
      getSplatValue(LoopOperand(op, *op.getDpsInitOperand(0)).value);
  bool isHidden =
      getReduceKind(op) == ReduceKind::Max && start && pad->value <= *start;
  return graph.create<PadOp>(image, pads, isHidden ? -INFINITY : pad->value);
}

namespace {
struct RaiseWindow : OpInterfaceRewritePattern<linalg::ConvolutionOpInterface> {
  RaiseWindow(MLIRContext *context, Decisions decisions)
      : OpInterfaceRewritePattern(context), decisions(std::move(decisions)) {}

  LogicalResult matchAndRewrite(linalg::ConvolutionOpInterface named,
                                PatternRewriter &rewriter) const override {
    auto op = cast<LinalgOp>(*named);
    if (!hasRaisableTypes(op) || op.getNumDpsInputs() != 2 ||
        !getReduceKind(op))
      return decisions.declined(rewriter, op,
                                "it is no sum, maximum or minimum of float "
                                "tensors with static sizes");
    bool isPool = op.getBlock()->getArgument(1).use_empty();
    Value kernel = op->getOperand(1), original = op->getResult(0);
    if (!hasOneElementType(
            {op->getOperand(0), isPool ? original : kernel, original}))
      return decisions.declined(rewriter, op, "it mixes element types");
    WindowLoops loops(op);
    for (auto [loop, extent] : llvm::enumerate(loops.extents))
      if (extent == kDynamic && !llvm::is_contained(loops.batch, loop))
        return decisions.declined(rewriter, op,
                                  "more than its batch is dynamic");
    if (!isStatic(getShape(kernel)) ||
        (loops.batch.empty() && !isStatic(getShape(op->getOperand(0)))))
      return decisions.declined(rewriter, op, "more than its batch is dynamic");

    GraphBuilder graph(rewriter, op.getLoc());
    Value image = raiseImage(graph, op, loops), raised;
    size_t spatial = loops.window.size();
    if (isPool) {
      Window window = loops.window;
      for (auto [slot, axis] : llvm::enumerate(window))
        if (int64_t crop = std::exchange(axis.padAfter, 0))
          image = graph.slice(image, kFirstSpatialAxis + slot, 0,
                              getShape(image)[kFirstSpatialAxis + slot] + crop);
      raised = graph.pool(*getReduceKind(op), image, window);
    } else {
      int64_t groups = loops.extentOf(loops.groups);
      kernel = graph.transpose(kernel,
                               loops.findDims(1, {loops.groups, loops.outputs,
                                                  loops.inputs, loops.taps}));
      kernel = graph.reshape(
          kernel, withSpatial({groups * loops.extentOf(loops.outputs),
                               loops.extentOf(loops.inputs)},
                              kernel, spatial));
      raised = graph.conv(image, kernel, loops.window, groups);
    }

    Shape order = loops.findDims(
        2, {loops.batch, loops.groups, loops.outputs, loops.positions});
    Shape shape =
        ArrayRef(applyPermutation<int64_t>(getShape(original), order));
    Value result =
        joinInit(graph, rewriter, op, reshapeTo(graph, raised, shape),
                 applyPermutation<int64_t>(getResultLoops(op), order));
    decisions.made(op.getLoc(), "raised " + op->getName().getStringRef());
    replaceRaised(
        rewriter, op,
        graph.transpose(result, ArrayRef(invertPermutationVector(order))),
        raised);
    return success();
  }

  Decisions decisions;
};

template <typename Op>
struct RaiseMatMul : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (!hasRaisableTypes(op) || op.hasUserDefinedMaps() ||
        !hasOneElementType(op->getOperands()))
      return this->decisions.declined(
          rewriter, op, "it is no plain product of one float type");
    GraphBuilder graph(rewriter, op.getLoc());
    Value raised = graph.create<MatMulOp>(op->getOperand(0), op->getOperand(1));
    this->decisions.made(op.getLoc(), "raised " + op->getName().getStringRef());
    replaceRaised(rewriter, op,
                  joinInit(graph, rewriter, op, raised, getResultLoops(op)),
                  raised);
    return success();
  }
};

struct RaiseReduction : OpInterfaceRewritePattern<LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasRaisableTypes(op) || !touchesNN(op) || op.getNumDpsInputs() != 1 ||
        !op.getNumReductionLoops())
      return rewriter.notifyMatchFailure(op, "is no reduction next to nn");
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    Block *body = op.getBlock();
    if (!maps[0].isIdentity() || !maps[1].isProjectedPermutation() ||
        !getReduceKind(op) || body->getOperations().size() != 2 ||
        !llvm::is_contained(body->front().getOperands(), body->getArgument(0)))
      return rewriter.notifyMatchFailure(op,
                                         "does more than join its elements");
    Shape kept = getResultLoops(op), axes;
    if (!llvm::is_sorted(kept))
      return rewriter.notifyMatchFailure(op, "also transposes");
    for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
      if (!llvm::is_contained(kept, loop))
        axes.push_back(loop);

    GraphBuilder graph(rewriter, op.getLoc());
    Value raised =
        graph.create<ReduceOp>(*getReduceKind(op), op->getOperand(0), axes);
    Value result = reshapeTo(graph, raised, getShape(op->getResult(0)));
    replaceRaised(rewriter, op, joinInit(graph, rewriter, op, result, kept),
                  raised);
    return success();
  }
};
} // namespace

void relayout::populateRaiseContractionPatterns(RewritePatternSet &patterns,
                                                const Decisions &decisions) {
  patterns.add<RaiseWindow, RaiseMatMul<linalg::MatmulOp>,
               RaiseMatMul<linalg::BatchMatmulOp>>(patterns.getContext(),
                                                   decisions);
  patterns.add<RaiseReduction>(patterns.getContext());
}
