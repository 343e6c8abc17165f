//===- SizedOps.cpp - Ops whose sizes follow those of other tensors -------===//

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/GraphBuilder.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Sizes nn::computeSizes(Operation *op, ArrayRef<Sizes> operands) {
  Sizes extents;
  for (const Sizes &operand : operands)
    llvm::append_range(extents, operand);
  AffineMap map = op->getAttrOfType<AffineMapAttr>("sizes").getValue();
  // No op accepts a size of 0.
  return applyMap(map, extents).value_or(Sizes(map.getNumResults()));
}

/// The results of `map`, with a symbol for each dynamic extent of `shapes`.
static absl::StatusOr<Sizes> apply(AffineMap map, ArrayRef<Shape> shapes,
                                   std::optional<size_t> count = {}) {
  Sizes extents;
  for (const Shape &shape : shapes)
    for (int64_t extent : shape)
      extents.push_back(extent == kDynamic ? Size::symbol(extents.size())
                                           : extent);
  if (map.getNumDims() > 0 || map.getNumSymbols() != extents.size() ||
      map.getNumResults() != count.value_or(map.getNumResults()))
    return invalid("needs a map from ", extents.size(), " symbols to ",
                   count ? absl::StrCat(*count) : "its", " sizes");
  std::optional<Sizes> sizes = applyMap(map, extents);
  if (!sizes || !llvm::all_of(*sizes, std::mem_fn(&Size::isModest)))
    return invalid("has a size that is too large, or divides by less than 1");
  return *sizes;
}

/// What an op's types say of its sizes, if it is in plain layouts.
template <typename Op>
static std::optional<Shape> getKnownSizes(Op op) {
  if (!hasPlainLayouts(op))
    return std::nullopt;
  return toShape(
      *apply(op.getSizes(), ArrayRef(getLogicalShapes(op)).drop_back()));
}

static LogicalResult replace(Operation *op, PatternRewriter &rewriter,
                             function_ref<Value(GraphBuilder &, Value)> build) {
  GraphBuilder graph(rewriter, op->getLoc());
  rewriter.replaceOp(op, build(graph, op->getOperand(0)));
  return success();
}

static LogicalResult stayDynamic(Operation *op, PatternRewriter &rewriter) {
  return rewriter.notifyMatchFailure(op, "has no static form");
}

//===----------------------------------------------------------------------===//
// Whole shapes
//===----------------------------------------------------------------------===//

absl::StatusOr<Shape> DynamicReshapeOp::inferShape(Adaptor op,
                                                   ArrayRef<Shape> shapes) {
  absl::StatusOr<Sizes> sizes = apply(op.getSizes(), shapes);
  if (!sizes.ok())
    return sizes.status();
  Shape result = toShape(*sizes);
  if (!isWithinLimit(result) || (isStatic(result) && isStatic(shapes[0]) &&
                                 product(result) != product(shapes[0])))
    return invalid("cannot reshape ", toString(shapes[0]), " to ",
                   toString(result));
  return result;
}

std::optional<Layouts> DynamicReshapeOp::inferLayouts(unsigned,
                                                      const Layout &layout) {
  return inferPlainLayouts(*this, layout);
}

LogicalResult DynamicReshapeOp::canonicalize(DynamicReshapeOp op,
                                             PatternRewriter &rewriter) {
  std::optional<Shape> shape = getKnownSizes(op);
  if (!shape ||
      llvm::count(*shape, kDynamic) != !isStatic(getShape(op.getOperand(0))))
    return stayDynamic(op, rewriter);
  return replace(op, rewriter, [&](GraphBuilder &graph, Value input) {
    return graph.reshape(input, *shape);
  });
}

absl::StatusOr<Shape> DynamicBroadcastOp::inferShape(Adaptor op,
                                                     ArrayRef<Shape> shapes) {
  absl::StatusOr<Sizes> sizes = apply(op.getSizes(), shapes);
  if (!sizes.ok())
    return sizes.status();
  return broadcastShapes({shapes[0], toShape(*sizes)});
}

std::optional<Layouts> DynamicBroadcastOp::inferLayouts(unsigned,
                                                        const Layout &layout) {
  return inferPlainLayouts(*this, layout);
}

LogicalResult DynamicBroadcastOp::canonicalize(DynamicBroadcastOp op,
                                               PatternRewriter &rewriter) {
  std::optional<Shape> shape = getKnownSizes(op);
  if (!shape || !isStatic(*shape))
    return stayDynamic(op, rewriter);
  return replace(op, rewriter, [&](GraphBuilder &graph, Value input) {
    return graph.create<BroadcastOp>(input, *shape);
  });
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

/// The input with a new extent along the axis, if `fits` allows the start and
/// the two extents. It is asked only once they are all known.
template <typename Adaptor>
static absl::StatusOr<Shape>
inferRange(Adaptor op, ArrayRef<Shape> shapes,
           function_ref<bool(int64_t start, int64_t from, int64_t to)> fits) {
  Shape shape = shapes[0];
  absl::StatusOr<Sizes> sizes = apply(op.getSizes(), shapes, 2);
  absl::Status status =
      sizes.ok() ? checkAxis(op.getAxis(), shape) : sizes.status();
  if (!status.ok())
    return status;
  Shape range = toShape(*sizes);
  int64_t from = std::exchange(shape[op.getAxis()], range[1]);
  if (from != kDynamic && isStatic(range) &&
      (range[0] < 0 || !fits(range[0], from, range[1])))
    return invalid("start ", range[0], " and extent ", range[1],
                   " do not suit axis ", op.getAxis(), " of ",
                   toString(shapes[0]));
  return shape;
}

template <typename Op>
static std::optional<Layouts> inferRangeLayouts(Op op, unsigned position,
                                                const Layout &layout) {
  std::optional<Layouts> layouts = inferPlainLayouts(op, Layout::plain(0));
  if (position > 0 && position < op.getNumOperands())
    return layout.isPlain() ? layouts : std::nullopt;
  std::optional<Layout> own = layout.fitTo(getOperandShape(op));
  if (!own || own->isBlocked(op.getAxis()))
    return std::nullopt;
  layouts->front() = layouts->back() = *own;
  return layouts;
}

absl::StatusOr<Shape> DynamicSliceOp::inferShape(Adaptor op,
                                                 ArrayRef<Shape> shapes) {
  int64_t step = op.getStep();
  if (step < 1 || step > kMaxElements)
    return invalid("step (", step, ") must be from 1 to ", kMaxElements);
  return inferRange(op, shapes, [&](int64_t start, int64_t from, int64_t to) {
    return start + (to - 1) * step < from;
  });
}

std::optional<Layouts> DynamicSliceOp::inferLayouts(unsigned position,
                                                    const Layout &layout) {
  return inferRangeLayouts(*this, position, layout);
}

LogicalResult DynamicSliceOp::canonicalize(DynamicSliceOp op,
                                           PatternRewriter &rewriter) {
  std::optional<Shape> range = getKnownSizes(op);
  if (!range || !isStatic(*range) || !isStatic(getShape(op.getOperand(0))))
    return stayDynamic(op, rewriter);
  return replace(op, rewriter, [&](GraphBuilder &graph, Value input) {
    return graph.slice(input, op.getAxis(), range->front(), range->back(),
                       op.getStep());
  });
}

absl::StatusOr<Shape> DynamicPadOp::inferShape(Adaptor op,
                                               ArrayRef<Shape> shapes) {
  return inferRange(op, shapes, [](int64_t start, int64_t from, int64_t to) {
    return start + from <= to;
  });
}

std::optional<Layouts> DynamicPadOp::inferLayouts(unsigned position,
                                                  const Layout &layout) {
  return inferRangeLayouts(*this, position, layout);
}

LogicalResult DynamicPadOp::canonicalize(DynamicPadOp op,
                                         PatternRewriter &rewriter) {
  std::optional<Shape> range = getKnownSizes(op);
  Shape shape = getShape(op.getOperand(0)), pads(2 * shape.size());
  if (!range || !isStatic(*range) || shape[op.getAxis()] == kDynamic)
    return stayDynamic(op, rewriter);
  pads[op.getAxis()] = range->front();
  pads[shape.size() + op.getAxis()] =
      range->back() - range->front() - shape[op.getAxis()];
  return replace(op, rewriter, [&](GraphBuilder &graph, Value input) {
    return graph.create<PadOp>(input, pads, op.getValue());
  });
}

absl::StatusOr<Shape> IotaOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  absl::StatusOr<Sizes> sizes = apply(op.getSizes(), shapes, 2);
  if (!sizes.ok())
    return sizes.status();
  return Shape{sizes->back().toExtent()};
}

std::optional<Layouts> IotaOp::inferLayouts(unsigned, const Layout &layout) {
  return inferPlainLayouts(*this, layout);
}

LogicalResult IotaOp::canonicalize(IotaOp op, PatternRewriter &rewriter) {
  std::optional<Shape> range = getKnownSizes(op);
  if (!range || !isStatic(*range))
    return stayDynamic(op, rewriter);
  return replace(op, rewriter, [&](GraphBuilder &graph, Value) {
    return graph.indices(llvm::to_vector(
        llvm::seq(range->front(), range->front() + range->back())));
  });
}
