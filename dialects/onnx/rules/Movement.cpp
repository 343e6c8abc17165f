//===- Movement.cpp - Rules for joining, cutting and padding --------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static LogicalResult importConcat(Node &node, GraphBuilder &graph) {
  SmallVector<Value> inputs = node.getInputs();
  Value first = inputs.front();
  llvm::erase_if(inputs, isEmpty);
  std::optional<int64_t> attribute = node.getInt("axis");
  if (!attribute)
    return node.emitError() << "Concat needs an axis";
  if (inputs.empty())
    return node.yield(first);
  FailureOr<int64_t> axis = node.resolveAxis(*attribute, getRank(inputs[0]));
  return failed(axis) ? failure() : node.yield(graph.concat(inputs, *axis));
}

/// As `GraphBuilder::slice`, for an extent that may be 0.
static Value sliceOrEmpty(GraphBuilder &graph, Value input, int64_t axis,
                          int64_t start, int64_t extent, int64_t step = 1) {
  if (extent > 0 && !isEmpty(input))
    return graph.slice(input, axis, start, extent, extent > 1 ? step : 1);
  Shape shape = getShape(input);
  shape[axis] = extent;
  return makeEmpty(graph, input, shape);
}

static LogicalResult importSplit(Node &node, GraphBuilder &graph) {
  Value input = node.getInput(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis").value_or(0), getRank(input));
  FailureOr<Shape> sizes = node.getList("split", 1, /*inputOpset=*/13);
  if (failed(axis) || failed(sizes))
    return failure();
  int64_t extent = getShape(input)[*axis], parts = node.getNumOutputs();
  if (extent == kDynamic)
    return refuseSymbolicBatch(node.getLoc());
  std::optional<int64_t> declared = node.getInt("num_outputs");
  if (declared.value_or(parts) != parts)
    return node.emitError() << "num_outputs is " << *declared
                            << ", but there are " << parts << " outputs";
  if (sizes->empty()) {
    // Only `num_outputs` lets the last part be smaller.
    sizes->assign(parts, declared ? divCeil(extent, parts) : extent / parts);
    if (declared)
      sizes->back() = extent - (parts - 1) * sizes->front();
  }
  if (std::ssize(*sizes) != parts ||
      llvm::any_of(*sizes, [&](int64_t n) { return n < 0 || n > extent; }) ||
      llvm::sum_of(*sizes) != extent)
    return node.emitError() << "cannot split an axis of " << extent << " into "
                            << parts << " parts of " << toString(*sizes);

  SmallVector<Value> results;
  int64_t start = 0;
  for (int64_t size : *sizes) {
    results.push_back(sliceOrEmpty(graph, input, *axis, start, size));
    start += size;
  }
  return node.yield(results);
}

/// Slices one static axis as Python does.
static FailureOr<Value> sliceAxis(Node &node, GraphBuilder &graph, Value input,
                                  int64_t axis, int64_t start, int64_t end,
                                  int64_t step) {
  if (step == 0)
    return node.emitError() << "a step must not be 0";
  int64_t extent = getShape(input)[axis];
  if (extent == 0)
    return input;
  step = std::clamp(step, -extent, extent);
  auto resolve = [&](int64_t bound, int64_t least, int64_t most) {
    return std::clamp(bound < 0 ? bound + extent : bound, least, most);
  };
  if (step > 0) {
    start = resolve(start, 0, extent);
    int64_t length = std::max(resolve(end, 0, extent), start) - start;
    return sliceOrEmpty(graph, input, axis, start, divCeil(length, step), step);
  }
  start = resolve(start, 0, extent - 1);
  int64_t length = start - std::min(resolve(end, -1, extent - 1), start);
  if (isEmpty(input))
    return sliceOrEmpty(graph, input, axis, 0, divCeil(length, -step));
  return take(node, graph, input, axis, divCeil(length, -step),
              [&](int64_t i) { return start + i * step; });
}

static FailureOr<Extents> getEnds(Node &node) {
  if (node.getOpset() >= 10)
    return node.getExtents(2, "ends");
  Extents ends;
  for (int64_t end : node.getInts("ends").value_or(Shape()))
    ends.push_back({end});
  return ends;
}

static LogicalResult importSlice(Node &node, GraphBuilder &graph) {
  constexpr int64_t kInputOpset = 10;
  FailureOr<Shape> starts = node.getList("starts", 1, kInputOpset);
  FailureOr<Extents> ends = getEnds(node);
  FailureOr<Shape> axes = node.getList("axes", 3, kInputOpset);
  FailureOr<Shape> steps = node.getList("steps", 4, kInputOpset);
  if (failed(starts) || failed(ends) || failed(axes) || failed(steps))
    return failure();
  if (axes->empty())
    axes = getAxesFrom(0, std::ssize(*starts));
  if (steps->empty())
    steps->assign(starts->size(), 1);
  if (!llvm::all_equal(
          {starts->size(), ends->size(), axes->size(), steps->size()}))
    return node.emitError()
           << "starts, ends, axes and steps must have the same length";

  FailureOr<Value> result = node.getInput(0);
  Extents extents = node.getBatch().getExtents(*result);
  axes = node.resolveAxes(*axes, std::ssize(extents));
  if (failed(axes))
    return failure();
  for (auto [axis, start, end, step] :
       llvm::zip(*axes, *starts, *ends, *steps)) {
    if (start == 0 && step == 1 &&
        (end == extents[axis] || end.count >= kMaxElements))
      continue;
    if (extents[axis].isBatched || end.isBatched)
      return refuseSymbolicBatch(node.getLoc());
    result = sliceAxis(node, graph, *result, axis, start, end.count, step);
    if (failed(result))
      return failure();
  }
  return node.yield(*result);
}

/// The element that a pad repeats at `index`, which may be outside `extent`.
static int64_t foldIndex(StringRef mode, int64_t index, int64_t extent) {
  if (mode == "edge" || extent == 1)
    return std::clamp<int64_t>(index, 0, extent - 1);
  int64_t period = mode == "wrap" ? extent : 2 * (extent - 1);
  int64_t phase = index - divFloor(index, period) * period;
  return phase < extent ? phase : period - phase;
}

/// The leading pad of every axis, then the trailing ones.
static FailureOr<Shape> getPads(Node &node, int64_t rank) {
  FailureOr<Shape> given = node.getList("pads", 1, /*inputOpset=*/11);
  FailureOr<Shape> axes = node.getIntegers(3, "axes");
  if (failed(given) || failed(axes))
    return failure();
  axes = node.resolveAxes(axes->empty() ? getAxesFrom(0, rank) : *axes, rank);
  if (failed(axes))
    return failure();
  if (given->size() != 2 * axes->size() ||
      llvm::any_of(*given, [](int64_t pad) {
        return pad < -kMaxElements || pad > kMaxElements;
      }))
    return node.emitError()
           << "pads " << toString(*given) << " must be " << 2 * axes->size()
           << " numbers of at most " << kMaxElements;
  Shape pads(2 * rank);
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
static FailureOr<Value> joinBorder(Node &node, GraphBuilder &graph, Value input,
                                   int64_t axis, int64_t count, bool isBefore) {
  if (count == 0)
    return input;
  Extents extents = node.getBatch().getExtents(node.getInput(0));
  for (auto [extent, own] : llvm::zip(extents, getShape(input)))
    if (!extent.isBatched)
      extent.count = own;
  extents[axis] = {count};
  FailureOr<Value> border =
      expand(node, graph, graph.reshape(node.getInput(2), {}), extents);
  if (failed(border))
    return failure();
  return isBefore ? graph.concat({*border, input}, axis)
                  : graph.concat({input, *border}, axis);
}

static LogicalResult importPad(Node &node, GraphBuilder &graph) {
  FailureOr<Value> result = node.getInput(0);
  Shape shape = getShape(*result);
  int64_t rank = std::ssize(shape);
  FailureOr<StringRef> mode =
      node.getChoice("mode", {"constant", "reflect", "edge", "wrap"});
  FailureOr<Shape> pads = getPads(node, rank);
  std::optional<double> value = getPadValue(node);
  if (failed(mode) || failed(pads))
    return failure();

  for (int64_t axis : llvm::seq(rank)) {
    int64_t &before = (*pads)[axis], &after = (*pads)[rank + axis];
    if (before == 0 && after == 0)
      continue;
    if (shape[axis] == kDynamic)
      return refuseSymbolicBatch(node.getLoc());
    // A negative pad crops, before the others are added.
    int64_t start = std::max<int64_t>(-before, 0);
    int64_t extent = shape[axis] - start + std::min<int64_t>(after, 0);
    if (extent < 1)
      return node.emitError()
             << "pads " << before << " and " << after
             << " leave nothing of axis " << axis << " of " << toString(shape);
    result = graph.slice(*result, axis, start, extent);
    before += start;
    after = std::max<int64_t>(after, 0);
    if (*mode != "constant")
      result =
          take(node, graph, *result, axis, before + extent + after,
               [&](int64_t i) { return foldIndex(*mode, i - before, extent); });
    if (failed(result))
      return failure();
  }
  if (*mode != "constant" || llvm::count(*pads, 0) == 2 * rank)
    return node.yield(*result);
  if (value)
    return node.yield(graph.create<PadOp>(*result, *pads, *value));
  for (int64_t i = 0; i < 2 * rank && succeeded(result); ++i)
    result = joinBorder(node, graph, *result, i % rank, (*pads)[i], i < rank);
  return node.yieldOrFail(result);
}

static LogicalResult importExpand(Node &node, GraphBuilder &graph) {
  FailureOr<Extents> extents = node.getExtents(1, "shape");
  if (failed(extents))
    return failure();
  return node.yieldOrFail(expand(node, graph, node.getInput(0), *extents));
}

/// Joins `count` copies of `input` along a static axis.
static FailureOr<Value> repeatAxis(Node &node, GraphBuilder &graph, Value input,
                                   int64_t axis, int64_t count) {
  Shape shape = getShape(input);
  ArrayRef<int64_t> extents = shape;
  Shape split{mergeExtents(extents.take_front(axis)), 1,
              mergeExtents(extents.drop_front(axis))};
  shape[axis] *= count;
  if (absl::Status status = checkShape(shape); !status.ok())
    return node.emitError() << messageOf(status);
  Value copies =
      graph.create<BroadcastOp>(graph.reshape(input, split), Shape{count, 1});
  return graph.reshape(copies, shape);
}

static LogicalResult importTile(Node &node, GraphBuilder &graph) {
  Shape shape = getShape(node.getInput(0));
  FailureOr<Extents> repeats = node.getExtents(1, "repeats");
  if (failed(repeats))
    return failure();
  if (repeats->size() != shape.size() || llvm::any_of(*repeats, [](Extent n) {
        return n.count < 1 || n.count > kMaxElements;
      }))
    return node.emitError()
           << "repeats " << describe(*repeats) << " must be " << shape.size()
           << " numbers from 1 to " << kMaxElements;

  // Repeating an axis of extent 1 is a broadcast, which moves no data.
  Extents broadcast = *repeats;
  for (auto [extent, repeat] : llvm::zip(shape, broadcast))
    if (extent != 1)
      repeat = {1};
  FailureOr<Value> result = expand(node, graph, node.getInput(0), broadcast);
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    Extent repeat = (*repeats)[axis];
    if (failed(result) || repeat == broadcast[axis])
      continue;
    if (repeat.isBatched || shape[axis] == kDynamic)
      return refuseSymbolicBatch(node.getLoc());
    result = repeatAxis(node, graph, *result, axis, repeat.count);
  }
  return node.yieldOrFail(result);
}

ArrayRef<Rule> importer::getMovementRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Concat", 4, 1, importConcat, Accepts::EmptyTensors},
      {"Expand", 8, 2, importExpand},
      {"Pad", 2, 1, importPad},
      {"Pad", 11, 2, importPad},
      {"Slice", 1, 1, importSlice, Accepts::EmptyTensors},
      {"Slice", 10, 3, importSlice, Accepts::EmptyTensors},
      {"Split", 2, 1, importSplit},
      {"Tile", 6, 2, importTile},
  });
  return kRules;
}
