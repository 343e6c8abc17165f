//===- SizedOps.cpp - Ops whose sizes follow those of other tensors -------===//

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/GraphBuilder.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The sizes in `attr`, whose symbols are all the extents of `operands`.
static absl::StatusOr<Sizes> applyToExtents(Attribute attr,
                                            ArrayRef<Sizes> operands,
                                            std::optional<size_t> count = {}) {
  Sizes extents;
  for (const Sizes &operand : operands)
    llvm::append_range(extents, operand);
  std::optional<Sizes> sizes;
  bool fits = false;
  if (auto map = dyn_cast_if_present<AffineMapAttr>(attr)) {
    AffineMap own = map.getValue();
    fits = own.getNumDims() == 0 && own.getNumSymbols() == extents.size();
    sizes = applyMap(own, extents);
  } else if (auto list = dyn_cast_if_present<SizesAttr>(attr)) {
    fits = llvm::all_of(list.getValue(), [&](const Size &size) {
      return size.countSymbols() <= extents.size();
    });
    sizes = list.getValue().vec();
    for (Size &size : *sizes)
      size = fits ? size.substitute(extents) : size;
  }
  if (!fits || (sizes && sizes->size() != count.value_or(sizes->size())))
    return invalid("needs a map from ", extents.size(), " symbols to ",
                   count ? absl::StrCat(*count) : "its", " sizes");
  if (!sizes || !llvm::all_of(*sizes, std::mem_fn(&Size::isModest)))
    return invalid("has a size that is too large, or divides by less than 1");
  return *sizes;
}

/// The same within a rule, which requires its divisors to be positive.
static absl::StatusOr<Sizes> applyToExtents(Attribute attr, SizeQuery &query,
                                            std::optional<size_t> count = {}) {
  absl::StatusOr<Sizes> sizes = applyToExtents(attr, query.sizes, count);
  for (const Size &size : sizes.value_or(Sizes()))
    size.visitFactors([&](const Size::Factor &factor) {
      if (factor.is(SizeFunction::Quotient))
        query.requireAtLeast(factor.call->operands[1], 1, "divides by a size");
    });
  return sizes;
}

Sizes nn::computeSizes(Operation *op, ArrayRef<Sizes> operands) {
  // For sizes that the op refuses, a range still has its two.
  return applyToExtents(*op->getInherentAttr("sizes"), operands)
      .value_or(Sizes(std::max<size_t>(getShape(op->getResult(0)).size(), 2)));
}

/// What an op's types say of its sizes, if it is in plain layouts.
static std::optional<Shape> getKnownSizes(Operation *op) {
  if (!hasPlainLayouts(op) || isEmpty(op->getResult(0)))
    return std::nullopt;
  return toShape(computeSizes(
      op, withSymbols(ArrayRef(getLogicalShapes(op)).drop_back())));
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

absl::StatusOr<Sizes> DynamicReshapeOp::inferSizes(Adaptor op,
                                                   SizeQuery &query) {
  absl::StatusOr<Sizes> result = applyToExtents(op.getSizes(), query);
  if (!result.ok())
    return result;
  // A product of open sizes may be long, and a verifier has no use for it.
  Shape shape = toShape(*result);
  bool isCounted = query.keepsRequirements() || isStatic(shape);
  if (Size count = product(query.sizes[0]);
      (!query.keepsRequirements() && !isWithinLimit(shape)) ||
      (isCounted && !query.unify(count, product(*result), "reshapes a tensor")))
    return invalid("cannot reshape ", toString(query.shapes[0]), " to ",
                   toString(shape));
  return result;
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

absl::StatusOr<Sizes> DynamicBroadcastOp::inferSizes(Adaptor op,
                                                     SizeQuery &query) {
  absl::StatusOr<Sizes> sizes = applyToExtents(op.getSizes(), query);
  if (!sizes.ok())
    return sizes;
  // An open size may be 1 where the input is longer.
  for (auto [size, extent, own] :
       llvm::zip(llvm::reverse(*sizes), llvm::reverse(query.shapes[0]),
                 llvm::reverse(query.sizes[0])))
    if (extent != 1 && !size.isConstant())
      query.requireRepeatable(std::exchange(size, 1), own, "repeats a tensor");
  return query.broadcast({query.shapes[0], toShape(*sizes)},
                         {query.sizes[0], *sizes});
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

/// The input with a new extent along the axis. From the old and the new one,
/// `getExtents` gives a whole, and a part that must fit in it after the start.
template <typename Adaptor>
static absl::StatusOr<Sizes>
inferRange(Adaptor op, SizeQuery &query, StringRef cause,
           function_ref<std::pair<Size, Size>(const Size &from, const Size &to)>
               getExtents) {
  absl::StatusOr<Sizes> range = applyToExtents(op.getSizes(), query, 2);
  if (!range.ok())
    return range;
  const Size &start = range->front(), &extent = range->back();
  Sizes result = query.sizes[0];
  auto [whole, part] =
      getExtents(std::exchange(result[op.getAxis()], extent), extent);
  if (!query.requireAtLeast(start, 0, cause) ||
      !query.requireAtLeast(whole, start + part, cause))
    return invalid("start ", start.str(), " and extent ", extent.str(),
                   " do not suit axis ", op.getAxis(), " of ",
                   toString(query.shapes[0]));
  return result;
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

absl::StatusOr<Sizes> StretchOp::inferSizes(Adaptor op, SizeQuery &query) {
  absl::StatusOr<Sizes> extent = applyToExtents(op.getSizes(), query, 1);
  if (!extent.ok())
    return extent;
  Sizes result = query.sizes[0];
  if (!query.requireRepeatable(
          std::exchange(result[op.getAxis()], extent->front()), extent->front(),
          "combines tensors element by element"))
    return invalid("axis ", op.getAxis(), " of ", toString(query.shapes[0]),
                   " must be 1 or ", extent->front().str());
  return result;
}

std::optional<Layouts> StretchOp::inferLayouts(unsigned position,
                                               const Layout &layout) {
  return inferRangeLayouts(*this, position, layout);
}

LogicalResult StretchOp::canonicalize(StretchOp op, PatternRewriter &rewriter) {
  std::optional<Shape> extent = getKnownSizes(op);
  Shape shape = getShape(op.getOperand(0));
  if (!extent || !isStatic(*extent) || shape[op.getAxis()] == kDynamic)
    return stayDynamic(op, rewriter);
  llvm::fill(shape, 1);
  shape[op.getAxis()] = extent->front();
  return replace(op, rewriter, [&](GraphBuilder &graph, Value input) {
    return graph.create<BroadcastOp>(input, shape);
  });
}

absl::StatusOr<Sizes> DynamicSliceOp::inferSizes(Adaptor op, SizeQuery &query) {
  int64_t step = op.getStep();
  if (step < 1 || step > kMaxElements)
    return invalid("step (", step, ") must be from 1 to ", kMaxElements);
  return inferRange(op, query, "takes a slice",
                    [&](const Size &from, const Size &to) {
                      return std::pair(from, (to - 1) * step + 1);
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

absl::StatusOr<Sizes> DynamicPadOp::inferSizes(Adaptor op, SizeQuery &query) {
  return inferRange(
      op, query, "pads a tensor",
      [](const Size &from, const Size &to) { return std::pair(to, from); });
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

absl::StatusOr<Sizes> IotaOp::inferSizes(Adaptor op, SizeQuery &query) {
  absl::StatusOr<Sizes> range = applyToExtents(op.getSizes(), query, 2);
  if (!range.ok())
    return range;
  return Sizes{range->back()};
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

absl::StatusOr<Sizes> ArgTopKOp::inferSizes(Adaptor op, SizeQuery &query) {
  absl::StatusOr<Sizes> count = applyToExtents(op.getSizes(), query, 1);
  if (!count.ok())
    return count;
  Sizes result = query.sizes[0];
  Size length = std::exchange(result[op.getAxis()], count->front());
  if (!query.requireAtLeast(length, count->front(), "picks the top elements"))
    return invalid("cannot pick ", count->front().str(), " of ", length.str(),
                   " elements");
  return result;
}
