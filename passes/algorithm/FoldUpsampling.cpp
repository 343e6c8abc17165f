//===- FoldUpsampling.cpp - Convolving an image before it is enlarged -----===//
//
// After each pixel is doubled, a window of 3 sees only 2 different ones:
//
//   a a b b c c    (w0 + w1) a + w2 b,  then  w0 a + (w1 + w2) b
//
// Those are the phases of a transposed convolution with 4 taps and a stride of
// 2, which reads the small image.
//
//===----------------------------------------------------------------------===//

#include "lib/Support.h"
#include "passes/algorithm/Growth.h"
#include "passes/algorithm/WinogradTiles.h"
#include "passes/support/Costs.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"
#include "passes/support/Rounding.h"
#include "relayout/passes/Passes.h"

#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_FOLDUPSAMPLINGPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
/// The resizes before a convolution that only repeat pixels.
struct Upsampling {
  explicit Upsampling(ConvOp conv);

  /// From the last.
  SmallVector<ResizeOp> ops;
  /// For each spatial axis.
  Shape factors;
};

struct FoldUpsamplingPass
    : relayout::impl::FoldUpsamplingPassBase<FoldUpsamplingPass> {
  using Base::Base;

protected:
  void runOnOperation() override;

private:
  double getBestCost(const Target &machine, const Workload &conv) const;
  void tryToFold(ConvOp op, const Target &machine, const Decisions &decisions);

  /// The bytes that may still be added to the weights.
  int64_t budget = 0;
};
} // namespace

Upsampling::Upsampling(ConvOp conv) : factors(conv.getWindow().size(), 1) {
  Value input = conv.getInput();
  while (auto resize = input.getDefiningOp<ResizeOp>()) {
    int64_t axis = resize.getAxis();
    std::optional<int64_t> repeats =
        getResampleTable(resize).getRepeats(getOperandShape(resize)[axis]);
    if (!input.hasOneUse() || axis < kFirstSpatialAxis || !repeats)
      return;
    ops.push_back(resize);
    factors[axis - kFirstSpatialAxis] *= *repeats;
    input = resize.getInput();
  }
}

/// From `[O, I, taps...]` to the transposed convolution's `[I, O, taps...]`.
static Value spreadKernel(PlainBuilder &graph, ConvOp op,
                          const Window &spread) {
  Value kernel = graph.read(op, 1);
  Shape shape = getShape(kernel), sizes(shape.begin() + 2, shape.end()), wider;
  for (const WindowAxis &axis : spread)
    wider.push_back(axis.size);
  Tensor matrix(ElementType::F32, {product(sizes), product(wider)});
  int64_t next = 0;
  forEachIndex(sizes, [&](const Shape &tap) {
    forEachIndex(wider, [&](const Shape &sum) {
      matrix.set(next++, llvm::all_of(llvm::seq(sizes.size()), [&](size_t i) {
                   int64_t copy = sum[i] - (sizes[i] - 1 - tap[i]);
                   return copy >= 0 && copy < spread[i].stride;
                 }));
    });
  });
  int64_t groups = op.getGroups(), outputs = shape[0] / groups;
  kernel = graph.transpose(
      graph.reshape(kernel, {groups, outputs, shape[1], -1}), {0, 2, 1, 3});
  kernel = graph.create<MatMulOp>(graph.reshape(kernel, {-1, product(sizes)}),
                                  graph.constant(std::move(matrix)));
  kernel.getDefiningOp()->setDiscardableAttr(kWinogradAttr,
                                             UnitAttr::get(op.getContext()));
  wider.insert(wider.begin(), {groups * shape[1], outputs});
  return graph.reshape(kernel, wider);
}

double FoldUpsamplingPass::getBestCost(const Target &machine,
                                       const Workload &conv) const {
  double least = getLeastCost(machine, conv);
  if (winograd)
    for (const Shape &tile : WinogradTiles::list(conv, /*points=*/0))
      least = std::min(least, WinogradTiles(conv, tile).estimate(machine));
  return least;
}

void FoldUpsamplingPass::tryToFold(ConvOp op, const Target &machine,
                                   const Decisions &decisions) {
  Upsampling upsampling(op);
  int64_t phases = product(upsampling.factors);
  auto overlaps = [](const WindowAxis &axis) {
    return axis.size > 1 && axis.stride == 1;
  };
  if (phases == 1 || llvm::none_of(op.getWindow(), overlaps))
    return;
  auto decline = [&](const Twine &why) {
    decisions.declined(op.getLoc(), why);
  };
  if (!op.getKernel().getType().getElementType().isF32() ||
      !isConstant(op.getKernel()))
    return decline("its weights are no constant in f32");

  Workload whole = op.getWorkload(), phase = whole;
  Window spread;
  for (auto [i, axis, factor] :
       llvm::enumerate(whole.window, upsampling.factors)) {
    if (axis.stride > 1 || axis.dilation > 1 ||
        std::max(axis.padBefore, axis.padAfter) >= axis.size ||
        std::min(axis.padBefore, axis.padAfter) < 0)
      return decline("its window has a stride, a dilation or wide padding");
    spread.push_back({axis.size + factor - 1, factor, 1,
                      axis.size - 1 - axis.padBefore,
                      axis.size - 1 - axis.padAfter});
    size_t dim = kFirstSpatialAxis + i;
    int64_t taps = divCeil(spread.back().size, factor);
    phase.window[i] = {taps, 1, 1, taps / 2, (taps - 1) / 2};
    phase.shapes[1][dim] = taps;
    phase.shapes[0][dim] = phase.shapes[2][dim] = whole.shapes[0][dim] / factor;
  }
  double before = getBestCost(machine, whole),
         after = static_cast<double>(phases) * getBestCost(machine, phase);
  std::string costs = llvm::formatv(
      "{0} phases cost {1:f0} against {2:f0} enlarged", phases, after, before);
  // Each phase has kernels of its own to compile, and weights.
  constexpr double kMargin = 1.1;
  if (!always && after * kMargin >= before)
    return decline(costs);
  if (std::optional<std::string> reason = findReasonToKeepRounding(op))
    return decline(*reason);

  int64_t growth =
      (phases * product(phase.shapes[1]) - product(whole.shapes[1])) *
      int64_t{sizeof(float)};
  if (growth > budget)
    return decline("it would add " + Twine(growth) +
                   " bytes of weights, more than weight-growth leaves");

  budget -= growth;
  decisions.made(op.getLoc(), costs);
  IRRewriter rewriter(op.getContext());
  PlainBuilder graph(rewriter, op);
  Value kernel = spreadKernel(graph, op, spread);
  Value result = graph.convTranspose(graph.read(upsampling.ops.back(), 0),
                                     kernel, spread, op.getGroups());
  inheritAttributes(op, result.getDefiningOp());
  graph.replace(result);
  for (ResizeOp resize : upsampling.ops)
    rewriter.eraseOp(resize);
}

void FoldUpsamplingPass::runOnOperation() {
  std::shared_ptr<const Target> machine = findTarget(getOperation(), target);
  if (!machine || failed(checkGrowth(getOperation(), weightGrowth)))
    return signalPassFailure();
  ProgramOrderScope ordered(getOperation());
  budget = getFilterBudget(getOperation(), weightGrowth);
  SmallVector<ConvOp> convs;
  getOperation()->walk([&](ConvOp op) { convs.push_back(op); });
  Decisions decisions(getArgument());
  for (ConvOp op : convs)
    tryToFold(op, *machine, decisions);
}
