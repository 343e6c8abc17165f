//===- EmptyOps.cpp - Doing without ops on empty tensors ------------------===//

#include "dialects/nn/EmptyOps.h"

#include "dialects/nn/SizedBuilder.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// What `op` gives, with `sizes` that are not 0, though an operand is empty.
static Value buildWithoutEmpty(SizedBuilder &graph, Operation *op,
                               const Sizes &sizes) {
  Value result = op->getResult(0);
  auto fill = [&](double value) {
    return graph.broadcast(graph.splat(result, value), sizes);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ConcatOp concat) {
        auto parts = llvm::filter_to_vector(concat.getInputs(), [&](Value x) {
          return getShape(x)[concat.getAxis()] != 0;
        });
        return graph.reshape(graph.concat(parts, concat.getAxis()), sizes);
      })
      .Case<DynamicPadOp, PadOp>([&](auto pad) { return fill(pad.getValue()); })
      .Case<ConvOp, ConvTransposeOp, MatMulOp>([&](auto) { return fill(0); })
      .Case([&](ScatterOp) { return op->getOperand(0); })
      .Case([&](ReduceOp reduce) {
        Type type = getElementTypeOrSelf(result);
        return fill(reduce.getKind() == ReduceKind::Mean && isa<FloatType>(type)
                        ? NAN
                        : getIdentity(reduce.getKind(), type));
      })
      .Default([&](Operation *) {
        return graph.fail("this needs elements, and its input has none",
                          result);
      });
}

LogicalResult nn::removeEmptyOps(func::FuncOp function) {
  SizeAnalysis analysis(function);
  Block &body = function.front();
  bool hasChanged = false;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!isNNOp(&op) || !hasPlainLayouts(&op))
      continue;
    Value result = op.getResult(0);
    // An operand may now have an extent in its type that it had left open.
    if (hasChanged) {
      Type type = inferType(&op, op.getOperands(), op.getLoc());
      if (!type)
        return failure();
      result.setType(type);
    }
    std::optional<Sizes> sizes = analysis.find(result);
    bool givesNothing = sizes && llvm::is_contained(*sizes, 0);
    if (!sizes ||
        (!givesNothing && llvm::none_of(getDataOperands(&op), isEmpty)))
      continue;

    OpBuilder builder(&op);
    SizedBuilder graph(builder, op.getLoc(), analysis);
    Value other = givesNothing ? graph.empty(result.getType(), *sizes)
                               : buildWithoutEmpty(graph, &op, *sizes);
    if (graph.failed())
      return failure();
    result.replaceAllUsesWith(other);
    analysis.forget(&op);
    op.erase();
    hasChanged = true;
  }
  if (!hasChanged)
    return success();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
  return success();
}
