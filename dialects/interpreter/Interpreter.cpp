//===- Interpreter.cpp - Running functions and ops in any layout ----------===//

#include "dialects/interpreter/Interpreter.h"

#include "dialects/interpreter/Semantics.h"
#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using reference::BasicArray;

/// Calls `visit(logical offset, physical offset)` for each element.
static void forEachElement(const Shape &logical, const Layout &layout,
                           function_ref<void(int64_t, int64_t)> visit) {
  std::vector<Shape> tables = layout.offsetTables(logical);
  int64_t next = 0;
  forEachIndex(logical, [&](const Shape &index) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < index.size(); ++axis)
      offset += tables[axis][index[axis]];
    visit(next++, offset);
  });
}

absl::StatusOr<Tensor> nn::unpack(const Tensor &physical,
                                  const Layout &layout) {
  absl::StatusOr<Shape> shape = layout.logicalShape(physical.shape());
  if (!shape.ok())
    return shape.status();
  if (layout.isPlain())
    return physical;
  Tensor logical(physical.type(), *shape);
  int64_t width = byteWidth(physical.type());
  std::vector<bool> isUsed(physical.size());
  forEachElement(*shape, layout, [&](int64_t to, int64_t from) {
    std::copy_n(physical.data() + from * width, width,
                logical.data() + to * width);
    isUsed[from] = true;
  });
  for (int64_t i = 0; i < physical.size(); ++i)
    if (!isUsed[i] && physical.get(i) != 0)
      return invalid("an unused lane of <", layout.str(), "> holds ",
                     physical.get(i), " instead of 0");
  return logical;
}

/// The logical shape of the result, now that dynamic extents are known.
static FailureOr<Shape> inferRunTimeShape(Operation *op,
                                          ArrayRef<const Tensor *> operands) {
  if (llvm::all_of(op->getOperands(),
                   [](Value operand) { return isStatic(getShape(operand)); }))
    return getResultShape(op);
  Block standIns;
  for (auto [value, tensor] : llvm::zip(op->getOperands(), operands))
    standIns.addArgument(
        cast<ShapedType>(value.getType()).clone(tensor->shape()), op->getLoc());
  Type type = inferType(op, standIns.getArguments(), op->getLoc());
  if (!type)
    return failure();
  return *getResultLayout(op).logicalShape(cast<ShapedType>(type).getShape());
}

static LogicalResult checkIndices(Operation *op, ArrayRef<Tensor> operands) {
  if (!isa<GatherOp, ScatterOp, TakeAlongOp>(op) || !op->hasAttr(kCheckedAttr))
    return success();
  int64_t extent =
      operands[0]
          .shape()[cast<IntegerAttr>(*op->getInherentAttr("axis")).getInt()];
  for (int64_t i : llvm::seq(operands[1].size()))
    if (int64_t index = operands[1].getInteger(i);
        index < -extent || index >= extent)
      return emitError(op->getLoc(), "index ")
             << index << " is outside an axis of " << extent << " elements";
  return success();
}

/// Computes the result of `op`, of logical `shape`, on elements of type `T`.
template <typename T>
static FailureOr<Tensor> computeAs(Operation *op, ArrayRef<Tensor> operands,
                                   const Shape &shape) {
  SmallVector<BasicArray<T>, 2> arrays;
  for (const Tensor &operand : operands) {
    std::vector<T> &data = arrays.emplace_back(operand.shape()).data;
    if (arrays.size() <= getDataOperands(op).size())
      for (auto [i, element] : llvm::enumerate(data))
        element = reference::read<T>(operand, i);
  }

  BasicArray<T> result(shape);
  bool isHandled = reference::runElementwise<T>(op, arrays, result) ||
                   reference::runReduction<T>(op, arrays, result) ||
                   reference::runMovement<T>(op, arrays, result) ||
                   reference::runSequential<T>(op, arrays, result) ||
                   reference::runWindow<T>(op, arrays, result) ||
                   reference::runWinograd<T>(op, arrays[0], result);
  if constexpr (!std::is_integral_v<T>)
    isHandled = isHandled || reference::runRecurrence(op, arrays, result);
  if (!isHandled)
    return op->emitOpError("cannot be interpreted");

  Layout layout = getResultLayout(op);
  Tensor packed(*getElementType(op->getResult(0).getType()),
                layout.physicalShape(shape));
  forEachElement(shape, layout, [&](int64_t from, int64_t to) {
    if constexpr (std::is_integral_v<T>)
      packed.setInteger(to, result.data[from]);
    else
      packed.set(to, result.data[from]);
  });
  return packed;
}

FailureOr<Tensor> nn::interpret(Operation *op,
                                ArrayRef<const Tensor *> operands) {
  if (ElementsAttr attr = op->getNumResults() == 1
                              ? getConstantAttr(op->getResult(0))
                              : nullptr) {
    absl::StatusOr<Tensor> tensor = toTensor(attr);
    if (!tensor.ok())
      return emitError(op->getLoc(), messageOf(tensor.status()));
    return *std::move(tensor);
  }
  if (!isNNOp(op))
    return op->emitOpError("cannot be interpreted");
  Layouts layouts = cast<LayoutOpInterface>(op).getLayouts();
  SmallVector<Tensor, 2> tensors;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    absl::StatusOr<Tensor> logical = unpack(*operand, layouts[index]);
    if (!logical.ok())
      return op->emitOpError("operand #")
             << index << ": " << messageOf(logical.status());
    tensors.push_back(*std::move(logical));
  }
  FailureOr<Shape> shape = inferRunTimeShape(op, operands);
  if (failed(shape) || failed(checkIndices(op, tensors)))
    return failure();

  // A condition or an index beside floats is exact enough as a double.
  bool hasFloats =
      llvm::any_of(ArrayRef(tensors).take_front(getDataOperands(op).size()),
                   [](const Tensor &tensor) { return isFloat(tensor.type()); });
  return hasFloats ? computeAs<double>(op, tensors, *shape)
                   : computeAs<int64_t>(op, tensors, *shape);
}

Operation *nn::findForeignOp(func::FuncOp function) {
  Operation *found = nullptr;
  // Ops that only prepare another's operands are the least telling.
  for (Operation &op : function.getOps())
    if (!isNNOp(&op) && !isa<func::ReturnOp>(op) &&
        !(op.getNumResults() == 1 && getConstantAttr(op.getResult(0))) &&
        (!found || (op.getNumRegions() && !found->getNumRegions())))
      found = &op;
  return found;
}

static LogicalResult checkInputs(func::FuncOp function,
                                 ArrayRef<Tensor> inputs) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block to be interpreted");
  if (Operation *op = findForeignOp(function))
    return op->emitOpError("is not in the nn dialect, which is all that the "
                           "interpreter runs; the remarks of --nn-raise say "
                           "why it stays");
  if (inputs.size() != function.getNumArguments())
    return function.emitOpError("takes ")
           << function.getNumArguments() << " inputs, not " << inputs.size();
  for (auto [type, input] : llvm::zip(function.getArgumentTypes(), inputs)) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || getElementType(type) != input.type() ||
        failed(verifyCompatibleShape(tensor.getShape(), input.shape())))
      return function.emitOpError("takes ")
             << type << ", not " << toString(input.type()) << " "
             << toString(input.shape());
  }
  return success();
}

FailureOr<std::vector<Tensor>> nn::interpret(func::FuncOp function,
                                             ArrayRef<Tensor> inputs,
                                             Observer observe) {
  if (failed(checkInputs(function, inputs)))
    return failure();

  // A value is dropped after its last use.
  struct Slot {
    Tensor tensor;
    unsigned usesLeft;
  };
  DenseMap<Value, Slot> slots;
  auto define = [&](Value value, Tensor tensor) {
    slots.try_emplace(value, Slot{std::move(tensor), value.getNumUses()});
  };
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs))
    define(argument, input);

  for (Operation &op : function.front().without_terminator()) {
    auto operands = llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      return &std::as_const(slots.find(operand)->second.tensor);
    });
    FailureOr<Tensor> result = interpret(&op, operands);
    if (failed(result))
      return failure();
    if (observe && isNNOp(&op))
      observe(&op, *result);
    for (Value operand : op.getOperands())
      if (--slots.find(operand)->second.usesLeft == 0)
        slots.erase(operand);
    define(op.getResult(0), *std::move(result));
  }

  std::vector<Tensor> outputs;
  for (Value output : function.front().getTerminator()->getOperands())
    outputs.push_back(slots.find(output)->second.tensor);
  return outputs;
}
