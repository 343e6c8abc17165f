//===- Factor.cpp - A constant scale or shift along one axis --------------===//

#include "passes/simplify/Factor.h"

#include "dialects/interpreter/Interpreter.h"
#include "passes/support/Evaluator.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

std::optional<Factor> Factor::match(Operation *op) {
  if (!op || !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return std::nullopt;
  unsigned dataIndex = isConstant(op->getOperand(0));
  if (isConstant(op->getOperand(1)) == (dataIndex == 1))
    return std::nullopt;
  FailureOr<Tensor> physical = evaluate(op->getOperand(1 - dataIndex));
  if (failed(physical))
    return std::nullopt;
  absl::StatusOr<Tensor> values =
      unpack(*physical, getOperandLayout(op, 1 - dataIndex));
  if (!values.ok())
    return std::nullopt;

  Shape shape = values->shape();
  shape.insert(shape.begin(), getResultShape(op).size() - shape.size(), 1);
  values->reshape(shape);
  Factor factor{op, dataIndex, *std::move(values), std::nullopt};
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (extent > 1)
      factor.axis = axis;
  return factor;
}

bool Factor::allElements(function_ref<bool(double)> holds) const {
  return llvm::all_of(llvm::seq(values.size()),
                      [&](int64_t i) { return holds(values.get(i)); });
}

const char *Factor::findObstacle() const {
  if (getOperandShape(op, dataIndex) != getResultShape(op))
    return "the factor enlarges its tensor";
  if (axis && values.size() != values.shape()[*axis])
    return "the factor varies along more than channels";
  if (!allElements([](double x) { return std::isfinite(x); }))
    return "the factor is not finite";
  return nullptr;
}

Value Factor::materialize(GraphBuilder &graph, const Shape &shape) const {
  Tensor copy = values;
  copy.reshape(shape);
  return graph.constant(std::move(copy));
}

Value relayout::scaleKernel(GraphBuilder &graph, Operation *op, Value kernel,
                            const Factor &scale, bool scalesInputs) {
  Shape shape = getShape(kernel), along(shape.size(), 1);
  int64_t count = scale.values.size();
  if (isa<MatMulOp>(op)) {
    along.end()[scalesInputs ? -2 : -1] = count;
    return graph.mul(kernel, scale.materialize(graph, along));
  }
  // Axis 0 has all the channels of one side, and axis 1 one group's of the
  // other.
  if (count == 1 || scalesInputs == isa<ConvTransposeOp>(op)) {
    along[0] = count;
    return graph.mul(kernel, scale.materialize(graph, along));
  }
  int64_t groups = count / shape[1];
  Value grouped =
      graph.reshape(kernel, {groups, shape[0] / groups, shape[1], -1});
  return graph.reshape(
      graph.mul(grouped, scale.materialize(graph, {groups, 1, shape[1], 1})),
      shape);
}
