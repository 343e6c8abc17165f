//===- Pad.cpp - The rule for padding -------------------------------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// The element that a pad repeats at `index`, which may be outside `extent`.
static int64_t foldIndex(StringRef mode, int64_t index, int64_t extent) {
  if (mode == "edge" || extent == 1)
    return std::clamp<int64_t>(index, 0, extent - 1);
  int64_t period = mode == "wrap" ? extent : 2 * (extent - 1);
  int64_t phase = index - divFloor(index, period) * period;
  return phase < extent ? phase : period - phase;
}

/// The same for each of a list of indices, along an open axis.
static Value foldIndices(SizedBuilder &graph, StringRef mode, Value indices,
                         const Size &extent) {
  // A gather clamps what is past the end.
  if (mode == "edge")
    return graph.create<MaxOp>(indices, graph.splat(indices, 0));
  Value period = graph.scalar(mode == "wrap" ? extent : 2 * (extent - 1));
  if (mode != "wrap")
    indices = graph.create<AbsOp>(indices);
  // A negative rest counts from the end, and a period of 0 leaves one element.
  Value phase =
      graph.sub(indices, graph.mul(graph.div(indices, period), period));
  if (mode == "wrap")
    return phase;
  return graph.create<MinOp>(phase,
                             graph.create<AbsOp>(graph.sub(period, phase)));
}

/// The leading pad of every axis, then the trailing ones.
static FailureOr<Sizes> getPads(Node &node, SizedBuilder &graph, int64_t rank) {
  FailureOr<Sizes> given = node.getSizeList("pads", 1, /*inputOpset=*/11);
  FailureOr<Shape> axes = node.getIntegers(3, "axes");
  if (failed(given) || failed(axes))
    return failure();
  axes = node.resolveAxes(axes->empty() ? getAxesFrom(0, rank) : *axes, rank);
  if (failed(axes))
    return failure();
  if (given->size() != 2 * axes->size() ||
      !llvm::all_of(*given, std::mem_fn(&Size::isModest)))
    return node.emitError()
           << "pads " << graph.describe(*given) << " must be "
           << 2 * axes->size() << " numbers of at most " << kMaxElements;
  Sizes pads(2 * rank);
  for (auto [index, axis] : llvm::enumerate(*axes)) {
    pads[axis] = (*given)[index];
    pads[rank + axis] = (*given)[axes->size() + index];
  }
  return pads;
}

/// The padding value, if it is a constant that a double holds exactly.
static std::optional<double> getPadValue(Node &node) {
  if (node.getOpset() < 11)
    return node.getFloat("value").value_or(0);
  if (!node.hasInput(2))
    return 0;
  Value input = node.getInput(2);
  if (!node.getEvaluator().isKnown(input) || product(getShape(input)) != 1)
    return std::nullopt;
  std::optional<double> value = node.getScalar(2, "padding value");
  if (value && holdsIntegers(input) && std::abs(*value) >= 0x1p53)
    return std::nullopt;
  return value;
}

/// Joins `count` copies of the padding value to one end of an axis.
static Value joinBorder(Node &node, SizedBuilder &graph, Value input,
                        int64_t axis, const Size &count, bool isBefore) {
  if (count == 0 || graph.failed())
    return input;
  Sizes extents = graph.getSizes(input);
  extents[axis] = count;
  Value border = expand(graph, graph.reshape(node.getInput(2), {}), extents);
  return isBefore ? graph.concat({border, input}, axis)
                  : graph.concat({input, border}, axis);
}

static LogicalResult importPad(Node &node, SizedBuilder &graph) {
  Value result = node.getInput(0);
  Sizes shape = graph.getSizes(result);
  int64_t rank = std::ssize(shape);
  FailureOr<StringRef> mode =
      node.getChoice("mode", {"constant", "reflect", "edge", "wrap"});
  FailureOr<Sizes> pads = getPads(node, graph, rank);
  std::optional<double> value = getPadValue(node);
  if (failed(mode) || failed(pads))
    return failure();

  for (int64_t axis : llvm::seq(rank)) {
    Size &before = (*pads)[axis], &after = (*pads)[rank + axis];
    if (before == 0 && after == 0)
      continue;
    // A negative pad crops, before the others are added.
    Size start = graph.max(-before, 0), cut = graph.max(-after, 0);
    Size extent = shape[axis] - start - cut;
    if (graph.isAtMost(extent, *mode == "constant" ? -1 : 0))
      return node.emitError()
             << "pads " << graph.describe(before) << " and "
             << graph.describe(after) << " leave nothing of axis " << axis
             << " of " << graph.describe(shape);
    result = graph.slice(result, axis, start, extent);
    before += start;
    after += cut;
    if (*mode == "constant")
      continue;
    Size count = before + extent + after;
    if (isStatic(toShape({before, extent, after})))
      result = take(graph, result, axis, count.toExtent(), [&](int64_t i) {
        return foldIndex(*mode, i - before.toExtent(), extent.toExtent());
      });
    else
      result = graph.create<GatherOp>(
          result, foldIndices(graph, *mode, graph.iota(-before, count), extent),
          axis);
  }
  if (*mode != "constant" || llvm::count(*pads, 0) == 2 * rank)
    return node.yield(result);
  if (value && isStatic(toShape(*pads)))
    return node.yield(graph.create<PadOp>(result, toShape(*pads), *value));
  if (value) {
    for (int64_t axis : llvm::seq(rank))
      result =
          graph.pad(result, axis, (*pads)[axis], (*pads)[rank + axis], *value);
    return node.yield(result);
  }
  for (int64_t i = 0; i < 2 * rank; ++i)
    result = joinBorder(node, graph, result, i % rank, (*pads)[i], i < rank);
  return node.yield(result);
}

ArrayRef<Rule> importer::getPadRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Pad", 2, 1, importPad},
      {"Pad", 11, 2, importPad},
  });
  return kRules;
}
