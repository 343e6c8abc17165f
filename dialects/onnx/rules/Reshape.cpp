//===- Reshape.cpp - Rules for ops that rearrange axes --------------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Reshapes input 0. Starting from the source of an earlier reshape lets the
/// two around a group norm cancel.
static LogicalResult yieldReshape(Node &node, SizedBuilder &graph,
                                  const Sizes &shape) {
  Value input = node.getInput(0);
  Sizes own = graph.getSizes(input);
  // A reshape that only some sizes allow stays, so that binding checks it.
  if (Operation *earlier = input.getDefiningOp();
      isa_and_present<ReshapeOp, DynamicReshapeOp>(earlier) && own != shape &&
      product(graph.getSizes(earlier->getOperand(0))) == product(own))
    input = earlier->getOperand(0);
  return node.yield(graph.reshape(input, shape));
}

/// The number of elements, or nothing if that is not a valid extent.
static std::optional<Size> multiply(ArrayRef<Size> extents) {
  Size total = 1;
  for (const Size &extent : extents) {
    if (isAtMost(extent, -1) || !extent.isModest())
      return std::nullopt;
    total *= extent;
    if (!total.isModest())
      return std::nullopt;
  }
  return total;
}

/// Replaces each 0 in `to` that copies an extent, and the -1 that takes the
/// rest. Returns whether the result can have the elements of `from`.
static bool resolveShape(ArrayRef<Size> from, Sizes &to, bool copiesZeros) {
  Size *rest = nullptr;
  for (auto [axis, extent] : llvm::enumerate(to)) {
    if (extent == 0 && copiesZeros && axis < from.size()) {
      extent = from[axis];
    } else if (extent == -1 && !rest) {
      extent = 1;
      rest = &extent;
    }
  }
  if (!multiply(to) || (rest && product(to) == 0))
    return false;
  if (rest) {
    // The extents that both sides have cancel, so that the quotient is simple.
    Sizes left = from, right;
    for (const Size &extent : to) {
      if (auto same = llvm::find(left, extent); same != left.end())
        left.erase(same);
      else
        right.push_back(extent);
    }
    *rest = divFloor(product(left), product(right));
  }
  return !isImpossible({product(from), product(to), /*isEquality=*/true, ""});
}

static LogicalResult importReshape(Node &node, SizedBuilder &graph) {
  Sizes from = graph.getSizes(node.getInput(0));
  FailureOr<Sizes> written = node.getSizes(1, "shape");
  if (failed(written))
    return failure();
  Sizes to = *written;
  if (!resolveShape(from, to, !node.getFlag("allowzero")))
    return node.emitError() << "cannot reshape " << graph.describe(from)
                            << " to " << graph.describe(*written);
  return yieldReshape(node, graph, to);
}

static LogicalResult importFlatten(Node &node, SizedBuilder &graph) {
  Sizes shape = graph.getSizes(node.getInput(0));
  int64_t rank = std::ssize(shape), written = node.getInt("axis").value_or(1);
  FailureOr<int64_t> axis =
      written == rank ? rank : node.resolveAxis(written, rank);
  if (failed(axis))
    return failure();
  return yieldReshape(node, graph,
                      mergeAxes(mergeAxes(shape, *axis, rank), 0, *axis));
}

static LogicalResult importSqueeze(Node &node, SizedBuilder &graph) {
  Sizes from = graph.getSizes(node.getInput(0)), to;
  FailureOr<Shape> axes = node.getList("axes", 1, /*inputOpset=*/13);
  if (succeeded(axes))
    axes = node.resolveAxes(*axes, std::ssize(from));
  if (failed(axes))
    return failure();
  for (int64_t axis : llvm::seq(std::ssize(from))) {
    bool isNamed = llvm::is_contained(*axes, axis);
    if (!from[axis].isConstant() && axes->empty() &&
        !graph.isAtMost(2, from[axis])) {
      // Only its being 1 or not matters.
      std::optional<Shape> few = graph.assumeNotEmpty(graph.min(from[axis], 2));
      if (!few)
        return refuseOpenSize(node.getLoc());
      from[axis] = few->front() == 1 ? 1 : from[axis];
    }
    if (isNamed && from[axis].isConstant() && from[axis] != 1)
      return node.emitError() << "cannot squeeze axis " << axis << " of "
                              << graph.describe(from);
    if (axes->empty() ? from[axis] != 1 : !isNamed)
      to.push_back(from[axis]);
  }
  return yieldReshape(node, graph, to);
}

static LogicalResult importUnsqueeze(Node &node, SizedBuilder &graph) {
  Sizes shape = graph.getSizes(node.getInput(0));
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

static LogicalResult importIdentity(Node &node, SizedBuilder &) {
  return node.yield(node.getInput(0));
}

static LogicalResult importTranspose(Node &node, SizedBuilder &graph) {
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
  if (failed(mode) || failed(checkRank(node, "input", node.getInput(0), 4)))
    return failure();
  if (getShape(node.getInput(0))[kChannelAxis] == kDynamic)
    return refuseOpenSize(node.getLoc());
  int64_t size = node.getInt("blocksize").value_or(0);
  if (size < 1 || size > kMaxElements)
    return node.emitError()
           << "blocksize (" << size << ") must be from 1 to " << kMaxElements;
  return Blocks{size, *mode == "CRD"};
}

static LogicalResult importDepthToSpace(Node &node, SizedBuilder &graph) {
  FailureOr<Blocks> blocks = getBlocks(node);
  if (failed(blocks))
    return failure();
  Value x = node.getInput(0);
  int64_t depth = getShape(x)[kChannelAxis], taps = blocks->size * blocks->size;
  if (depth % taps != 0)
    return node.emitError() << "the square of blocksize (" << blocks->size
                            << ") must divide the channels (" << depth << ")";
  if (holdsIntegers(x)) {
    Sizes shape = graph.getSizes(x);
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

static LogicalResult importSpaceToDepth(Node &node, SizedBuilder &graph) {
  FailureOr<Blocks> blocks = getBlocks(node);
  if (failed(blocks))
    return failure();
  Value x = node.getInput(0);
  Sizes shape = graph.getSizes(x);
  int64_t size = blocks->size;
  Size rows = divFloor(shape[2], size), columns = divFloor(shape[3], size);
  if (isImpossible({shape[2], rows * size, /*isEquality=*/true, ""}) ||
      isImpossible({shape[3], columns * size, /*isEquality=*/true, ""}))
    return node.emitError()
           << "blocksize (" << size << ") must divide the height and width of "
           << graph.describe(shape);
  x = graph.reshape(x, {shape[0], shape[1], rows, size, columns, size});
  x = graph.transpose(x, blocks->isChannelMajor ? Shape{0, 1, 3, 5, 2, 4}
                                                : Shape{0, 3, 5, 1, 2, 4});
  return node.yield(
      graph.reshape(x, {shape[0], shape[1] * size * size, rows, columns}));
}

ArrayRef<Rule> importer::getReshapeRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"DepthToSpace", 1, 1, importDepthToSpace},
      {"Flatten", 1, 1, importFlatten},
      {"Identity", 1, 1, importIdentity, Accepts::Anything},
      {"Reshape", 5, 2, importReshape},
      {"SpaceToDepth", 1, 1, importSpaceToDepth},
      {"Squeeze", 1, 1, importSqueeze},
      {"Transpose", 1, 1, importTranspose},
      {"Unsqueeze", 1, 1, importUnsqueeze},
  });
  return kRules;
}
