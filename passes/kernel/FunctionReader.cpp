//===- FunctionReader.cpp - Reading a function's ops in order -------------===//

#include "passes/kernel/FunctionReader.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace relayout;
using nn::getShape;

static LogicalResult checkTensors(Location loc, TypeRange types,
                                  bool allowScalars) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (allowScalars && type.isIntOrIndexOrFloat())
      continue;
    if (!tensor || !tensor.hasStaticShape() || tensor.getNumElements() == 0 ||
        !nn::getElementType(type))
      return emitError(
                 loc,
                 "kernels need tensors of static shape with elements, not ")
             << type;
    if (tensor.getElementType().isBF16())
      return emitError(loc, "kernels compute in f32, not ")
             << tensor.getElementType();
  }
  return success();
}

static TensorState makeState(Value value, std::optional<View> view) {
  return {getShape(value), getElementTypeOrSelf(value), std::move(view), {}};
}

TensorState FunctionReader::take(Value value) {
  TensorState &state = stateOf(value);
  if (value.hasOneUse())
    return std::move(state);
  builder.getView(state);
  return state;
}

LogicalResult FunctionReader::readOp(Operation *op) {
  if (failed(checkTensors(op->getLoc(), op->getResultTypes(),
                          /*allowScalars=*/true)))
    return failure();
  Value result = op->getNumResults() == 1 ? op->getResult(0) : Value();
  if (result && states.contains(result.getImpl()))
    return success();
  auto defineSplat = [&](TypedAttr value) {
    define(result,
           makeState(result, View{.shape = getShape(result), .fill = value}));
    return success();
  };

  TypedAttr attr;
  if (result && matchPattern(result, m_Constant(&attr))) {
    auto elements = dyn_cast<ElementsAttr>(attr);
    if (!elements)
      return success();
    if (auto splat = dyn_cast<SplatElementsAttr>(attr))
      return defineSplat(splat.getSplatValue<TypedAttr>());
    int buffer =
        builder.addBuffer(Buffer::Kind::Constant, elements.getElementType(),
                          elements.size(), 0, elements);
    define(result, makeState(result, View::dense(buffer, getShape(result))));
    return success();
  }
  if (isa<tensor::EmptyOp>(op))
    return defineSplat(Builder(op).getZeroAttr(getElementTypeOrSelf(result)));
  if (auto fill = dyn_cast<linalg::FillOp>(op);
      fill && result && matchPattern(fill.value(), m_Constant(&attr)) &&
      attr.getType() == getElementTypeOrSelf(result))
    return defineSplat(attr);

  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!linalgOp || isa<linalg::TransposeOp, linalg::BroadcastOp>(op))
    return readMovement(op);
  if (Operation *last = lastOfGroup.lookup(op))
    return last == op ? readElementwise(groups[op]) : success();
  return result ? readReduction(linalgOp) : readJoinedResults(linalgOp);
}

FailureOr<Program> FunctionReader::read(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block to become kernels");
  if (failed(checkTensors(function.getLoc(), function.getArgumentTypes(),
                          false)) ||
      failed(checkTensors(function.getLoc(), function.getResultTypes(), false)))
    return failure();
  auto addBoundary = [&](Buffer::Kind kind, Value value, unsigned number) {
    return View::dense(builder.addBuffer(kind, getElementTypeOrSelf(value),
                                         product(getShape(value)), number),
                       getShape(value));
  };

  Block &block = function.front();
  for (Operation &op : block)
    if (isa<RegionBranchOpInterface>(op))
      return op.emitOpError(
          "cannot become kernels: a loop needs a constant trip "
          "count, and a branch a constant condition");
  for (BlockArgument input : block.getArguments())
    define(input, makeState(input, addBoundary(Buffer::Kind::Input, input,
                                               input.getArgNumber())));
  groupElementwiseOps(block);
  for (Operation &op : block.without_terminator())
    if (failed(readOp(&op)))
      return failure();
  for (OpOperand &output : block.getTerminator()->getOpOperands())
    builder.storeAt(take(output.get()),
                    addBoundary(Buffer::Kind::Output, output.get(),
                                output.getOperandNumber()),
                    output.get().getLoc());
  return builder.finish();
}

FailureOr<Program> relayout::describeProgram(func::FuncOp function) {
  return FunctionReader().read(function);
}
