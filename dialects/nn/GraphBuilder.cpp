//===- GraphBuilder.cpp - Building nn ops with inferred types -------------===//

#include "dialects/nn/GraphBuilder.h"

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/SizeAnalysis.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <cstring>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static LogicalResult inferAndVerify(Operation *op, bool allowsEmpty) {
  Type type = inferType(op, op->getOperands(), op->getLoc());
  if (!type)
    return failure();
  op->getResult(0).setType(type);
  if (allowsEmpty &&
      (isEmpty(op->getResult(0)) || llvm::any_of(getDataOperands(op), isEmpty)))
    return success();
  return op->getName().verifyInvariants(op);
}

Value GraphBuilder::finish(OperationState &state, Operation *prototype) {
  assert(!state.operands.empty() && "every nn op has an operand");
  if (hasFailed)
    return state.operands[0];
  Operation *op = Operation::create(state);
  if (prototype) {
    op->copyProperties(prototype->getPropertiesStorage());
    op->removeAttr("layouts_spec");
  }
  if (succeeded(inferAndVerify(op, allowsEmpty)))
    return builder.insert(op)->getResult(0);
  op->destroy();
  hasFailed = true;
  return state.operands[0];
}

std::pair<SmallVector<Value>, Attribute>
GraphBuilder::referToArguments(Value input, const Sizes &sizes) const {
  SmallVector<Value> operands;
  unsigned extents = 0, start = 0;
  auto append = [&](Value operand) {
    operands.push_back(operand);
    start = std::exchange(extents, extents + getShape(operand).size());
  };
  if (input)
    append(input);
  Sizes symbols;
  for (auto [argument, axis] :
       findOpenAxes(builder.getBlock()
                        ->getParent()
                        ->getParentOfType<FunctionOpInterface>())) {
    if (!llvm::is_contained(ArrayRef(operands).take_back(), argument) &&
        llvm::any_of(sizes, [&](const Size &size) {
          return size.dependsOn(symbols.size());
        }))
      append(argument);
    symbols.push_back(Size::symbol(start + axis));
  }
  Sizes own;
  for (const Size &size : sizes)
    own.push_back(size.substitute(symbols));
  if (!llvm::all_of(own, std::mem_fn(&Size::isAffine)))
    return {operands, SizesAttr::get(getContext(), own)};
  auto results = llvm::map_to_vector(
      own, [&](const Size &size) { return toAffine(size, getContext()); });
  return {operands, AffineMapAttr::get(
                        AffineMap::get(0, extents, results, getContext()))};
}

Value GraphBuilder::cloneWith(Operation *prototype, ValueRange operands) {
  OperationState state(loc, prototype->getName(), operands,
                       builder.getNoneType());
  return finish(state, prototype);
}

Value GraphBuilder::constant(Tensor tensor) {
  return arith::ConstantOp::create(builder, loc,
                                   toAttr(getContext(), std::move(tensor)));
}

Value GraphBuilder::indices(ArrayRef<int64_t> values) {
  Tensor tensor(ElementType::I64, {std::ssize(values)});
  std::copy_n(reinterpret_cast<const char *>(values.data()), tensor.byteSize(),
              tensor.data());
  return constant(std::move(tensor));
}

Value GraphBuilder::splat(Value like, double value, const Shape &shape) {
  Tensor scalar(getElementType(like.getType()).value_or(ElementType::F32), {});
  scalar.set(0, value);
  auto attr = cast<DenseElementsAttr>(toAttr(getContext(), std::move(scalar)));
  return arith::ConstantOp::create(
      builder, loc, attr.resizeSplat(attr.getType().clone(shape)));
}

Value GraphBuilder::reshape(Value input, const Shape &shape) {
  if (getShape(input) == shape)
    return input;
  // A dynamic extent is the input's at that axis, or else what is left.
  Shape spec = shape, from = getShape(input);
  for (auto [axis, extent] : llvm::enumerate(spec))
    if (extent == kDynamic)
      extent = llvm::count(shape, kDynamic) > 1 && axis < from.size() &&
                       from[axis] == kDynamic
                   ? 0
                   : -1;
  return create<ReshapeOp>(input, spec);
}

Value GraphBuilder::transpose(Value input, const Shape &permutation) {
  if (permutation.size() == getShape(input).size() &&
      isIdentityPermutation(permutation))
    return input;
  return create<TransposeOp>(input, permutation);
}

Value GraphBuilder::slice(Value input, int64_t axis, const Size &start,
                          const Size &extent, int64_t step) {
  if (!start.isConstant() || !extent.isConstant() || extent == 0)
    return createSized<DynamicSliceOp>(input, {start, extent}, axis, step);
  Shape shape = getShape(input);
  if (checkAxis(axis, shape).ok() && start == 0 && step == 1 &&
      extent == shape[axis])
    return input;
  return create<SliceOp>(input, builder.getI64IntegerAttr(axis),
                         builder.getI64IntegerAttr(start.getConstantPart()),
                         builder.getI64IntegerAttr(extent.getConstantPart()),
                         step == 1 ? nullptr : builder.getI64IntegerAttr(step));
}

Value GraphBuilder::castTo(Value input, Type type) {
  type = getElementTypeOrSelf(type);
  return getElementTypeOrSelf(input) == type ? input
                                             : create<CastOp>(input, type);
}

Value GraphBuilder::concat(ValueRange inputs, int64_t axis) {
  return inputs.size() == 1 ? inputs[0] : create<ConcatOp>(inputs, axis);
}

Value GraphBuilder::transform(Value input, const Layout &from,
                              const Layout &to) {
  if (from == to)
    return input;
  OperationState state(loc, LayoutTransformOp::getOperationName());
  LayoutTransformOp::build(builder, state, builder.getNoneType(), input,
                           makeLayoutsAttr(getContext(), {from, to}));
  return finish(state, nullptr);
}

Value GraphBuilder::alignRank(Value input, size_t rank) {
  Shape shape = getShape(input);
  if (shape.size() < rank)
    shape.insert(shape.begin(), rank - shape.size(), 1);
  return reshape(input, shape);
}

Value GraphBuilder::alongChannels(Value list, size_t rank) {
  Shape shape(std::max<size_t>(rank, kFirstSpatialAxis), 1);
  shape[kChannelAxis] = product(getShape(list));
  return reshape(list, shape);
}

Value GraphBuilder::conv(Value input, Value kernel, const Window &window,
                         int64_t groups) {
  WindowAttrs attrs(getContext(), window);
  return create<ConvOp>(input, kernel, attrs.strides, attrs.dilations,
                        attrs.pads, getGroupsAttr(groups), ConvKindAttr());
}

Value GraphBuilder::convTranspose(Value input, Value kernel,
                                  const Window &window, int64_t groups) {
  WindowAttrs attrs(getContext(), window);
  return create<ConvTransposeOp>(input, kernel, attrs.strides, attrs.dilations,
                                 attrs.pads, getGroupsAttr(groups));
}

Value GraphBuilder::overlapAdd(Value input, const Window &window) {
  WindowAttrs attrs(getContext(), window);
  return create<OverlapAddOp>(input, attrs.strides, attrs.dilations, attrs.pads,
                              attrs.size);
}

Value GraphBuilder::pool(ReduceKind kind, Value input, const Window &window,
                         bool ceilMode, bool countPads) {
  WindowAttrs attrs(getContext(), window);
  return create<PoolOp>(input, attrs.strides, attrs.dilations, attrs.pads,
                        attrs.size.asArrayRef(), kind, ceilMode, countPads);
}
