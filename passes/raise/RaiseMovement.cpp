//===- RaiseMovement.cpp - Reshapes, pads, slices and concats -------------===//

#include "passes/raise/Packing.h"
#include "passes/raise/Raising.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether the only dynamic one of `dims` in `shape` is `axis`, and the others
/// are 1.
static bool isAloneAt(const Shape &shape, ArrayRef<int64_t> dims, size_t axis) {
  return llvm::all_of(dims, [&](int64_t dim) {
    return shape[dim] == (std::cmp_equal(dim, axis) ? kDynamic : 1);
  });
}

static Value raiseOp(Draft &draft, tensor::CollapseShapeOp op) {
  return draft.reshape(op.getSrc(), getShape(op), [&](size_t axis) {
    return isAloneAt(getShape(op.getSrc()), op.getReassociationIndices()[axis],
                     axis);
  });
}

static Value raiseOp(Draft &draft, tensor::ExpandShapeOp op) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  return draft.reshape(op.getSrc(), getShape(op), [&](size_t axis) {
    return axis < groups.size() && isAloneAt(getShape(op), groups[axis], axis);
  });
}

static Value raiseOp(Draft &draft, tensor::PadOp op) {
  Value fill = op.getConstantPaddingValue();
  std::optional<double> value = fill ? getSplatNumber(fill) : std::nullopt;
  auto before = getConstantIntValues(op.getMixedLowPad()),
       after = getConstantIntValues(op.getMixedHighPad());
  if (!value || !before || !after || op.getNofold())
    return draft.decline("it does not pad by constants");
  Value input = op.getSource();
  for (auto [axis, extent] : llvm::enumerate(getShape(op.getSource()))) {
    int64_t &low = (*before)[axis], &high = (*after)[axis];
    int64_t first = std::max<int64_t>(-low, 0),
            last = std::max<int64_t>(-high, 0);
    if (first + last > 0 && extent == kDynamic)
      return draft.decline("it crops an axis whose size is not known yet");
    if (first + last > 0)
      input = draft.graph.slice(input, static_cast<int64_t>(axis), first,
                                extent - first - last);
    low += first;
    high += last;
  }
  llvm::append_range(*before, *after);
  return draft.graph.create<PadOp>(input, *before, *value);
}

/// The layout in which `packed` holds a plain tensor of the type of `whole`.
template <typename Op>
static std::optional<Layout> getPackedLayout(Op op, Value whole, Value packed) {
  Shape shape = getShape(whole);
  ArrayRef<int64_t> order = op.getOuterDimsPerm();
  std::optional<Layout> layout =
      order.empty() ? Layout::plain(std::ssize(shape))
                    : Layout::ordered({order.begin(), order.end()});
  for (auto [axis, tile] :
       llvm::zip_equal(op.getInnerDimsPos(), op.getStaticInnerTiles())) {
    if (tile == kDynamic)
      return std::nullopt;
    layout = layout->withBlock(static_cast<int>(axis), tile);
  }
  layout = layout->fitTo(shape);
  return layout && layout->physicalShape(shape) == getShape(packed)
             ? layout
             : std::nullopt;
}

static constexpr StringLiteral kUnknownTiles =
    "the size of a tile or of a tiled axis is not known yet";

static Value raiseOp(Draft &draft, linalg::PackOp op) {
  std::optional<Layout> layout =
      getPackedLayout(op, op.getSource(), op.getDest());
  std::optional<double> fill =
      op.getPaddingValue() ? getSplatNumber(op.getPaddingValue()) : 0;
  if (!layout || !fill)
    return draft.decline(layout ? "it does not pad by constants"
                                : kUnknownTiles);
  return buildPack(draft.graph, op.getSource(), *layout, *fill);
}

static Value raiseOp(Draft &draft, linalg::UnPackOp op) {
  std::optional<Layout> layout =
      getPackedLayout(op, op.getDest(), op.getSource());
  return layout ? buildUnpack(draft.graph, op.getSource(), *layout)
                : draft.decline(kUnknownTiles);
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

namespace {
/// The elements of one axis that a slice names.
struct Span {
  int64_t getIndex(int64_t i) const { return start + i * step; }

  int64_t axis, start, count, step;
};
} // namespace

/// The spans of the axes of `whole` that `op` does not take entirely.
static FailureOr<SmallVector<Span>>
getSpans(Draft &draft, OffsetSizeAndStrideOpInterface op, Value whole) {
  SmallVector<Span> spans;
  for (auto [axis, offset, size, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    auto dim = static_cast<int64_t>(axis);
    std::optional<int64_t> start = getConstantIntValue(offset),
                           count = getConstantIntValue(size),
                           step = count == 1 ? 1 : getConstantIntValue(stride);
    if (start == 0 && step == 1 &&
        draft.sizes.find(size) == Sizes{draft.getSize(whole, dim)})
      continue;
    if (!start || !count || !step || *count < 1 || *count > kMaxElements ||
        std::abs(*start) > kMaxElements || std::abs(*step) > kMaxElements)
      return failure();
    spans.push_back({dim, *start, *count, *step});
  }
  return spans;
}

static constexpr StringLiteral kUnknownPlace =
    "the place or size of its slice is not known yet";

static Value raiseOp(Draft &draft, tensor::ExtractSliceOp op) {
  Value value = op.getSource();
  FailureOr<SmallVector<Span>> spans = getSpans(draft, op, value);
  if (failed(spans))
    return draft.decline(kUnknownPlace);
  for (const Span &span : *spans)
    value = draft.take(
        value, span.axis,
        ArrayRef(llvm::map_to_vector(llvm::seq(span.count), [&](int64_t i) {
          return span.getIndex(i);
        })));
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape shape;
  for (auto [dim, extent] : llvm::enumerate(getShape(value)))
    if (!dropped.test(dim))
      shape.push_back(extent);
  return draft.reshape(value, shape, [&](size_t axis) {
    return dropped.none() || std::cmp_less(axis, dropped.find_first());
  });
}

/// What `op` inserts, in the rank of its destination.
static Value getInserted(Draft &draft, tensor::InsertSliceOp op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape shape = getShape(op.getSource());
  for (unsigned dim : dropped.set_bits())
    shape.insert(shape.begin() + dim, 1);
  return draft.reshape(op.getSource(), shape, [&](size_t axis) {
    return dropped.none() || std::cmp_less(axis, dropped.find_first());
  });
}

/// The span of an insertion that fills a range of one axis.
static std::optional<Span> getRange(Draft &draft, tensor::InsertSliceOp op) {
  FailureOr<SmallVector<Span>> spans = getSpans(draft, op, op.getDest());
  if (failed(spans) || spans->size() != 1 || spans->front().step != 1 ||
      op.getType().isDynamicDim(spans->front().axis))
    return std::nullopt;
  return spans->front();
}

/// Raises the chain of insertions along `axis` that ends in `last`.
static Value raiseAsConcat(Draft &draft, tensor::InsertSliceOp last,
                           int64_t axis) {
  // From each start to the end of that part, and the op that inserts it.
  std::map<int64_t, std::pair<int64_t, tensor::InsertSliceOp>> parts;
  Value base = last;
  while (auto op = base.getDefiningOp<tensor::InsertSliceOp>()) {
    std::optional<Span> span = getRange(draft, op);
    if (!span || span->axis != axis)
      break;
    int64_t end = span->start + span->count;
    auto next = parts.lower_bound(end);
    if (next != parts.begin() && std::prev(next)->second.first > span->start)
      break;
    parts[span->start] = {end, op};
    base = op.getDest();
  }

  SmallVector<Value> inputs;
  int64_t reached = 0;
  auto fillTo = [&](int64_t end) {
    if (reached < end)
      inputs.push_back(draft.graph.slice(base, axis, reached, end - reached));
  };
  for (auto [start, part] : parts) {
    fillTo(start);
    inputs.push_back(getInserted(draft, part.second));
    reached = part.first;
  }
  fillTo(last.getType().getDimSize(axis));
  return draft.graph.concat(inputs, axis);
}

/// Spreads `input` over zeros, as a transposed convolution does with its image.
static Value spread(Draft &draft, Value input, ArrayRef<Span> spans,
                    const Shape &shape) {
  // The batch and the channels are the first axes that have no span.
  Shape order;
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    if (llvm::none_of(spans, [&](Span span) { return span.axis == axis; }))
      order.push_back(axis);
  for (const Span &span : spans)
    order.push_back(span.axis);
  // With channels last, they are the last such axis.
  if (spans.front().axis <= kChannelAxis)
    std::swap(order[kChannelAxis], order[shape.size() - spans.size() - 1]);
  std::sort(order.begin() + kFirstSpatialAxis, order.end());

  Window window(shape.size() - kFirstSpatialAxis);
  for (const Span &span : spans)
    window[llvm::find(order, span.axis) - order.begin() - kFirstSpatialAxis] = {
        .stride = span.step,
        .padBefore = -span.start,
        .padAfter = span.getIndex(span.count - 1) + 1 - shape[span.axis]};
  GraphBuilder &graph = draft.graph;
  return graph.transpose(
      graph.overlapAdd(graph.transpose(input, order), window),
      ArrayRef(invertPermutationVector(order)));
}

/// Any insertion: a choice between the destination and the part, stretched.
static Value raiseAsSelect(Draft &draft, Value part, Value destination,
                           ArrayRef<Span> spans) {
  GraphBuilder &graph = draft.graph;
  Shape shape = getShape(destination);
  Value isInserted;
  for (const Span &span : spans) {
    Shape indices(shape[span.axis]), maskShape(shape.size() - span.axis, 1);
    maskShape[0] = shape[span.axis];
    Tensor mask(ElementType::Bool, maskShape);
    for (int64_t i : llvm::seq(span.count)) {
      indices[span.getIndex(i)] = i;
      mask.set(span.getIndex(i), 1);
    }
    part = draft.take(part, span.axis, indices);
    Value own = graph.constant(std::move(mask));
    isInserted = isInserted ? graph.create<MinOp>(isInserted, own) : own;
  }
  return graph.create<SelectOp>(isInserted, part, destination);
}

static Value raiseOp(Draft &draft, tensor::InsertSliceOp op) {
  Value destination = op.getDest();
  Shape shape = getShape(destination);
  FailureOr<SmallVector<Span>> spans = getSpans(draft, op, destination);
  if (failed(spans) || llvm::any_of(*spans, [&](const Span &span) {
        auto [low, high] =
            std::minmax({span.start, span.getIndex(span.count - 1)});
        return low < 0 || high >= shape[span.axis];
      }))
    return draft.decline(kUnknownPlace);
  if (spans->empty())
    return getInserted(draft, op);

  std::optional<Span> range = getRange(draft, op);
  if (auto next = op->hasOneUse()
                      ? dyn_cast<tensor::InsertSliceOp>(*op->user_begin())
                      : nullptr;
      range && next && next.getDest() == op && getRange(draft, next))
    return draft.decline("it is raised with the insertion that follows it");

  std::optional<double> fill = destination.getDefiningOp<tensor::EmptyOp>()
                                   ? 0
                                   : getSplatNumber(destination);
  auto allSteps = [&](auto test) {
    return llvm::all_of(*spans, [&](Span span) { return test(span.step); });
  };
  if (fill && allSteps([](int64_t step) { return step == 1; })) {
    Shape pads(2 * shape.size());
    for (const Span &span : *spans) {
      pads[span.axis] = span.start;
      pads[shape.size() + span.axis] =
          shape[span.axis] - span.start - span.count;
    }
    return draft.graph.create<PadOp>(getInserted(draft, op), pads, *fill);
  }
  if (range)
    return raiseAsConcat(draft, op, range->axis);
  constexpr size_t kMaxSpatialRank = 3;
  if (fill == 0 && allSteps([](int64_t step) { return step > 0; }) &&
      isa<FloatType>(op.getType().getElementType()) &&
      spans->size() + kFirstSpatialAxis <= shape.size() &&
      shape.size() <= kFirstSpatialAxis + kMaxSpatialRank)
    return spread(draft, getInserted(draft, op), *spans, shape);
  return raiseAsSelect(draft, getInserted(draft, op), destination, *spans);
}

Value relayout::raiseMovement(Draft &draft, Operation *op) {
  Value result = op->getResult(0);
  return TypeSwitch<Operation *, Value>(op)
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::PadOp,
            linalg::PackOp, linalg::UnPackOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp>(
          [&](auto own) { return raiseOp(draft, own); })
      .Case([&](tensor::ReshapeOp reshape) {
        return draft.reshape(reshape.getSource(), getShape(result),
                             [](size_t) { return false; });
      })
      .Case([&](tensor::BitcastOp bits) {
        return holdsBytes(result) && holdsBytes(bits.getSource())
                   ? draft.graph.create<CastOp>(bits.getSource(),
                                                getElementTypeOrSelf(result))
                   : draft.decline(
                         "nn has no form of tensor.bitcast but between bytes");
      })
      .Case([&](tensor::ConcatOp concat) {
        return draft.graph.concat(concat.getInputs(),
                                  static_cast<int64_t>(concat.getDim()));
      })
      .Case([&](tensor::EmptyOp) {
        return isStatic(getShape(result))
                   ? draft.graph.splat(result, 0, getShape(result))
                   : draft.decline("its size is not known yet");
      })
      .Default([&](Operation *) {
        return draft.decline("nn has no form of " +
                             op->getName().getStringRef());
      });
}
