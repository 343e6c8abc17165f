//===- Relayout.cpp - Changing layouts with upstream ops ------------------===//

#include "passes/linalg/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using nn::getShape;

namespace {
/// A layout in the terms of `linalg.pack`, relative to an unblocked order.
struct Packing {
  Packing(const Layout &layout, const Layout &unblocked, Builder &builder) {
    for (auto [dim, entry] : llvm::enumerate(layout.dims())) {
      int64_t source = unblocked.outerDim(entry.axis);
      (entry.block ? tiledDims : outerOrder).push_back(source);
      if (entry.block)
        tiles.push_back(builder.getIndexAttr(entry.block));
    }
    for (bool isInner : {false, true})
      for (auto [dim, entry] : llvm::enumerate(layout.dims()))
        if ((entry.block != 0) == isInner)
          blocksLast.push_back(static_cast<int64_t>(dim));
    if (isIdentityPermutation(outerOrder))
      outerOrder.clear();
  }

  SmallVector<int64_t> outerOrder, tiledDims;
  SmallVector<OpFoldResult> tiles;
  /// The permutation that moves inner dimensions to the end, as a pack has
  /// them.
  SmallVector<int64_t> blocksLast;
};
} // namespace

static Layout withoutBlocks(Layout layout) {
  for (int axis = 0; axis < layout.rank(); ++axis)
    layout = layout.withoutBlock(axis);
  return layout;
}

static bool isBlockedInPlace(const Layout &layout, int axis) {
  return layout.innerDim(axis) == layout.outerDim(axis) + 1;
}

/// The sizes that `tensor`, which is in `from`, has in `to`.
static TensorBuilder::Sizes getSizesIn(TensorBuilder &b, Value tensor,
                                       const Layout &from, const Layout &to) {
  Shape physical = to.physicalShape(*from.logicalShape(getShape(tensor)));
  TensorBuilder::Sizes sizes;
  for (auto [extent, dim] : llvm::zip(physical, to.dims()))
    sizes.push_back(extent == kDynamic
                        ? b.getSize(tensor, from.outerDim(dim.axis))
                        : b.getIndexAttr(extent));
  return sizes;
}

/// Removes every block. If that moves data, the axes end up as in `goal`.
Value TensorBuilder::unblock(Value tensor, Layout &layout, const Layout &goal) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (!isBlockedInPlace(layout, axis))
      continue;
    int dim = layout.outerDim(axis);
    tensor =
        padDim(collapseDims(tensor, dim, 2), dim, 0, -layout.padding(axis));
    layout = layout.withoutBlock(axis);
  }
  if (layout.physicalRank() == layout.rank())
    return tensor;

  Sizes sizes = getSizesIn(*this, tensor, layout, goal);
  Packing packing(std::exchange(layout, goal), goal, *this);
  return linalg::UnPackOp::create(*this, transpose(tensor, packing.blocksLast),
                                  empty(sizes, getElementTypeOrSelf(tensor)),
                                  packing.tiledDims, packing.tiles,
                                  packing.outerOrder)
      .getResult();
}

/// Groups of dimensions that each end in a dynamic one, apart from the static
/// ones that follow the last.
static SmallVector<ReassociationIndices> groupByDynamic(const Shape &shape) {
  SmallVector<ReassociationIndices> groups(llvm::count(shape, kDynamic));
  size_t group = 0;
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    groups[std::min(group, groups.size() - 1)].push_back(
        static_cast<int64_t>(dim));
    group += extent == kDynamic;
  }
  return groups;
}

/// A reshape that keeps each dynamic dimension, and what lies between them.
static Value regroup(TensorBuilder &b, Value tensor,
                     const TensorBuilder::Sizes &sizes) {
  auto type = cast<RankedTensorType>(tensor.getType())
                  .clone(decomposeMixedValues(sizes).first);
  if (type == tensor.getType())
    return tensor;
  tensor = b.createOrFold<tensor::CollapseShapeOp>(
      tensor, groupByDynamic(getShape(tensor)));
  return b.createOrFold<tensor::ExpandShapeOp>(
      type, tensor, groupByDynamic(type.getShape().vec()), sizes);
}

namespace {
/// An axis that is blocked twice, and how to join its two inner dimensions.
struct DoubleBlock {
  DoubleBlock(const Layout &layout, const Shape &logical)
      : order(llvm::to_vector(llvm::seq<int64_t>(layout.physicalRank()))) {
    int axis = 0;
    while (!layout.secondInnerDim(axis))
      ++axis;
    int second = *layout.secondInnerDim(axis);
    dim = *layout.innerDim(axis);
    factors = {layout.dims()[dim].block, layout.dims()[second].block};
    joined = *layout.withBlock(axis, layout.block(axis)).fitTo(logical);
    std::rotate(order.begin() + dim + 1, order.begin() + second,
                order.begin() + second + 1);
  }

  /// The permutation that puts the second right after the first, at `dim`.
  SmallVector<int64_t> order;
  int dim;
  Shape factors;
  std::optional<Layout> joined;
};
} // namespace

Value TensorBuilder::relayout(Value tensor, const Layout &from,
                              const Layout &to) {
  if (from == to)
    return tensor;
  Shape logical = *from.logicalShape(getShape(tensor));
  if (from.hasDoubleBlocks()) {
    DoubleBlock block(from, logical);
    return relayout(collapseDims(transpose(tensor, block.order), block.dim, 2),
                    *block.joined, to);
  }
  if (to.hasDoubleBlocks()) {
    DoubleBlock block(to, logical);
    return transpose(expandDim(relayout(tensor, from, *block.joined), block.dim,
                               block.factors),
                     invertPermutationVector(block.order));
  }
  Sizes sizes = getSizesIn(*this, tensor, from, to);
  // Any extent above 1 stands for a dynamic one.
  Shape example = logical;
  llvm::replace(example, kDynamic, int64_t{3});
  if (from.sameBytesAs(to, example))
    return llvm::count(logical, kDynamic) > 1 ? regroup(*this, tensor, sizes)
                                              : reshape(tensor, sizes);

  // Blocks that sit next to their axis are made last, by splitting dimensions.
  Layout packed = to, current = from;
  for (int axis = 0; axis < to.rank(); ++axis)
    if (isBlockedInPlace(to, axis))
      packed = packed.withoutBlock(axis);
  Sizes packedSizes = getSizesIn(*this, tensor, from, packed);
  tensor = unblock(tensor, current, withoutBlocks(to));

  Packing packing(packed, current, *this);
  Type elementType = getElementTypeOrSelf(tensor);
  if (packing.tiles.empty()) {
    tensor = transpose(tensor, packing.outerOrder);
  } else {
    std::optional<Value> zero;
    if (packed.hasPadding())
      zero = scalar(elementType, 0);
    Value init =
        empty(applyPermutation(packedSizes, packing.blocksLast), elementType);
    tensor = linalg::PackOp::create(*this, tensor, init, packing.tiledDims,
                                    packing.tiles, zero, packing.outerOrder)
                 .getResult();
    tensor = transpose(tensor, invertPermutationVector(packing.blocksLast));
  }

  for (int axis = 0; axis < to.rank(); ++axis) {
    if (!isBlockedInPlace(to, axis))
      continue;
    int dim = packed.outerDim(axis);
    tensor =
        expandDim(padDim(tensor, dim, 0, to.padding(axis)), dim,
                  {divCeil(logical[axis], to.block(axis)), to.block(axis)});
    packed = packed.withBlockInPlace(axis, to.block(axis));
  }
  return tensor;
}

Value TensorBuilder::isUsedLane(const Layout &layout, const Shape &shape) {
  Value isUsed;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (!layout.padding(axis))
      continue;
    Value outer = linalg::IndexOp::create(*this, layout.outerDim(axis));
    Value inner = linalg::IndexOp::create(*this, *layout.innerDim(axis));
    Value start =
        arith::MulIOp::create(*this, outer, index(layout.block(axis)));
    Value position = arith::AddIOp::create(*this, start, inner);
    Value isInside = arith::CmpIOp::create(*this, arith::CmpIPredicate::slt,
                                           position, index(shape[axis]));
    isUsed = isUsed ? arith::AndIOp::create(*this, isUsed, isInside) : isInside;
  }
  return isUsed;
}

Value TensorBuilder::zeroUnusedLanes(Value tensor, const Layout &layout) {
  if (!layout.hasPadding())
    return tensor;
  Shape shape = *layout.logicalShape(getShape(tensor));
  return map(tensor, [&](TensorBuilder &b, ValueRange elements) -> Value {
    Value isUsed = b.isUsedLane(layout, shape);
    return arith::SelectOp::create(b, isUsed, elements[0],
                                   b.scalar(elements[0].getType(), 0));
  });
}
