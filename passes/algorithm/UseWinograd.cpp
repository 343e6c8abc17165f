//===- UseWinograd.cpp - Convolutions with fewer multiplications ----------===//

#include "lib/window/Winograd.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/Rounding.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_USEWINOGRADPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// More points lose too much accuracy, and no longer fit in registers at all.
static constexpr int64_t kMaxPoints = 36;

namespace {
/// One way to tile a convolution.
struct Tiles {
  Tiles(ConvOp op, Shape tile);

  /// The three ops for a band with `rows` positions along the first axis.
  std::array<Workload, 3> getWorkloads(int64_t rows) const;
  double estimate(const Target &target) const;
  Value transformKernel(PlainBuilder &graph);
  Value build(PlainBuilder &graph);

  ConvOp op;
  Window window;
  Shape tile, input, kernel, result;
  /// The positions along each axis, and those in a band along the first.
  Shape positions;
  int64_t points = 1, bandRows;
};
} // namespace

Tiles::Tiles(ConvOp op, Shape tileSizes)
    : op(op), window(op.getWindow()), tile(std::move(tileSizes)),
      input(withTypicalExtents(getOperandShape(op, 0))),
      kernel(op.getWorkload().shapes[1]),
      result(withTypicalExtents(getResultShape(op))) {
  for (auto [i, axis] : llvm::enumerate(window)) {
    points *= tile[i] + axis.size - 1;
    positions.push_back(
        divCeil(result[kFirstSpatialAxis + i], tile[i] * axis.dilation) *
        axis.dilation);
  }
  // It is priced as a back end would run it: in bands whose points stay in the
  // cache. Each reads all the weights, so is never much smaller than they are.
  constexpr int64_t kBandElements = int64_t{1} << 19, kMaxBands = 64;
  int64_t elements = result[0] * points * product(positions) *
                     (input[kChannelAxis] + result[kChannelAxis]);
  int64_t weights = points * kernel[0] * kernel[1], step = window[0].dilation;
  int64_t bands = std::clamp<int64_t>(
      elements / std::max(kBandElements, 2 * weights), 1, kMaxBands);
  bandRows = roundUp(divCeil(positions[0], bands), step);
}

std::array<Workload, 3> Tiles::getWorkloads(int64_t rows) const {
  auto withRows = [&](Shape shape) {
    shape[kFirstSpatialAxis] = rows * tile[0];
    return shape;
  };
  auto getPoints = [&](int64_t channels) {
    Shape shape{result[0], points * channels, rows};
    llvm::append_range(shape, llvm::drop_begin(positions));
    return shape;
  };
  Shape before = getPoints(input[kChannelAxis]),
        after = getPoints(result[kChannelAxis]);
  Shape weights{points * kernel[0], kernel[1]};
  weights.resize(kernel.size(), 1);
  return {{{Workload::Kind::Winograd, {withRows(input), before}, window},
           {Workload::Kind::Conv,
            {before, weights, after},
            Window(window.size()),
            points * ConvOp(op).getGroups()},
           {Workload::Kind::Winograd, {after, withRows(result)}, window}}};
}

double Tiles::estimate(const Target &target) const {
  double cost = 0;
  for (const Workload &workload : getWorkloads(bandRows))
    cost += getLeastCost(target, workload);
  return cost * static_cast<double>(positions[0]) /
         static_cast<double>(bandRows);
}

/// From `[O, I, ...]` to `[points * O, I, 1, ...]`.
Value Tiles::transformKernel(PlainBuilder &graph) {
  std::vector<Winograd> axes;
  Shape counts, sizes;
  for (auto [size, axis] : llvm::zip(tile, window)) {
    axes.emplace_back(size, axis.size);
    counts.push_back(size + axis.size - 1);
    sizes.push_back(axis.size);
  }
  Tensor matrix(ElementType::F32, {points, product(sizes)});
  int64_t next = 0;
  forEachIndex(counts, [&](const Shape &point) {
    forEachIndex(sizes, [&](const Shape &tap) {
      double entry = 1;
      for (size_t i = 0; i < axes.size(); ++i)
        entry *= axes[i].kernel[point[i]][tap[i]];
      matrix.set(next++, entry);
    });
  });
  Value taps = graph.transpose(
      graph.reshape(graph.read(op, 1), {-1, product(sizes)}), {1, 0});
  Value weights =
      graph.create<MatMulOp>(graph.constant(std::move(matrix)), taps);
  weights.getDefiningOp()->setDiscardableAttr(kWinogradAttr,
                                              UnitAttr::get(op.getContext()));
  return graph.reshape(weights, getWorkloads(1)[1].shapes[1]);
}

Value Tiles::build(PlainBuilder &graph) {
  Value weights = transformKernel(graph), data = graph.read(op, 0);
  // Pads crop the overhang of the tiles.
  Window writing = window;
  for (auto [i, axis] : llvm::enumerate(writing)) {
    int64_t outputs = result[kFirstSpatialAxis + i];
    axis.padBefore = 0;
    axis.padAfter = positions[i] * tile[i] - outputs;
  }
  WindowAttrs from(op.getContext(), window), to(op.getContext(), writing);
  Value products = graph.conv(
      graph.create<WinogradInputOp>(data, from.strides, from.dilations,
                                    from.pads, from.size.asArrayRef(), tile),
      weights, Window(window.size()), points * op.getGroups());
  auto conv = products.getDefiningOp<ConvOp>();
  conv.setKind(conv.inferKind());
  conv->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  conv->setDiscardableAttr(
      kWinogradAttr,
      DenseI64ArrayAttr::get(
          op.getContext(),
          {input[kChannelAxis], result[kChannelAxis], op.getGroups()}));
  return graph.create<WinogradOutputOp>(products, to.strides, to.dilations,
                                        to.pads, to.size.asArrayRef(), tile);
}

/// The tiles for which there are matrices, with `points` of them on each axis
/// that has a window, or with any number if that is 0.
static std::vector<Shape> listTiles(const Window &window, int64_t points) {
  constexpr std::array<int64_t, 4> kPointCounts{1, 4, 6, 8};
  std::vector<Shape> tiles;
  forEachIndex(
      Shape(window.size(), kPointCounts.size()), [&](const Shape &choice) {
        Shape tile, counts;
        for (auto [axis, index] : llvm::zip(window, choice)) {
          counts.push_back(kPointCounts[index]);
          tile.push_back(counts.back() - axis.size + 1);
          if (!Winograd::exists(tile.back(), axis.size) ||
              (points && index && counts.back() != points))
            return;
        }
        // The errors of the axes multiply, so 8 points are for one axis alone.
        if (product(counts) <= (llvm::is_contained(counts, 8) ? 8 : kMaxPoints))
          tiles.push_back(tile);
      });
  return tiles;
}

namespace {
struct UseWinograd : ExplainedPattern<ConvOp> {
  UseWinograd(MLIRContext *context, const Decisions &decisions,
              const Target &target, int64_t points)
      : ExplainedPattern(context, decisions), target(target), points(points) {}

  LogicalResult matchAndRewrite(ConvOp op,
                                PatternRewriter &rewriter) const override {
    Window window = op.getWindow();
    if (llvm::all_of(window,
                     [](const WindowAxis &axis) { return axis.size == 1; }) ||
        llvm::any_of(window,
                     [](const WindowAxis &axis) { return axis.stride > 1; }))
      return rewriter.notifyMatchFailure(
          op, "has no overlapping windows of stride 1");
    if (!op.getType().getElementType().isF32())
      return decisions.declined(rewriter, op, "its elements are not f32");
    if (llvm::is_contained(llvm::drop_begin(getOperandShape(op)), kDynamic))
      return decisions.declined(rewriter, op, "its spatial sizes are dynamic");
    if (!isConstant(op.getKernel()))
      return decisions.declined(rewriter, op, "its weights are not constant");

    std::optional<Tiles> best;
    double least = std::numeric_limits<double>::infinity();
    for (const Shape &tile : listTiles(window, points)) {
      Tiles tiles(op, tile);
      if (!llvm::all_of(tiles.getWorkloads(tiles.positions[0])[1].shapes,
                        isWithinLimit))
        continue;
      if (double cost = tiles.estimate(target); cost < least) {
        least = cost;
        best = std::move(tiles);
      }
    }
    if (!best)
      return decisions.declined(rewriter, op,
                                "no tile suits its window on this target");
    // A direct convolution is exact, and has fewer kernels to compile.
    constexpr double kMargin = 1.1;
    double direct = getLeastCost(target, op.getWorkload());
    std::string costs =
        llvm::formatv("tiles of {0} cost {1:f0} against {2:f0} directly",
                      toString(best->tile), least, direct);
    if (!points && least * kMargin >= direct)
      return decisions.declined(rewriter, op, costs);
    if (std::optional<std::string> reason = findReasonToKeepRounding(op))
      return decisions.declined(rewriter, op, *reason);
    if (std::optional<std::string> reason = findReasonToKeepSmallErrors(op))
      return decisions.declined(rewriter, op, *reason);
    decisions.made(op.getLoc(), costs);
    PlainBuilder graph(rewriter, op);
    graph.replace(best->build(graph));
    return success();
  }

  const Target &target;
  int64_t points;
};

struct UseWinogradPass : relayout::impl::UseWinogradPassBase<UseWinogradPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    std::shared_ptr<const Target> machine = findTarget(getOperation(), target);
    if (!machine)
      return signalPassFailure();
    if (!llvm::is_contained({0U, 4U, 6U, 8U}, points.getValue()))
      emitWarning(getOperation()->getLoc())
          << "points=" << points.getValue()
          << " allows no tile; it must be 4, 6 or 8";
    Decisions decisions(getArgument());
    RewritePatternSet patterns(&getContext());
    patterns.add<UseWinograd>(&getContext(), decisions, *machine, points);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
