//===- FunctionSizes.cpp - The open sizes within a function ---------------===//

#include "passes/kernel/FunctionSizes.h"

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/TypicalShapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

Sizes FunctionSizes::getShape(Value value) const {
  auto type = cast<ShapedType>(value.getType());
  return type.hasStaticShape() ? toSizes(type.getShape()) : shapes.at(value);
}

bool FunctionSizes::knows(Value value) const {
  return cast<ShapedType>(value.getType()).hasStaticShape() ||
         shapes.contains(value);
}

std::optional<Size> FunctionSizes::find(OpFoldResult index) const {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  auto found = indices.find(cast<Value>(index));
  return found == indices.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Sizes> FunctionSizes::find(ArrayRef<OpFoldResult> list) const {
  Sizes sizes;
  for (OpFoldResult index : list) {
    std::optional<Size> size = find(index);
    if (!size)
      return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

std::optional<Size> FunctionSizes::computeIndex(Operation *op) const {
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    Sizes shape = getShape(dim.getSource());
    std::optional<int64_t> axis = dim.getConstantIndex();
    if (!axis || *axis < 0 || *axis >= std::ssize(shape))
      return std::nullopt;
    return shape[*axis];
  }
  if (!isa<affine::AffineApplyOp, arith::AddIOp, arith::SubIOp, arith::MulIOp>(
          op))
    return std::nullopt;
  std::optional<Sizes> operands = find(getAsOpFoldResult(op->getOperands()));
  if (!operands || !llvm::all_of(*operands, std::mem_fn(&Size::isModest)))
    return std::nullopt;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    std::optional<Sizes> results = applyMap(apply.getMap(), *operands);
    return results ? std::optional(results->front()) : std::nullopt;
  }
  const Size &lhs = operands->front(), &rhs = operands->back();
  if (isa<arith::MulIOp>(op))
    return lhs * rhs;
  return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
}

std::optional<Sizes> FunctionSizes::computeShape(OpResult result) const {
  using Result = std::optional<Sizes>;
  auto withDynamic = [&](ValueRange dynamic) {
    return find(getMixedValues(cast<ShapedType>(result.getType()).getShape(),
                               dynamic, result.getContext()));
  };
  return TypeSwitch<Operation *, Result>(result.getOwner())
      .Case<tensor::EmptyOp, tensor::SplatOp, memref::AllocOp>(
          [&](auto op) { return withDynamic(op.getDynamicSizes()); })
      .Case([&](tensor::CastOp op) { return getShape(op.getSource()); })
      .Case([&](tensor::ExpandShapeOp op) {
        return find(op.getMixedOutputShape());
      })
      .Case([&](tensor::CollapseShapeOp op) {
        Sizes parts = getShape(op.getSrc()), joined;
        for (const ReassociationIndices &group : op.getReassociationIndices())
          joined.push_back(
              product(ArrayRef(parts).slice(group.front(), group.size())));
        return joined;
      })
      .Case([&](tensor::ReshapeOp op) -> Result {
        auto list = op.getShape().getDefiningOp<tensor::FromElementsOp>();
        return list ? find(getAsOpFoldResult(list.getElements())) : Result();
      })
      .Case([&](tensor::ExtractSliceOp op) -> Result {
        SmallVector<OpFoldResult> kept;
        llvm::SmallBitVector dropped = op.getDroppedDims();
        for (auto [dim, size] : llvm::enumerate(op.getMixedSizes()))
          if (!dropped[dim])
            kept.push_back(size);
        return find(kept);
      })
      .Case([&](tensor::PadOp op) -> Result {
        Sizes shape = getShape(op.getSource());
        Result low = find(op.getMixedLowPad()),
               high = find(op.getMixedHighPad());
        if (!low || !high)
          return std::nullopt;
        for (auto [extent, before, after] : llvm::zip(shape, *low, *high))
          extent += before + after;
        return shape;
      })
      .Case([&](tensor::ConcatOp op) {
        Sizes whole = getShape(op.getInputs().front());
        for (Value part : op.getInputs().drop_front())
          for (auto [dim, extent, own] : llvm::enumerate(whole, getShape(part)))
            extent =
                dim == op.getDim() ? extent + own : getSimpler(extent, own);
        return whole;
      })
      .Case([&](ReorderOp op) -> Result {
        Sizes from = getShape(op.getSource()), to;
        Result repeats = find(getAsOpFoldResult(op.getRepeats()));
        if (!repeats)
          return std::nullopt;
        auto next = repeats->begin();
        for (auto [axis, extent] :
             llvm::zip(op.getAxes(), op.getType().getShape()))
          to.push_back(axis != -1           ? from[axis]
                       : extent == kDynamic ? *next++
                                            : extent);
        return to;
      })
      .Case([&](StageOp op) { return op.getExtents(); })
      .Case([&](scf::ForOp op) {
        return getShape(op.getInitArgs()[result.getResultNumber()]);
      })
      .Case([&](DestinationStyleOpInterface op) {
        return getShape(op.getTiedOpOperand(result)->get());
      })
      .Default(Result());
}

LogicalResult FunctionSizes::visit(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      indices[loop.getInductionVar()] = Size::symbol(typical.size());
      for (auto [carried, init] :
           llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs()))
        if (isa<TensorType>(init.getType()))
          record(carried, getShape(init));
      if (failed(visit(*loop.getBody())))
        return failure();
    }
    if (auto stage = dyn_cast<StageOp>(op);
        stage && find(getAsOpFoldResult(stage.getSizes())) !=
                     getSymbols(stage.getSizes().size()))
      return stage.emitOpError("must take its function's sizes, in order");
    for (OpResult result : op.getResults()) {
      if (std::optional<Size> index =
              result.getType().isIndex() ? computeIndex(&op) : std::nullopt)
        indices[result] = *index;
      auto type = dyn_cast<ShapedType>(result.getType());
      if (!type || type.hasStaticShape() || isa<ViewOp>(op))
        continue;
      std::optional<Sizes> shape = computeShape(result);
      if (!shape)
        return op.emitOpError("has a size that does not follow from those of "
                              "the function's arguments");
      for (auto [size, extent] : llvm::zip(*shape, type.getShape()))
        size = extent == kDynamic ? size : extent;
      record(result, *std::move(shape));
    }
  }
  return success();
}

FailureOr<FunctionSizes> FunctionSizes::of(func::FuncOp function) {
  FunctionSizes sizes;
  auto addSymbol = [&](int64_t typical) {
    sizes.typical.push_back(typical);
    return Size::symbol(sizes.typical.size() - 1);
  };
  for (BlockArgument argument : function.getArguments()) {
    if (argument.getType().isIndex())
      sizes.indices[argument] = addSymbol(nn::getTypicalShape(argument)[0]);
    auto type = dyn_cast<TensorType>(argument.getType());
    if (!type)
      continue;
    Sizes shape;
    for (auto [extent, typical] :
         llvm::zip(type.getShape(), nn::getTypicalShape(argument)))
      shape.push_back(extent == kDynamic ? addSymbol(typical) : extent);
    sizes.record(argument, std::move(shape));
  }
  if (failed(sizes.visit(function.front())))
    return failure();
  return sizes;
}

Symbols Symbols::at(Operation *op) const {
  Symbols inScope = *this;
  if (auto loop = op->getParentOfType<scf::ForOp>()) {
    inScope.values.push_back(loop.getInductionVar());
    inScope.typical.push_back(1);
  }
  return inScope;
}

OpFoldResult Symbols::fold(ImplicitLocOpBuilder &b, const Size &size) const {
  if (size.isConstant())
    return b.getIndexAttr(size.getConstantPart());
  unsigned count = size.countSymbols();
  return affine::AffineApplyOp::create(
             b, AffineMap::get(0, count, toAffine(size, b.getContext())),
             ValueRange(values).take_front(count))
      .getResult();
}

Value Symbols::build(ImplicitLocOpBuilder &b, const Size &size) const {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), fold(b, size));
}

SmallVector<Value> Symbols::buildOpen(ImplicitLocOpBuilder &b,
                                      ArrayRef<Size> sizes) const {
  SmallVector<Value> open;
  for (const Size &size : sizes)
    if (!size.isConstant())
      open.push_back(build(b, size));
  return open;
}
