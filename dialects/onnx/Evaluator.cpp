//===- Evaluator.cpp - Values that are known at import --------------------===//

#include "dialects/onnx/Evaluator.h"

#include "dialects/interpreter/Interpreter.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

LogicalResult importer::refuseOpenSize(Location loc) {
  return emitError(loc, "this needs a fixed size where the model leaves one "
                        "open; pass --input-shape");
}

/// Whether `value` is no larger than the lists in which exporters hold shapes.
static bool isSmall(Value value) {
  constexpr int64_t kMaxElements = 64;
  Shape shape = getShape(value);
  return isStatic(shape) && product(shape) <= kMaxElements;
}

FailureOr<Numbers> Evaluator::follow(Operation *op, SizeAnalysis &analysis) {
  Numbers result(product(getShape(op->getResult(0))));
  if (isa<IotaOp>(op)) {
    auto inputs = llvm::map_to_vector(
        op->getOperands(), [&](Value input) { return *analysis.find(input); });
    Size start = computeSizes(op, inputs).front();
    for (auto [i, element] : llvm::enumerate(result))
      element = Number{start + static_cast<int64_t>(i)};
    return result;
  }
  SmallVector<Numbers> operands;
  for (Value operand : op->getOperands()) {
    if (!isSmall(operand))
      return result;
    FailureOr<const Tensor *> tensor =
        isKnown(operand) ? evaluate(operand) : nullptr;
    if (failed(tensor))
      return failure();
    operands.push_back(*tensor ? toNumbers(**tensor) : fromSizes.at(operand));
  }
  if (op->hasTrait<nn::Elementwise>())
    return computeElements(op, operands, analysis);
  if (isa<ReshapeOp>(op))
    return operands.front();
  if (auto reduction = dyn_cast<ReduceOp>(op); reduction && result.size() == 1)
    return Numbers{reduceElements(reduction.getKind(), operands.front(),
                                  getElementTypeOrSelf(reduction), analysis)};

  // The interpreter shows where elements move, given their numbers.
  auto gather = dyn_cast<GatherOp>(op);
  ElementType type = *getElementType(op->getResult(0).getType());
  if (byteWidth(type) < 4 ||
      (gather ? !isKnown(gather.getIndices())
              : !isa<ConcatOp, SliceOp, TransposeOp>(op)))
    return result;
  Numbers all;
  std::vector<Tensor> numbers;
  for (auto [operand, elements] : llvm::zip(op->getOperands(), operands)) {
    Tensor &own = numbers.emplace_back(type, getShape(operand));
    for (int64_t i = 0; i < own.size(); ++i)
      own.set(i, static_cast<double>(std::ssize(all) + i));
    llvm::append_range(all, elements);
  }
  if (gather)
    numbers.back() = **evaluate(gather.getIndices());
  FailureOr<Tensor> moved = interpret(
      op,
      llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(numbers)));
  if (failed(moved))
    return failure();
  for (auto [i, element] : llvm::enumerate(result))
    element = all[static_cast<size_t>(moved->get(static_cast<int64_t>(i)))];
  return result;
}

LogicalResult Evaluator::record(Operation *op, SizeAnalysis &analysis) {
  Value result = op->getResult(0);
  if (isEmpty(result) && isStatic(getShape(result))) {
    known.insert(result);
    tensors.emplace(result.getImpl(), Tensor(*getElementType(result.getType()),
                                             getShape(result)));
    return success();
  }
  OperandRange data = getDataOperands(op);
  // Lists of sizes may be joined, padded and summed when empty. What other ops
  // make of no elements is for `removeEmptyOps` to say.
  auto reduction = dyn_cast<ReduceOp>(op);
  if (llvm::any_of(data, isEmpty) && !isa<ConcatOp, PadOp>(op) &&
      !(reduction && reduction.getKind() == ReduceKind::Sum))
    return success();
  if (llvm::all_of(op->getOperands(), [&](Value x) { return isKnown(x); })) {
    if (product(getShape(result)) <= kMaxEvaluatedElements)
      known.insert(result);
    return success();
  }
  if (!llvm::all_of(data,
                    [&](Value x) { return isKnown(x) || comesFromSizes(x); }))
    return success();
  FailureOr<Numbers> elements =
      isSmall(result) ? follow(op, analysis) : Numbers();
  if (failed(elements))
    return failure();
  fromSizes[result] = *elements;
  makeKnownIfConstant(result);
  return success();
}

void Evaluator::makeKnownIfConstant(Value value) {
  const Numbers &elements = fromSizes.at(value);
  if (elements.empty() || !llvm::all_of(elements, [](const auto &element) {
        return element && element->top.isConstant();
      }))
    return;
  Tensor tensor(*getElementType(value.getType()), getShape(value));
  for (auto [i, element] : llvm::enumerate(elements)) {
    auto at = static_cast<int64_t>(i);
    if (isFloat(tensor.type()))
      tensor.set(
          at,
          std::bit_cast<double>(
              toReal(*element, getElementTypeOrSelf(value)).getConstantPart()));
    else
      tensor.setInteger(at, element->top.getConstantPart());
  }
  known.insert(value);
  tensors.emplace(value.getImpl(), std::move(tensor));
}

void Evaluator::assumeNotEmpty(Value value, SizeAnalysis &analysis) {
  std::optional<Sizes> sizes = !isKnown(value) && comesFromSizes(value)
                                   ? findSizes(value)
                                   : std::nullopt;
  if (std::optional<Shape> values =
          sizes ? analysis.assumeNotEmpty(*sizes) : std::nullopt) {
    for (auto [element, constant] : llvm::zip(fromSizes[value], *values))
      element = Number{constant};
    makeKnownIfConstant(value);
  }
}

FailureOr<const Tensor *> Evaluator::evaluate(Value value) {
  assert(isKnown(value) && "only known values can be evaluated");
  bool hasFailed = false;
  visitProducers(
      value,
      [&](Value next) { return hasFailed || tensors.contains(next.getImpl()); },
      [&](Operation *op) {
        FailureOr<Tensor> tensor =
            interpret(op, llvm::map_to_vector(op->getOperands(), [&](Value x) {
                        return &std::as_const(tensors).at(x.getImpl());
                      }));
        hasFailed = failed(tensor);
        if (!hasFailed)
          tensors.emplace(Value(op->getResult(0)).getImpl(),
                          *std::move(tensor));
      });
  if (hasFailed)
    return failure();
  return &tensors.at(value.getImpl());
}

std::optional<Sizes> Evaluator::findSizes(Value value) const {
  if (!isSmall(value))
    return std::nullopt;
  Sizes sizes;
  for (const std::optional<Number> &element : fromSizes.at(value)) {
    if (!element || !element->isWhole() ||
        !(element->top.isConstant() || element->top.isModest()))
      return std::nullopt;
    sizes.push_back(element->top);
  }
  return sizes;
}

std::optional<Sizes> Evaluator::findReals(Value value) const {
  if (!isSmall(value))
    return std::nullopt;
  Sizes reals;
  for (const std::optional<Number> &element : fromSizes.at(value)) {
    if (!element)
      return std::nullopt;
    reals.push_back(toReal(*element, getElementTypeOrSelf(value)));
  }
  return reals;
}

FailureOr<Value> Evaluator::fold(GraphBuilder &graph, Value value) {
  if (getConstantAttr(value))
    return value;
  FailureOr<const Tensor *> tensor = evaluate(value);
  if (failed(tensor))
    return failure();
  Value constant = graph.constant(**tensor);
  known.insert(constant);
  return constant;
}
