//===- Window.cpp - Rules for convolution and pooling ---------------------===//

#include "dialects/onnx/rules/Rules.h"

#include "lib/window/Padding.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

namespace {
/// A window whose `auto_pad` has not been applied yet.
struct WindowSpec {
  Window window;
  /// The input's spatial extents.
  Shape extents;
  /// Set if the pads follow from the extents.
  std::optional<OddPad> same;
};
} // namespace

/// Reads a list with `length` entries, which is empty if it is absent.
static FailureOr<Shape> getSizes(Node &node, StringRef name, size_t length) {
  Shape list = node.getInts(name).value_or(Shape());
  if ((!list.empty() && list.size() != length) ||
      llvm::any_of(list, [](int64_t n) { return n < 0 || n > kMaxElements; }))
    return node.emitError() << name << " " << toString(list) << " must be "
                            << length << " numbers from 0 to " << kMaxElements;
  return list;
}

static FailureOr<WindowSpec> readWindow(Node &node, ArrayRef<int64_t> sizes) {
  Shape input = getShape(node.getInput(0));
  if (input.size() != sizes.size() + kFirstSpatialAxis)
    return node.emitError()
           << "window " << toString(sizes.vec())
           << " does not match the spatial axes of input " << toString(input);
  Shape extents(input.begin() + kFirstSpatialAxis, input.end());

  FailureOr<StringRef> autoPad = node.getChoice(
      "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  FailureOr<Shape> pads = getSizes(node, "pads", 2 * sizes.size());
  if (failed(autoPad) || failed(pads))
    return failure();
  absl::StatusOr<Window> window =
      makeWindow(sizes, node.getInts("strides").value_or(Shape()),
                 node.getInts("dilations").value_or(Shape()), *pads);
  if (!window.ok())
    return node.emitError() << messageOf(window.status());
  if (*autoPad != "NOTSET" && hasPadding(*window))
    return node.emitError()
           << "pads " << toString(*pads) << " contradict auto_pad " << *autoPad;

  WindowSpec spec{*window, extents, std::nullopt};
  if (autoPad->starts_with("SAME"))
    spec.same = *autoPad == "SAME_UPPER" ? OddPad::After : OddPad::Before;
  return spec;
}

/// The window of a convolution, whose sizes are those of its kernel.
static FailureOr<WindowSpec> readKernelWindow(Node &node, Value weights) {
  Shape kernel = getShape(weights);
  if (kernel.size() <= kFirstSpatialAxis)
    return node.emitError()
           << "kernel " << toString(kernel) << " has no spatial axes";
  Shape sizes(kernel.begin() + kFirstSpatialAxis, kernel.end());
  if (Shape declared = node.getInts("kernel_shape").value_or(sizes);
      declared != sizes)
    return node.emitError() << "kernel_shape " << toString(declared)
                            << " does not match kernel " << toString(kernel);
  return readWindow(node, sizes);
}

/// Applies `auto_pad`. Pads that depend on an open extent cannot be the
/// window's own, so they surround `input` with `value` instead.
static Window resolvePads(SizedBuilder &graph, WindowSpec spec, Value &input,
                          double value) {
  if (!spec.same)
    return spec.window;
  for (auto [slot, axis, extent] : llvm::enumerate(spec.window, spec.extents)) {
    if (extent != kDynamic || axis.stride == 1 || axis.span() == 1) {
      padToSame(axis, extent == kDynamic ? 1 : extent, *spec.same);
      continue;
    }
    auto dim = static_cast<int64_t>(kFirstSpatialAxis + slot);
    auto [before, after] =
        getSamePads(axis, graph.getSizes(input)[dim], *spec.same);
    input = graph.pad(input, dim, before, after, value);
  }
  return spec.window;
}

static LogicalResult yieldWithBias(Node &node, SizedBuilder &graph,
                                   Value result) {
  Value bias = node.getInput(2);
  if (!bias || graph.failed())
    return node.yield(result);
  Shape shape = getShape(result);
  if (failed(checkLength(node, "bias", bias, shape[kChannelAxis])))
    return failure();
  return node.yield(graph.add(result, graph.alongChannels(bias, shape.size())));
}

FailureOr<Window> importer::readConvWindow(Node &node, SizedBuilder &graph,
                                           Value &input, Value kernel) {
  FailureOr<WindowSpec> spec = readKernelWindow(node, kernel);
  if (failed(spec))
    return failure();
  return resolvePads(graph, *spec, input, 0);
}

static LogicalResult checkFloats(Node &node) {
  if (holdsIntegers(node.getInput(0)))
    return node.emitError()
           << "the input must hold floats, not "
           << toString(*getElementType(node.getInput(0).getType()));
  return success();
}

static LogicalResult importConv(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  if (failed(checkFloats(node)))
    return failure();
  FailureOr<Window> window = readConvWindow(node, graph, x, node.getInput(1));
  if (failed(window))
    return failure();
  return yieldWithBias(node, graph,
                       graph.conv(x, node.getInput(1), *window,
                                  node.getInt("group").value_or(1)));
}

static LogicalResult importConvTranspose(Node &node, SizedBuilder &graph) {
  FailureOr<WindowSpec> spec = readKernelWindow(node, node.getInput(1));
  if (failed(spec) || failed(checkFloats(node)))
    return failure();
  size_t rank = spec->window.size();
  // Some exporters put the batch and channels in `output_shape` too.
  bool isWhole = node.getInts("output_shape").value_or(Shape()).size() > rank;
  FailureOr<Shape> outputShape =
      getSizes(node, "output_shape", isWhole ? kFirstSpatialAxis + rank : rank);
  FailureOr<Shape> outputPadding = getSizes(node, "output_padding", rank);
  if (failed(outputShape) || failed(outputPadding))
    return failure();
  outputPadding->resize(rank);

  for (auto [index, axis, positions, added] :
       llvm::enumerate(spec->window, spec->extents, *outputPadding)) {
    if (positions == kDynamic && !outputShape->empty())
      return refuseOpenSize(node.getLoc());
    // The pads for SAME are those for any number of positions.
    positions = positions == kDynamic ? 1 : positions;
    if (!outputShape->empty())
      padToCover(axis, positions, ArrayRef(*outputShape).take_back(rank)[index],
                 added, spec->same.value_or(OddPad::Before));
    else if (spec->same)
      padToCover(axis, positions, positions * axis.stride, added, *spec->same);
    else
      axis.padAfter -= added;
  }
  return yieldWithBias(node, graph,
                       graph.convTranspose(node.getInput(0), node.getInput(1),
                                           spec->window,
                                           node.getInt("group").value_or(1)));
}

template <ReduceKind Kind>
static LogicalResult importPool(Node &node, SizedBuilder &graph) {
  FailureOr<WindowSpec> spec =
      readWindow(node, node.getInts("kernel_shape").value_or(Shape()));
  if (failed(spec))
    return failure();
  // This orders the indices that a max pool can give, which are not supported.
  if (Kind == ReduceKind::Max)
    node.skip("storage_order");
  if (Kind != ReduceKind::Max && failed(checkFloats(node)))
    return failure();
  Value x = node.getInput(0);
  bool countsPads =
      Kind == ReduceKind::Mean && node.getFlag("count_include_pad");
  bool ceilMode = node.getFlag("ceil_mode");
  Value padded = x;
  Window window = resolvePads(graph, *spec, padded,
                              Kind == ReduceKind::Max ? getLowest(x) : 0);
  Value result = graph.pool(Kind, padded, window, ceilMode, countsPads);
  if (Kind == ReduceKind::Mean && !countsPads && padded != x) {
    // The same pool of ones gives the share of each window that is no pad.
    Sizes sizes = graph.getSizes(x);
    sizes[0] = sizes[kChannelAxis] = 1;
    Value ones = graph.broadcast(graph.splat(x, 1), sizes);
    window = resolvePads(graph, *spec, ones, 0);
    result = graph.div(result, graph.pool(Kind, ones, window, ceilMode));
  }
  return node.yield(result);
}

ArrayRef<Rule> importer::getWindowRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"AveragePool", 1, 1, importPool<ReduceKind::Mean>},
      {"Conv", 1, 2, importConv},
      {"ConvTranspose", 1, 2, importConvTranspose},
      {"MaxPool", 1, 1, importPool<ReduceKind::Max>},
  });
  return kRules;
}
