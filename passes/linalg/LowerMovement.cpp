//===- LowerMovement.cpp - Ops that move or interpolate elements ----------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/Constants.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Value relayout::lower(TensorBuilder &b, LayoutTransformOp op) {
  return b.relayout(op.getInput(), getOperandLayout(op), getResultLayout(op));
}

Value relayout::lower(TensorBuilder &b, TransposeOp op) {
  return b.relayout(op.getInput(),
                    getOperandLayout(op).transposed(op.getPermutation().vec()),
                    getResultLayout(op));
}

Value relayout::lower(TensorBuilder &b, ReshapeOp op) {
  Shape shape = getOperandShape(op);
  ArrayRef<int64_t> spec = op.getShape();
  size_t kept = 0;
  while (hasPlainLayouts(op) && kept < std::min(spec.size(), shape.size()) &&
         (spec[kept] == 0 || spec[kept] == shape[kept]))
    ++kept;
  return b.reshape(op.getInput(), buildResultSizes(b, op), kept);
}

Value relayout::lower(TensorBuilder &b, ShuffleOp op) {
  int dim = getResultLayout(op).outerDim(op.getAxis());
  int64_t members = op.getType().getDimSize(dim) / op.getGroups();
  auto order = llvm::to_vector(llvm::seq(op.getType().getRank() + 1));
  std::swap(order[dim], order[dim + 1]);
  Value groups = b.expandDim(op.getInput(), dim, {op.getGroups(), members});
  return b.collapseDims(b.transpose(groups, order), dim, 2);
}

Value relayout::lower(TensorBuilder &b, ConcatOp op) {
  return tensor::ConcatOp::create(b, op.getType(),
                                  getResultLayout(op).outerDim(op.getAxis()),
                                  op.getInputs());
}

Value relayout::lower(TensorBuilder &b, SliceOp op) {
  Layout layout = getResultLayout(op);
  int axis = static_cast<int>(op.getAxis()), dim = layout.outerDim(axis);
  Value slice =
      b.sliceDim(op.getInput(), dim,
                 op.getStart() / std::max<int64_t>(layout.block(axis), 1),
                 op.getType().getDimSize(dim), op.getStep());
  bool cutsBlock = layout.padding(axis) &&
                   op.getStart() + op.getExtent() != getOperandShape(op)[axis];
  return cutsBlock ? b.zeroUnusedLanes(slice, layout) : slice;
}

Value relayout::lower(TensorBuilder &b, PadOp op) {
  Layout layout = getResultLayout(op);
  Shape before(layout.physicalRank()), after = before;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    before[layout.outerDim(axis)] = op.getPads()[axis];
    after[layout.outerDim(axis)] = op.getPads()[layout.rank() + axis];
  }
  Value padded = b.pad(op.getInput(), before, after, op.getValue());
  return op.getValue() == 0 ? padded : b.zeroUnusedLanes(padded, layout);
}

/// Within a body of `sizes`, reads `tensor` at the loops' indices, but at
/// `index` in `dim`. It repeats a dimension of extent 1.
static Value extractAt(TensorBuilder &b, Value tensor, int64_t dim, Value index,
                       const TensorBuilder::Sizes &sizes) {
  SmallVector<Value> indices;
  for (auto [loop, extent] : llvm::enumerate(getShape(tensor))) {
    if (std::cmp_equal(loop, dim))
      indices.push_back(index);
    else if (extent == 1 && !isOneInteger(sizes[loop]))
      indices.push_back(b.index(0));
    else
      indices.push_back(linalg::IndexOp::create(b, loop));
  }
  return tensor::ExtractOp::create(b, tensor, indices);
}

Value relayout::resolveIndex(TensorBuilder &body, Value index, Value extent,
                             Value last) {
  Value zero = body.index(0);
  index = arith::IndexCastOp::create(body, body.getIndexType(), index);
  Value isFromEnd = buildCompare(body, Predicate::Less, index, zero);
  index = arith::SelectOp::create(
      body, isFromEnd, arith::AddIOp::create(body, index, extent), index);
  return arith::MinSIOp::create(body, arith::MaxSIOp::create(body, index, zero),
                                last);
}

/// `sizes` are those of the result.
static Value buildGather(TensorBuilder &b, Value input, int dim,
                         const TensorBuilder::Indexed &indices,
                         const TensorBuilder::Sizes &sizes) {
  Value extent =
      getValueOrCreateConstantIndexOp(b, b.getLoc(), b.getSize(input, dim));
  Value last = b.createOrFold<arith::SubIOp>(extent, b.index(1));
  return b.generic(indices, b.empty(sizes, getElementTypeOrSelf(input)),
                   [&](TensorBuilder &body, ValueRange elements) {
                     return extractAt(
                         body, input, dim,
                         resolveIndex(body, elements[0], extent, last), sizes);
                   });
}

static Value buildGather(TensorBuilder &b, Value input, int dim,
                         Value indices) {
  TensorBuilder::Sizes sizes = b.getSizes(input);
  sizes[dim] = b.getSize(indices, 0);
  return buildGather(b, input, dim, {indices, {b.getAffineDimExpr(dim)}},
                     sizes);
}

Value relayout::lower(TensorBuilder &b, TakeAlongOp op) {
  TensorBuilder::Indexed indices{
      op.getIndices(),
      b.getBroadcastIndices(getShape(op.getIndices()), getShape(op))};
  return buildGather(b, op.getInput(), static_cast<int>(op.getAxis()), indices,
                     buildResultSizes(b, op));
}

/// The start and length of the longest run of `list` that counts up by 1 within
/// `[0, extent)`.
static std::pair<int64_t, int64_t> findLongestRun(const Tensor &list,
                                                  int64_t extent) {
  std::pair<int64_t, int64_t> longest;
  for (int64_t i = 0, length = 0; i < list.size(); ++i) {
    int64_t index = list.getInteger(i);
    bool follows = length > 0 && index == list.getInteger(i - 1) + 1;
    length = index < 0 || index >= extent ? 0 : follows ? length + 1 : 1;
    if (length > longest.second)
      longest = {i + 1 - length, length};
  }
  return longest;
}

Value relayout::lower(TensorBuilder &b, GatherOp op) {
  int dim = getResultLayout(op).outerDim(op.getAxis());
  Value input = op.getInput(), indices = op.getIndices();
  // Along the lanes, a gather takes each element alone. So what is mostly one
  // run, as a reflecting pad is, copies that.
  constexpr int64_t kShortestRun = 16;
  ElementsAttr known = getConstantAttr(indices);
  if (!known || dim + 1 < op.getType().getRank())
    return buildGather(b, input, dim, indices);
  absl::StatusOr<Tensor> list = toTensor(known);
  auto [start, length] = list.ok() ? findLongestRun(*list, getShape(input)[dim])
                                   : std::pair<int64_t, int64_t>();
  if (length < kShortestRun || 2 * length < list->size())
    return buildGather(b, input, dim, indices);
  SmallVector<Value> parts;
  auto gather = [&](int64_t first, int64_t count) {
    if (count > 0)
      parts.push_back(
          buildGather(b, input, dim, b.sliceDim(indices, 0, first, count)));
  };
  gather(0, start);
  parts.push_back(b.sliceDim(input, dim, list->getInteger(start), length));
  gather(start + length, list->size() - start - length);
  return tensor::ConcatOp::create(b, op.getType(), dim, parts);
}

template <typename T>
static Value buildTable(TensorBuilder &b, const std::vector<T> &values,
                        int64_t taps, ElementType type) {
  Tensor tensor(type, {std::ssize(values) / taps, taps});
  for (auto [i, value] : llvm::enumerate(values))
    tensor.set(i, static_cast<double>(value));
  return arith::ConstantOp::create(b,
                                   toAttr(b.getContext(), std::move(tensor)));
}

Value relayout::lower(TensorBuilder &b, ResizeOp op) {
  Value input = op.getInput();
  int dim = getResultLayout(op).outerDim(op.getAxis());
  int64_t rank = op.getType().getRank();
  Type type = op.getType().getElementType();
  TensorBuilder::Sizes sizes = b.getSizes(input);
  ResampleTable table = getResampleTable(op);
  if (auto repeats = table.getRepeats(getShape(input)[dim])) {
    sizes.insert(sizes.begin() + dim + 1, b.getIndexAttr(*repeats));
    auto copies =
        linalg::BroadcastOp::create(b, input, b.empty(sizes, type), dim + 1);
    return b.collapseDims(copies->getResult(0), dim, 2);
  }

  sizes[dim] = b.getIndexAttr(op.getExtent());
  SmallVector<AffineExpr> entry{b.getAffineDimExpr(dim),
                                b.getAffineDimExpr(rank)};
  return b.generic(
      {{buildTable(b, table.indices, table.taps, ElementType::I32), entry},
       {buildTable(b, table.weights, table.taps, *getElementType(type)),
        entry}},
      b.filled(sizes, b.scalar(type, 0)),
      [&](TensorBuilder &body, ValueRange elements) {
        Value index =
            arith::IndexCastOp::create(body, body.getIndexType(), elements[0]);
        return buildMultiplyAdd(body,
                                {extractAt(body, input, dim, index, sizes),
                                 elements[1], elements[2]});
      });
}

/// Turns the taps in `tapDim` into one for each phase, by summing those that
/// land on the same element. The positions grow to hold the window's tail.
static Value sumOverlaps(TensorBuilder &b, Value taps, int64_t tapDim,
                         int64_t positionDim, const WindowAxis &axis) {
  if (axis.dilation > 1 && axis.size > 1) {
    taps = b.padDim(b.expandDim(taps, tapDim, {axis.size, 1}), tapDim + 1, 0,
                    axis.dilation - 1);
    taps = b.collapseDims(taps, tapDim, 2);
  }
  int64_t overlaps = divCeil(axis.span(), axis.stride);
  taps = b.padDim(taps, tapDim, 0,
                  overlaps * axis.stride - getShape(taps)[tapDim]);
  if (overlaps == 1)
    return taps;

  // result[phase, q] = sum over j of taps[j * stride + phase, q - j]
  TensorBuilder::Sizes sizes = b.getSizes(taps);
  sizes[tapDim] = b.getIndexAttr(axis.stride);
  sizes[positionDim] =
      b.compute(b.getAffineSymbolExpr(0) + overlaps - 1, sizes[positionDim]);
  AffineExpr j = b.getAffineDimExpr(sizes.size());
  SmallVector<AffineExpr> indices = b.getLoops(std::ssize(sizes));
  indices[positionDim] = indices[positionDim] + overlaps - 1 - j;
  indices.insert(indices.begin() + tapDim, j);
  taps = b.expandDim(b.padDim(taps, positionDim, overlaps - 1, overlaps - 1),
                     tapDim, {overlaps, axis.stride});
  return b.generic({{taps, indices}},
                   b.filled(sizes, b.scalar(getElementTypeOrSelf(taps), 0)),
                   [](TensorBuilder &body, ValueRange elements) {
                     return buildCombine(body, ReduceKind::Sum, elements[1],
                                         elements[0]);
                   });
}

Value relayout::lower(TensorBuilder &b, OverlapAddOp op) {
  Layout layout = getResultLayout(op);
  Window window = op.getWindow();
  int spatial = static_cast<int>(window.size());
  // The taps get a dimension for each axis, just before the channels.
  int firstTap = layout.outerDim(kChannelAxis);
  auto withTaps = [&](int dim) { return dim < firstTap ? dim : dim + spatial; };
  Shape factors = op.getSize().vec();
  factors.push_back(op.getType().getDimSize(firstTap));
  Value value = b.expandDim(op.getInput(), firstTap, factors);

  SmallVector<int64_t> order;
  Shape before(layout.physicalRank()), after = before;
  for (int dim = 0; dim < layout.physicalRank(); ++dim) {
    order.push_back(withTaps(dim));
    int slot = layout.dims()[dim].axis - kFirstSpatialAxis;
    if (slot < 0)
      continue;
    const WindowAxis &axis = window[slot];
    order.push_back(firstTap + slot);
    value = sumOverlaps(b, value, firstTap + slot, withTaps(dim), axis);
    before[dim] = -axis.padBefore;
    after[dim] =
        axis.span() - roundUp(axis.span(), axis.stride) - axis.padAfter;
  }
  value = b.transpose(value, order);
  for (int dim = 0; dim < layout.physicalRank(); ++dim)
    if (layout.dims()[dim].axis >= kFirstSpatialAxis)
      value = b.collapseDims(value, dim, 2);
  return b.pad(value, before, after, 0);
}
