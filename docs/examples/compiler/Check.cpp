//===- Check.cpp - Checking a plan against the interpreter ----------------===//

#include "Npu.h"
#include "relayout/dialects/nn/Interpreter.h"

using namespace mlir;
using namespace relayout;

/// The interpreter knows only nn, where a gate is a product in the same
/// layouts.
static void simulate(npu::GateOp gate) {
  OpBuilder builder(gate);
  auto product = nn::MulOp::create(
      builder, gate.getLoc(), gate.getType(), gate.getInput(), gate.getMask(),
      gate->getAttrOfType<ArrayAttr>("npu.layouts"));
  gate->replaceAllUsesWith(product);
  gate->erase();
}

static FailureOr<std::vector<Tensor>> run(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  copy->walk(simulate);
  auto function = copy->lookupSymbol<func::FuncOp>("main");
  if (!function)
    return emitError(module.getLoc(), "there is no @main to check");
  std::vector<Tensor> inputs;
  for (Type type : function.getArgumentTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape() || !tensor.getElementType().isF32())
      return emitError(function.getLoc(), "cannot make an input of ") << type;
    inputs.push_back(Tensor::random(ElementType::F32, tensor.getShape().vec(),
                                    /*seed=*/inputs.size()));
  }
  return nn::interpret(function, inputs);
}

LogicalResult npu::checkSameResults(ModuleOp before, ModuleOp after) {
  FailureOr<std::vector<Tensor>> expected = run(before);
  if (failed(expected))
    return failure();
  FailureOr<std::vector<Tensor>> results = run(after);
  if (failed(results))
    return failure();
  for (auto [result, reference] : llvm::zip_equal(*results, *expected))
    if (absl::Status status = checkClose(result, reference); !status.ok())
      return emitError(after.getLoc(), status.ToString());
  return success();
}
