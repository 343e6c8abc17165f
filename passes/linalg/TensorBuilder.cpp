//===- TensorBuilder.cpp - Building tensor and linalg ops -----------------===//

#include "passes/linalg/TensorBuilder.h"

#include "dialects/nn/Constants.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using nn::getShape;

TensorBuilder::Sizes TensorBuilder::getSizes(Value tensor) {
  return tensor::getMixedSizes(*this, getLoc(), tensor);
}

OpFoldResult TensorBuilder::getSize(Value tensor, int64_t dim) {
  return tensor::getMixedSize(*this, getLoc(), tensor, dim);
}

OpFoldResult TensorBuilder::compute(AffineExpr expr,
                                    ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineApply(
      *this, getLoc(), AffineMap::get(0, operands.size(), expr), operands);
}

SmallVector<AffineExpr> TensorBuilder::getLoops(int64_t count) {
  return SmallVector<AffineExpr>(getMultiDimIdentityMap(count).getResults());
}

SmallVector<AffineExpr>
TensorBuilder::getBroadcastIndices(const Shape &shape, const Shape &result) {
  SmallVector<AffineExpr> indices;
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    size_t loop = result.size() - shape.size() + dim;
    indices.push_back(extent == 1 && result[loop] != 1
                          ? getAffineConstantExpr(0)
                          : getAffineDimExpr(loop));
  }
  return indices;
}

Value TensorBuilder::scalar(Type type, double value) {
  Tensor tensor(*nn::getElementType(type), {});
  tensor.set(0, value);
  auto attr =
      cast<DenseElementsAttr>(nn::toAttr(getContext(), std::move(tensor)));
  return arith::ConstantOp::create(*this, attr.getSplatValue<TypedAttr>());
}

Value TensorBuilder::materialize(OpFoldResult size) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), size);
}

Value TensorBuilder::index(int64_t value) {
  return arith::ConstantIndexOp::create(*this, value);
}

Value TensorBuilder::empty(const Sizes &sizes, Type elementType) {
  return tensor::EmptyOp::create(*this, sizes, elementType);
}

Value TensorBuilder::filled(const Sizes &sizes, Value scalar) {
  return linalg::FillOp::create(*this, scalar, empty(sizes, scalar.getType()))
      .getResult(0);
}

Value TensorBuilder::generic(ArrayRef<Indexed> inputs, Value init, Body body) {
  SmallVector<Value> operands;
  SmallVector<SmallVector<AffineExpr, 4>> indices;
  for (const Indexed &input : inputs) {
    operands.push_back(input.value);
    indices.emplace_back(ArrayRef(input.indices));
  }
  size_t rank = getShape(init).size();
  indices.emplace_back(ArrayRef(getLoops(rank)));
  SmallVector<AffineMap> maps =
      AffineMap::inferFromExprList(indices, getContext());
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.resize(maps[0].getNumDims(), utils::IteratorType::reduction);
  return linalg::GenericOp::create(
             *this, init.getType(), operands, init, maps, iterators,
             [&](OpBuilder &builder, Location loc, ValueRange elements) {
               TensorBuilder inner(loc, builder);
               linalg::YieldOp::create(inner, body(inner, elements));
             })
      .getResult(0);
}

Value TensorBuilder::map(Value tensor, Body body, Type type) {
  Sizes sizes = getSizes(tensor);
  return generic({{tensor, getLoops(std::ssize(sizes))}},
                 empty(sizes, type ? type : getElementTypeOrSelf(tensor)),
                 body);
}

Value TensorBuilder::pad(Value tensor, Shape before, Shape after,
                         double value) {
  // Padding comes first, since a crop may reach past the tensor into the pad.
  auto getParts = [&](const Shape &pads, int64_t sign) {
    return llvm::map_to_vector(pads, [&](int64_t pad) -> OpFoldResult {
      return getIndexAttr(std::max<int64_t>(sign * pad, 0));
    });
  };
  auto hasAny = [&](int64_t sign) {
    return !areAllConstantIntValue(getParts(before, sign), 0) ||
           !areAllConstantIntValue(getParts(after, sign), 0);
  };
  if (hasAny(1))
    tensor = tensor::PadOp::create(*this, Type(), tensor, getParts(before, 1),
                                   getParts(after, 1),
                                   scalar(getElementTypeOrSelf(tensor), value));
  if (!hasAny(-1))
    return tensor;
  Sizes sizes = getSizes(tensor);
  for (auto [size, low, high] : llvm::zip(sizes, before, after))
    size = compute(getAffineSymbolExpr(0) + std::min<int64_t>(low, 0) +
                       std::min<int64_t>(high, 0),
                   size);
  return tensor::ExtractSliceOp::create(*this, tensor, getParts(before, -1),
                                        sizes,
                                        Sizes(sizes.size(), getIndexAttr(1)));
}

Value TensorBuilder::padDim(Value tensor, int64_t dim, int64_t before,
                            int64_t after) {
  Shape low(getShape(tensor).size()), high = low;
  low[dim] = before;
  high[dim] = after;
  return pad(tensor, low, high, 0);
}

Value TensorBuilder::padWindow(Value tensor, const Layout &layout,
                               const Window &window, double value) {
  Shape before(layout.physicalRank()), after = before;
  int axis = layout.rank() - static_cast<int>(window.size());
  for (const WindowAxis &sliding : window) {
    before[layout.outerDim(axis)] = sliding.padBefore;
    after[layout.outerDim(axis++)] = sliding.padAfter;
  }
  return pad(tensor, before, after, value);
}

Value TensorBuilder::sliceDim(Value tensor, int64_t dim, int64_t start,
                              int64_t extent, int64_t step) {
  return sliceDim(tensor, dim, getIndexAttr(start), getIndexAttr(extent), step);
}

Value TensorBuilder::sliceDim(Value tensor, int64_t dim, OpFoldResult start,
                              OpFoldResult extent, int64_t step) {
  Sizes sizes = getSizes(tensor), starts(sizes.size(), getIndexAttr(0));
  Sizes steps(sizes.size(), getIndexAttr(1));
  starts[dim] = start;
  sizes[dim] = extent;
  steps[dim] = getIndexAttr(step);
  return createOrFold<tensor::ExtractSliceOp>(tensor, starts, sizes, steps);
}

/// Groups `count` dimensions from `first`, and leaves the others of `rank`
/// alone.
static SmallVector<ReassociationIndices> groupDims(int64_t rank, int64_t first,
                                                   int64_t count) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t dim = 0; dim < rank; ++dim) {
    if (dim <= first || dim >= first + count)
      groups.emplace_back();
    groups.back().push_back(dim);
  }
  return groups;
}

static RankedTensorType getTypeWithSizes(Value like,
                                         ArrayRef<OpFoldResult> sizes) {
  return cast<RankedTensorType>(like.getType())
      .clone(decomposeMixedValues(sizes).first);
}

Value TensorBuilder::expandDim(Value tensor, int64_t dim,
                               const Shape &factors) {
  if (factors.size() == 1)
    return tensor;
  Sizes sizes = getSizes(tensor);
  Sizes parts = getAsIndexOpFoldResult(getContext(), factors);
  if (auto open = llvm::find(factors, kDynamic); open != factors.end()) {
    Shape known = factors;
    llvm::erase(known, kDynamic);
    parts[open - factors.begin()] = getValueOrCreateConstantIndexOp(
        *this, getLoc(),
        compute(getAffineSymbolExpr(0).floorDiv(product(known)), sizes[dim]));
  }
  sizes.insert(sizes.erase(sizes.begin() + dim), parts.begin(), parts.end());
  return tensor::ExpandShapeOp::create(
      *this, getTypeWithSizes(tensor, sizes), tensor,
      groupDims(std::ssize(sizes), dim, std::ssize(factors)), sizes);
}

Value TensorBuilder::collapseDims(Value tensor, int64_t first, int64_t count) {
  if (count == 1)
    return tensor;
  return tensor::CollapseShapeOp::create(
      *this, tensor, groupDims(std::ssize(getShape(tensor)), first, count));
}

Value TensorBuilder::reshape(Value tensor, const Sizes &sizes, int64_t kept) {
  auto from = cast<RankedTensorType>(tensor.getType());
  RankedTensorType to = getTypeWithSizes(tensor, sizes);
  if (from == to && from.getNumDynamicDims() <= 1)
    return tensor;
  // Upstream cannot lower a split into several dynamic extents, and neither a
  // split nor a merge can make a shape static or dynamic.
  kept = std::min({kept, from.getRank() - 1, to.getRank() - 1});
  if (from.hasStaticShape() != to.hasStaticShape() ||
      (kept >= 0 && llvm::count(to.getShape().drop_front(kept), kDynamic) > 1))
    return tensor::ReshapeOp::create(
        *this, to, tensor,
        tensor::FromElementsOp::create(
            *this, RankedTensorType::get(to.getRank(), getIndexType()),
            getValueOrCreateConstantIndexOp(*this, getLoc(), sizes)));
  std::optional<SmallVector<ReassociationIndices>> groups;
  if (from.hasStaticShape())
    groups = getReassociationIndicesForReshape(from, to);
  if (groups && to.getRank() < from.getRank())
    return tensor::CollapseShapeOp::create(*this, to, tensor, *groups);
  if (!groups) {
    tensor = collapseDims(tensor, kept, from.getRank() - kept);
    groups = groupDims(to.getRank(), kept, to.getRank() - kept);
  }
  if (std::ssize(getShape(tensor)) == to.getRank())
    return tensor;
  return tensor::ExpandShapeOp::create(*this, to, tensor, *groups, sizes);
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  Sizes sizes = applyPermutation(getSizes(tensor), permutation);
  Shape shape = getShape(tensor);
  bool keepsOrder = llvm::is_sorted(llvm::filter_to_vector(
      permutation, [&](int64_t dim) { return shape[dim] != 1; }));
  if (keepsOrder && llvm::count(shape, kDynamic) <= 1)
    return reshape(tensor, sizes);
  return linalg::TransposeOp::create(*this, tensor,
                                     empty(sizes, getElementTypeOrSelf(tensor)),
                                     permutation)
      ->getResult(0);
}
