//===- DecomposeConvTranspose.cpp - Transposed convolution as dense ones --===//

#include "lib/window/Phases.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_DECOMPOSECONVTRANSPOSEPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Each convolution is another kernel to compile.
static constexpr int64_t kMaxConvolutions = 32;

namespace {
/// Writes one transposed convolution as dense ones and an overlap-add.
class Decomposition {
public:
  Decomposition(ConvTransposeOp op, RewriterBase &rewriter)
      : op(op), graph(rewriter, op), window(op.getWindow()),
        input(getOperandShape(op, 0)), kernel(getOperandShape(op, 1)) {}

  /// Splits every axis into phases, or says why not.
  const char *splitPhases();
  /// Why overlap-add is better for these shapes, or null if it is not.
  const char *preferOverlapAdd();
  /// Makes every tap a phase of its own, computed pointwise.
  void splitTaps();

  int64_t countConvolutions() const { return product(countRuns()); }
  void replace();

private:
  Shape countRuns() const;
  Value buildConv(Value data, Value weights, const Shape &runIndex);

  ConvTransposeOp op;
  PlainBuilder graph;
  Window window;
  Shape input, kernel;
  std::vector<Phases> axes;
};
} // namespace

Shape Decomposition::countRuns() const {
  Shape counts;
  for (const Phases &axis : axes)
    counts.push_back(std::ssize(axis.runs));
  return counts;
}

const char *Decomposition::splitPhases() {
  // The phases must come out in row-major order, with groups inside them. So an
  // axis merges its phases only if everything inside them is one convolution.
  bool mayMerge = op.getGroups() == 1;
  for (const WindowAxis &axis : llvm::reverse(window)) {
    std::optional<Phases> phases = splitIntoPhases(axis, mayMerge);
    if (!phases)
      return "some phases have no taps";
    mayMerge &= phases->runs.size() == 1;
    axes.insert(axes.begin(), *phases);
  }
  if (countConvolutions() > kMaxConvolutions)
    return "phases would need too many convolutions";
  return nullptr;
}

const char *Decomposition::preferOverlapAdd() {
  constexpr int64_t kFewChannels = 8;
  if (llvm::all_of(ArrayRef(input).drop_front(kFirstSpatialAxis),
                   [](int64_t extent) { return extent == 1; }))
    return "the input is one pixel";
  int64_t channels = kernel[1];
  for (const WindowAxis &axis : window)
    channels *= axis.stride;
  if (op.getGroups() == 1 && channels < kFewChannels &&
      kernel[0] >= kFewChannels)
    return "phases would have few channels";
  return nullptr;
}

void Decomposition::splitTaps() {
  axes.clear();
  for (const WindowAxis &axis : window) {
    PhaseRun run;
    for (int64_t tap = 0; tap < axis.size; ++tap)
      run.taps.push_back({tap});
    axes.push_back({{run}, axis});
  }
}

/// `weights` is `[groups, inputs, outputs, taps]`. The result's channels are
/// `[phases, groups, outputs]`.
Value Decomposition::buildConv(Value data, Value weights,
                               const Shape &runIndex) {
  SmallVector<const PhaseRun *> runs;
  Window convWindow;
  Shape phaseCounts, tapCounts;
  for (auto [axis, index] : llvm::zip(axes, runIndex)) {
    runs.push_back(&axis.runs[index]);
    convWindow.push_back(runs.back()->window);
    phaseCounts.push_back(std::ssize(runs.back()->taps));
    tapCounts.push_back(runs.back()->window.size);
  }
  Shape picked;
  forEachIndex(phaseCounts, [&](const Shape &phase) {
    forEachIndex(tapCounts, [&](const Shape &tap) {
      int64_t flat = 0;
      for (size_t axis = 0; axis < runs.size(); ++axis)
        flat =
            flat * window[axis].size + runs[axis]->taps[phase[axis]][tap[axis]];
      picked.push_back(flat);
    });
  });
  if (!llvm::equal(picked, llvm::seq(getShape(weights).back())))
    weights = graph.create<GatherOp>(weights, graph.indices(picked), 3);

  int64_t groups = op.getGroups(), inputs = kernel[0] / groups;
  int64_t outputs = kernel[1], phases = product(phaseCounts);
  weights =
      graph.transpose(graph.reshape(weights, {groups, inputs, outputs, phases,
                                              product(tapCounts)}),
                      {0, 3, 2, 1, 4});
  tapCounts.insert(tapCounts.begin(), {groups * phases * outputs, inputs});
  Value result =
      graph.conv(data, graph.reshape(weights, tapCounts), convWindow, groups);
  auto conv = result.getDefiningOp<ConvOp>();
  conv.setKind(conv.inferKind());
  inheritAttributes(op, conv);
  conv->setDiscardableAttr(
      kTransposedAttr,
      DenseI64ArrayAttr::get(op.getContext(),
                             {kernel[0], groups * outputs, groups}));
  if (groups == 1 || phases == 1)
    return result;

  Shape order;
  forEachIndex({phases, groups, outputs}, [&](const Shape &i) {
    order.push_back((i[1] * phases + i[0]) * outputs + i[2]);
  });
  return graph.create<GatherOp>(result, graph.indices(order), kChannelAxis);
}

void Decomposition::replace() {
  Value data = graph.read(op, 0);
  Value weights = graph.reshape(
      graph.read(op, 1), {op.getGroups(), kernel[0] / op.getGroups(), kernel[1],
                          product(ArrayRef(kernel).drop_front(2))});

  SmallVector<Value> parts;
  forEachIndex(countRuns(), [&](const Shape &runIndex) {
    parts.push_back(buildConv(data, weights, runIndex));
  });
  Value result = graph.concat(parts, kChannelAxis);
  Window interleave;
  for (const Phases &axis : axes)
    interleave.push_back(axis.interleave);
  if (interleave != Window(axes.size()))
    result = graph.overlapAdd(result, interleave);
  graph.replace(result);
}

LogicalResult relayout::decomposeConvTranspose(ConvTransposeOp op,
                                               RewriterBase &rewriter,
                                               TransposeAlgorithm algorithm,
                                               const Decisions &decisions) {
  Decomposition decomposition(op, rewriter);
  const char *reason = algorithm == TransposeAlgorithm::OverlapAdd
                           ? "it was asked for"
                           : decomposition.splitPhases();
  if (!reason && algorithm == TransposeAlgorithm::Auto)
    reason = decomposition.preferOverlapAdd();

  if (reason) {
    // The product has a channel for each tap of each output channel.
    Shape taps = getOperandShape(op, 0), kernel = getOperandShape(op, 1);
    taps[kChannelAxis] = op.getGroups() * product(kernel) / kernel[0];
    if (!isWithinLimit(taps))
      return decisions.declined(rewriter, op,
                                "overlap-add would exceed the size limit");
    decomposition.splitTaps();
    decisions.made(op.getLoc(), Twine("used overlap-add, as ") + reason);
  } else {
    decisions.made(op.getLoc(),
                   llvm::formatv("computed the phases in {0} convolution(s)",
                                 decomposition.countConvolutions()));
  }
  decomposition.replace();
  return success();
}

namespace {
struct DecomposeConvTransposePass
    : relayout::impl::DecomposeConvTransposePassBase<
          DecomposeConvTransposePass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ProgramOrderScope ordered(getOperation());
    RewritePatternSet patterns(&getContext());
    populateDecomposeConvTransposePatterns(patterns, algorithm);
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace

void relayout::populateDecomposeConvTransposePatterns(
    RewritePatternSet &patterns, TransposeAlgorithm algorithm) {
  addPattern(patterns, decomposeConvTranspose, algorithm,
             Decisions(DecomposeConvTransposePass::getArgumentName()));
}
