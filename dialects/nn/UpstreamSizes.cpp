//===- UpstreamSizes.cpp - The rules of size of MLIR's own ops ------------===//
//
// An op that is not named here has no rule, unless it has a destination.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/SizeAnalysis.h"
#include "dialects/nn/SizeValues.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

std::optional<Sizes> SizeAnalysis::resolveIndices(ArrayRef<OpFoldResult> list) {
  Sizes sizes;
  for (OpFoldResult index : list) {
    std::optional<Sizes> own = resolve(index);
    if (!own)
      return std::nullopt;
    sizes.push_back(own->front());
  }
  return sizes;
}

std::optional<Size> SizeAnalysis::inferIndex(Operation *op) {
  using Result = std::optional<Size>;
  // What a front end computes for a size is not negative, and does not wrap.
  bool isForSize = unknown == Unknown::IsSymbol;
  if (!isForSize && !op->getResult(0).getType().isIndex())
    return std::nullopt;
  if (!isForSize) {
    Result call = readCall(op->getResult(0), [&](Value index) {
      std::optional<Sizes> own = find(index);
      return own ? Result(own->front()) : std::nullopt;
    });
    if (call)
      return call;
  }
  auto compute = [&](AffineMap map) -> Result {
    std::optional<Sizes> sizes =
        resolveIndices(getAsOpFoldResult(op->getOperands()));
    if (!sizes || !llvm::all_of(*sizes, std::mem_fn(&Size::isModest)))
      return std::nullopt;
    sizes = applyMap(map, *sizes);
    return sizes ? Result(sizes->front()) : std::nullopt;
  };
  AffineExpr a, b;
  bindSymbols(op->getContext(), a, b);
  auto combine = [&](AffineExpr expr) {
    return compute(AffineMap::get(0, op->getNumOperands(), expr));
  };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](tensor::DimOp dim) -> Result {
        std::optional<Sizes> sizes = resolve(dim.getSource());
        std::optional<int64_t> axis = dim.getConstantIndex();
        if (!sizes || !axis || *axis < 0 || *axis >= std::ssize(*sizes))
          return std::nullopt;
        return (*sizes)[*axis];
      })
      .Case(
          [&](affine::AffineApplyOp apply) { return compute(apply.getMap()); })
      .Case([&](arith::IndexCastOp) { return combine(a); })
      .Case([&](arith::AddIOp) { return combine(a + b); })
      .Case([&](arith::SubIOp) { return combine(a - b); })
      .Case([&](arith::MulIOp) { return combine(a * b); })
      .Case<arith::FloorDivSIOp, arith::DivSIOp, arith::DivUIOp>([&](auto) {
        return isForSize && getConstantIntValue(op->getOperand(1))
                   ? combine(a.floorDiv(b))
                   : std::nullopt;
      })
      .Default(Result());
}

std::optional<Sizes> SizeAnalysis::inferShaped(OpResult result) {
  using Result = std::optional<Sizes>;
  auto type = cast<ShapedType>(result.getType());
  if (!type.hasRank())
    return std::nullopt;
  Result sizes =
      TypeSwitch<Operation *, Result>(result.getOwner())
          .Case<tensor::EmptyOp, tensor::SplatOp, memref::AllocOp>(
              [&](auto op) {
                return resolveIndices(getMixedValues(
                    type.getShape(), op.getDynamicSizes(), op.getContext()));
              })
          .Case([&](tensor::CastOp op) { return resolve(op.getSource()); })
          .Case([&](tensor::ExpandShapeOp op) {
            return resolveIndices(op.getMixedOutputShape());
          })
          .Case([&](tensor::CollapseShapeOp op) -> Result {
            Result parts = resolve(op.getSrc());
            if (!parts || !llvm::all_of(*parts, std::mem_fn(&Size::isModest)))
              return std::nullopt;
            Sizes joined;
            for (const ReassociationIndices &group :
                 op.getReassociationIndices())
              joined.push_back(
                  product(ArrayRef(*parts).slice(group.front(), group.size())));
            return joined;
          })
          .Case([&](tensor::ReshapeOp op) {
            auto list = op.getShape().getDefiningOp<tensor::FromElementsOp>();
            return list ? resolveIndices(getAsOpFoldResult(list.getElements()))
                        : Result();
          })
          .Case([&](tensor::ExtractSliceOp op) {
            SmallVector<OpFoldResult> kept;
            llvm::SmallBitVector dropped = op.getDroppedDims();
            for (auto [dim, size] : llvm::enumerate(op.getMixedSizes()))
              if (!dropped[dim])
                kept.push_back(size);
            return resolveIndices(kept);
          })
          .Case([&](tensor::PadOp op) -> Result {
            Result padded = resolve(op.getSource()),
                   low = resolveIndices(op.getMixedLowPad()),
                   high = resolveIndices(op.getMixedHighPad());
            if (!padded || !low || !high)
              return std::nullopt;
            for (auto [extent, before, after] : llvm::zip(*padded, *low, *high))
              extent += before + after;
            return padded;
          })
          .Case([&](tensor::ConcatOp op) -> Result {
            Result whole = resolve(op.getInputs().front());
            for (Value input : op.getInputs().drop_front()) {
              Result part = resolve(input);
              if (!whole || !part)
                return std::nullopt;
              for (auto [dim, extent, own] : llvm::enumerate(*whole, *part))
                extent =
                    dim == op.getDim() ? extent + own : getSimpler(extent, own);
            }
            return whole;
          })
          .Case([&](DestinationStyleOpInterface op) {
            return resolve(op.getTiedOpOperand(result)->get());
          })
          .Default(Result());
  if (sizes)
    for (auto [size, extent] : llvm::zip_equal(*sizes, type.getShape()))
      size = extent == kDynamic ? size : extent;
  return sizes;
}
