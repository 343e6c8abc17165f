//===- Functions.cpp - The functions that kernel passes work on -----------===//

#include "passes/kernel/Functions.h"

#include "dialects/nn/Constants.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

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

static LogicalResult checkFunction(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block to become kernels");
  for (TypeRange types :
       {function.getArgumentTypes(), function.getResultTypes()})
    if (failed(checkTensors(function.getLoc(), types, /*allowScalars=*/false)))
      return failure();
  for (Operation &op : function.front())
    if (isa<RegionBranchOpInterface>(op))
      return op.emitOpError(
          "cannot become kernels: a loop needs a constant trip "
          "count, and a branch a constant condition");
  return success(llvm::all_of(function.front(), [](Operation &op) {
    return succeeded(
        checkTensors(op.getLoc(), op.getResultTypes(), /*allowScalars=*/true));
  }));
}

FailureOr<SmallVector<func::FuncOp>>
kernel::findTensorFunctions(ModuleOp module) {
  SmallVector<func::FuncOp> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() ||
        llvm::none_of(function.getResultTypes(), llvm::IsaPred<TensorType>))
      continue;
    if (failed(checkFunction(function)))
      return failure();
    functions.push_back(function);
  }
  return functions;
}

SmallVector<StageOp> kernel::findBufferStages(func::FuncOp function) {
  return llvm::filter_to_vector(function.getOps<StageOp>(), [](StageOp stage) {
    return stage.getNumResults() == 0;
  });
}

FailureOr<SmallVector<func::FuncOp>> kernel::findCallers(ModuleOp module) {
  SmallVector<func::FuncOp> callers;
  for (auto function : module.getOps<func::FuncOp>()) {
    WalkResult stray = function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa_and_present<KernelDialect>(op->getDialect()) ||
          (isa<CallOp>(op) && op->getParentOp() == function))
        return WalkResult::advance();
      return WalkResult(op->emitOpError(
          "cannot be lowered; fuse, plan memory and share kernels first"));
    });
    if (stray.wasInterrupted())
      return failure();
    if (!function.getOps<CallOp>().empty())
      callers.push_back(function);
  }
  return callers;
}
