//===- Reshape.cpp - Rules for ops that rearrange axes --------------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Reshapes input 0. Starting from the source of an earlier reshape lets the
/// two around a group norm cancel.
static LogicalResult yieldReshape(Node &node, GraphBuilder &graph,
                                  const Shape &shape) {
  Value input = node.getInput(0);
  if (auto earlier = input.getDefiningOp<ReshapeOp>())
    if (getShape(input) != shape)
      input = earlier.getInput();
  return node.yield(reshapeOrEmpty(graph, input, shape));
}

/// The number of elements, or nothing if that is not a valid extent.
static std::optional<Extent> multiply(ArrayRef<Extent> extents) {
  Extent total{1};
  for (auto [count, isBatched] : extents) {
    if (count < 0 || count > kMaxElements / std::max<int64_t>(total.count, 1) ||
        (isBatched && total.isBatched))
      return std::nullopt;
    total = {total.count * count, total.isBatched || isBatched};
  }
  return total;
}

/// Replaces each 0 in `to` that copies an extent, and the -1 that takes the
/// rest. Returns whether the result has the elements of `from`.
static bool resolveShape(ArrayRef<Extent> from, Extents &to, bool copiesZeros) {
  Extent *rest = nullptr;
  for (auto [axis, extent] : llvm::enumerate(to)) {
    if (extent.count == 0 && copiesZeros && axis < from.size()) {
      extent = from[axis];
    } else if (extent.count == -1 && !rest) {
      extent = {1};
      rest = &extent;
    }
  }
  std::optional<Extent> total = multiply(from), given = multiply(to);
  if (!total || !given || (rest && given->count == 0))
    return false;
  if (rest)
    *rest = {total->count / given->count,
             total->isBatched && !given->isBatched};
  return multiply(to) == total;
}

static LogicalResult importReshape(Node &node, GraphBuilder &graph) {
  Extents from = node.getBatch().getExtents(node.getInput(0));
  FailureOr<Extents> written = node.getExtents(1, "shape");
  if (failed(written))
    return failure();
  Extents to = *written;
  if (!resolveShape(from, to, !node.getFlag("allowzero")))
    return node.emitError() << "cannot reshape " << describe(from) << " to "
                            << describe(*written)
                            << (isStatic(getShape(node.getInput(0)))
                                    ? ""
                                    : " for every batch; pass --input-shape");
  Shape shape;
  llvm::append_range(shape, llvm::map_range(to, std::mem_fn(&Extent::getDim)));
  return yieldReshape(node, graph, shape);
}

static LogicalResult importFlatten(Node &node, GraphBuilder &graph) {
  Shape shape = getShape(node.getInput(0));
  int64_t rank = std::ssize(shape), written = node.getInt("axis").value_or(1);
  FailureOr<int64_t> axis =
      written == rank ? rank : node.resolveAxis(written, rank);
  if (failed(axis))
    return failure();
  return yieldReshape(node, graph,
                      mergeAxes(mergeAxes(shape, *axis, rank), 0, *axis));
}

static LogicalResult importSqueeze(Node &node, GraphBuilder &graph) {
  Shape from = getShape(node.getInput(0)), to;
  FailureOr<Shape> axes = node.getList("axes", 1, /*inputOpset=*/13);
  if (succeeded(axes))
    axes = node.resolveAxes(*axes, std::ssize(from));
  if (failed(axes))
    return failure();
  for (int64_t axis : llvm::seq(std::ssize(from))) {
    bool isNamed = llvm::is_contained(*axes, axis);
    if (from[axis] == kDynamic && (isNamed || axes->empty()))
      return refuseSymbolicBatch(node.getLoc());
    if (isNamed && from[axis] != 1)
      return node.emitError()
             << "cannot squeeze axis " << axis << " of " << toString(from);
    if (axes->empty() ? from[axis] != 1 : !isNamed)
      to.push_back(from[axis]);
  }
  return yieldReshape(node, graph, to);
}

static LogicalResult importUnsqueeze(Node &node, GraphBuilder &graph) {
  Shape shape = getShape(node.getInput(0));
  FailureOr<Shape> axes = node.getList("axes", 1, /*inputOpset=*/13);
  if (succeeded(axes))
    axes = node.resolveAxes(*axes, std::ssize(shape) + std::ssize(*axes));
  if (failed(axes))
    return failure();
  llvm::sort(*axes);
  for (int64_t axis : *axes)
    shape.insert(shape.begin() + axis, 1);
  return yieldReshape(node, graph, shape);
}

static LogicalResult importIdentity(Node &node, GraphBuilder &) {
  return node.yield(node.getInput(0));
}

static LogicalResult importTranspose(Node &node, GraphBuilder &graph) {
  Value input = node.getInput(0);
  Shape reversed = getAxesFrom(0, getRank(input));
  std::ranges::reverse(reversed);
  return node.yield(
      graph.transpose(input, node.getInts("perm").value_or(reversed)));
}

namespace {
/// What DepthToSpace and SpaceToDepth have in common.
struct Blocks {
  int64_t size;
  /// Whether the depth is ordered by channel first, rather than by position.
  bool isChannelMajor;
};
} // namespace

static FailureOr<Blocks> getBlocks(Node &node) {
  FailureOr<StringRef> mode = node.getChoice("mode", {"DCR", "CRD"});
  if (failed(mode))
    return failure();
  Shape shape = getShape(node.getInput(0));
  if (shape.size() != 4)
    return node.emitError()
           << "input " << toString(shape) << " must have 4 axes";
  if (mergeExtents(ArrayRef(shape).drop_front()) == kDynamic)
    return refuseSymbolicBatch(node.getLoc());
  int64_t size = node.getInt("blocksize").value_or(0);
  if (size < 1 || size > kMaxElements)
    return node.emitError()
           << "blocksize (" << size << ") must be from 1 to " << kMaxElements;
  return Blocks{size, *mode == "CRD"};
}

static LogicalResult importDepthToSpace(Node &node, GraphBuilder &graph) {
  FailureOr<Blocks> blocks = getBlocks(node);
  if (failed(blocks))
    return failure();
  Value x = node.getInput(0);
  int64_t depth = getShape(x)[kChannelAxis], taps = blocks->size * blocks->size;
  if (depth % taps != 0)
    return node.emitError() << "the square of blocksize (" << blocks->size
                            << ") must divide the channels (" << depth << ")";
  if (holdsIntegers(x)) {
    Shape shape = getShape(x);
    int64_t size = blocks->size, channels = depth / taps;
    x = blocks->isChannelMajor
            ? graph.transpose(graph.reshape(x, {shape[0], channels, size, size,
                                                shape[2], shape[3]}),
                              {0, 1, 4, 2, 5, 3})
            : graph.transpose(graph.reshape(x, {shape[0], size, size, channels,
                                                shape[2], shape[3]}),
                              {0, 3, 4, 1, 5, 2});
    return node.yield(graph.reshape(
        x, {shape[0], channels, shape[2] * size, shape[3] * size}));
  }
  // For floats there is a form that works in blocked layouts.
  if (blocks->isChannelMajor && depth != taps)
    x = graph.create<ShuffleOp>(x, kChannelAxis, depth / taps);
  return node.yield(graph.overlapAdd(
      x, Window(2, {.size = blocks->size, .stride = blocks->size})));
}

static LogicalResult importSpaceToDepth(Node &node, GraphBuilder &graph) {
  FailureOr<Blocks> blocks = getBlocks(node);
  if (failed(blocks))
    return failure();
  Value x = node.getInput(0);
  Shape shape = getShape(x);
  int64_t size = blocks->size, rows = shape[2] / size,
          columns = shape[3] / size;
  if (shape[2] % size != 0 || shape[3] % size != 0)
    return node.emitError()
           << "blocksize (" << size << ") must divide the height and width of "
           << toString(shape);
  x = graph.reshape(x, {shape[0], shape[1], rows, size, columns, size});
  x = graph.transpose(x, blocks->isChannelMajor ? Shape{0, 1, 3, 5, 2, 4}
                                                : Shape{0, 3, 5, 1, 2, 4});
  return node.yield(
      graph.reshape(x, {shape[0], shape[1] * size * size, rows, columns}));
}

ArrayRef<Rule> importer::getReshapeRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"DepthToSpace", 1, 1, importDepthToSpace},
      {"Flatten", 1, 1, importFlatten, Accepts::EmptyTensors},
      {"Identity", 1, 1, importIdentity, Accepts::Anything},
      {"Reshape", 5, 2, importReshape, Accepts::EmptyTensors},
      {"SpaceToDepth", 1, 1, importSpaceToDepth},
      {"Squeeze", 1, 1, importSqueeze, Accepts::EmptyTensors},
      {"Transpose", 1, 1, importTranspose},
      {"Unsqueeze", 1, 1, importUnsqueeze, Accepts::EmptyTensors},
  });
  return kRules;
}
