//===- Movement.cpp - Rules for joining, cutting and repeating ------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static LogicalResult importConcat(Node &node, SizedBuilder &graph) {
  SmallVector<Value> inputs = node.getInputs();
  std::optional<int64_t> attribute = node.getInt("axis");
  if (!attribute)
    return node.emitError() << "Concat needs an axis";
  // Exporters write an empty list for a part of any rank that is not there.
  auto isNothing = [](Value input) { return getShape(input) == Shape{0}; };
  if (!llvm::all_of(inputs, isNothing))
    llvm::erase_if(inputs, isNothing);
  FailureOr<int64_t> axis = node.resolveAxis(*attribute, getRank(inputs[0]));
  return failed(axis) ? failure() : node.yield(graph.concat(inputs, *axis));
}

static LogicalResult importSplit(Node &node, SizedBuilder &graph) {
  Value input = node.getInput(0);
  FailureOr<int64_t> axis = node.getAxis(0, getRank(input));
  FailureOr<Sizes> sizes = node.getSizeList("split", 1, /*inputOpset=*/13);
  if (failed(axis) || failed(sizes))
    return failure();
  Size extent = graph.getSizes(input)[*axis];
  int64_t parts = node.getNumOutputs();
  std::optional<int64_t> declared = node.getInt("num_outputs");
  if (declared.value_or(parts) != parts)
    return node.emitError() << "num_outputs is " << *declared
                            << ", but there are " << parts << " outputs";
  if (sizes->empty()) {
    // Only `num_outputs` lets the last part be smaller.
    sizes->assign(parts,
                  declared ? divCeil(extent, parts) : divFloor(extent, parts));
    if (declared)
      sizes->back() = extent - sizes->front() * (parts - 1);
  }
  Size total = std::accumulate(sizes->begin(), sizes->end(), Size());
  if (std::ssize(*sizes) != parts ||
      llvm::any_of(
          *sizes,
          [](const Size &n) { return isAtMost(n, -1) || !n.isModest(); }) ||
      isImpossible({total, extent, /*isEquality=*/true, ""}))
    return node.emitError()
           << "cannot split an axis of " << graph.describe(extent) << " into "
           << parts << " parts of " << graph.describe(*sizes);

  // This reshape moves nothing, and has the parts checked to be the whole.
  Sizes whole = graph.getSizes(input);
  whole[*axis] = total;
  input = graph.reshape(input, whole);
  SmallVector<Value> results;
  Size start;
  for (const Size &size : *sizes) {
    results.push_back(graph.slice(input, *axis, start, size));
    start += size;
  }
  return node.yield(results);
}

/// Where a slice's `bound` lies along `axis`, from `least` to `most`.
static Size resolveBound(SizedBuilder &graph, const Sizes &sizes, int64_t axis,
                         Size bound, const Size &least, const Size &most) {
  // For no limit at all, exporters write about 2^31, 2^63 or 10^9, or the count
  // of all elements.
  const Size &extent = sizes[axis];
  bool isFixed = extent.isConstant() && bound.isConstant();
  int64_t noLimit = isFixed ? kMaxElements + 1 : 999'999'999;
  if (bound.getConstantPart() >= noLimit ||
      (!isFixed && bound == product(sizes)))
    return most;
  if (bound.getConstantPart() <= -noLimit)
    return graph.min(least, most);
  // One that is negative counts from the end.
  if (graph.isAtMost(bound, -1))
    bound += extent;
  else
    bound += extent * graph.min(graph.max(-bound, 0), 1);
  return graph.min(graph.max(bound, least), most);
}

/// Slices one axis as Python does.
static Value sliceAxis(SizedBuilder &graph, Value input, int64_t axis,
                       const Size &start, const Size &end, int64_t step) {
  Sizes sizes = graph.getSizes(input);
  step = std::clamp(step, -kMaxElements, kMaxElements);
  Size last = sizes[axis] - (step > 0 ? 0 : 1);
  Size first = resolveBound(graph, sizes, axis, start, 0, last),
       stop = resolveBound(graph, sizes, axis, end, step > 0 ? 0 : -1, last);
  Size count = divCeil(graph.max(step > 0 ? stop - first : first - stop, 0),
                       std::abs(step));
  if (graph.isAtMost(count, 0))
    return graph.slice(input, axis, 0, 0);
  if (step > 0)
    return graph.slice(input, axis, first, count, count == 1 ? 1 : step);
  if (isStatic(toShape({sizes[axis], first, count})))
    return take(graph, input, axis, count.toExtent(),
                [&](int64_t i) { return first.toExtent() + i * step; });
  return reverse(
      graph, graph.slice(input, axis, first + (count - 1) * step, count, -step),
      axis);
}

static LogicalResult importSlice(Node &node, SizedBuilder &graph) {
  constexpr int64_t kInputOpset = 10;
  FailureOr<Sizes> starts = node.getSizeList("starts", 1, kInputOpset);
  FailureOr<Sizes> ends = node.getSizeList("ends", 2, kInputOpset);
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

  Value result = node.getInput(0);
  axes = node.resolveAxes(*axes, getRank(result));
  if (failed(axes))
    return failure();
  for (auto [axis, start, end, step] :
       llvm::zip(*axes, *starts, *ends, *steps)) {
    if (step == 0)
      return node.emitError() << "a step must not be 0";
    result = sliceAxis(graph, result, axis, start, end, step);
  }
  return node.yield(result);
}

static LogicalResult importExpand(Node &node, SizedBuilder &graph) {
  FailureOr<Sizes> extents = node.getSizes(1, "shape");
  if (failed(extents))
    return failure();
  return node.yield(expand(graph, node.getInput(0), *extents));
}

/// Joins copies of `input` along some of its axes, in one broadcast.
static Value repeatAxes(SizedBuilder &graph, Value input,
                        ArrayRef<int64_t> axes, const Sizes &repeats) {
  Sizes shape = graph.getSizes(input), split{1}, counts{1};
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis))) {
      split.back() *= extent;
      continue;
    }
    split.insert(split.end(), {1, extent});
    counts.insert(counts.end(), {repeats[axis], 1});
    extent *= repeats[axis];
  }
  if (absl::Status status = checkShape(toShape(shape)); !status.ok())
    return graph.fail(messageOf(status), input);
  return graph.reshape(graph.broadcast(graph.reshape(input, split), counts),
                       shape);
}

static LogicalResult importTile(Node &node, SizedBuilder &graph) {
  Shape shape = getShape(node.getInput(0));
  FailureOr<Sizes> repeats = node.getSizes(1, "repeats");
  if (failed(repeats))
    return failure();
  if (repeats->size() != shape.size() ||
      llvm::any_of(*repeats, [](const Size &n) {
        return isAtMost(n, -1) || !n.isModest();
      }))
    return node.emitError()
           << "repeats " << graph.describe(*repeats) << " must be "
           << shape.size() << " numbers from 0 to " << kMaxElements;

  // Repeating an axis of extent 1 is a broadcast, which moves no data.
  Sizes broadcast = *repeats;
  for (auto [extent, repeat] : llvm::zip(shape, broadcast))
    if (extent != 1)
      repeat = 1;
  Value result = expand(graph, node.getInput(0), broadcast);
  Shape axes;
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    if ((*repeats)[axis] != broadcast[axis])
      axes.push_back(axis);
  // Each takes two axes of the broadcast.
  constexpr size_t kAtOnce = (Layout::kMaxRank - 1) / 2;
  for (size_t first = 0; first < axes.size() && !graph.failed();
       first += kAtOnce)
    result = repeatAxes(graph, result,
                        ArrayRef(axes).drop_front(first).take_front(kAtOnce),
                        *repeats);
  return node.yield(result);
}

ArrayRef<Rule> importer::getMovementRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Concat", 4, 1, importConcat},
      {"Expand", 8, 2, importExpand},
      {"Slice", 1, 1, importSlice},
      {"Slice", 10, 3, importSlice},
      {"Split", 2, 1, importSplit},
      {"Tile", 6, 2, importTile},
  });
  return kRules;
}
