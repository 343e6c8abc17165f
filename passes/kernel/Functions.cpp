//===- Functions.cpp - The functions that kernel passes work on -----------===//

#include "passes/kernel/Functions.h"

#include "dialects/nn/Constants.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

/// The ops that lie directly in `function`, or directly in its tiles.
static SmallVector<Operation *> listSteps(func::FuncOp function) {
  SmallVector<Operation *> steps;
  for (Operation &op : function.getOps()) {
    if (auto tiles = dyn_cast<TilesOp>(op))
      llvm::append_range(steps, llvm::make_pointer_range(tiles.getOps()));
    else
      steps.push_back(&op);
  }
  return steps;
}

SmallVector<StageOp> kernel::findBufferStages(func::FuncOp function) {
  SmallVector<StageOp> stages;
  for (Operation *op : listSteps(function))
    if (auto stage = dyn_cast<StageOp>(op); stage && op->getNumResults() == 0)
      stages.push_back(stage);
  return stages;
}

SmallVector<CallOp> kernel::findCalls(func::FuncOp function) {
  SmallVector<CallOp> calls;
  for (Operation *op : listSteps(function))
    if (auto call = dyn_cast<CallOp>(op))
      calls.push_back(call);
  return calls;
}

Place kernel::locate(Value buffer) {
  Place place{buffer};
  while (auto view = place.whole.getDefiningOp<ViewOp>())
    place = {view.getSource(), place.start + view.getStartAttr().getInt()};
  return place;
}

bool kernel::isPlanned(Value whole) {
  return isa<BlockArgument>(whole) || whole.getDefiningOp<memref::AllocOp>();
}

static LogicalResult checkPlannable(func::FuncOp function) {
  auto isBuffer = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && memref.hasStaticShape() && memref.getRank() == 1 &&
           memref.getElementType().isIntOrFloat();
  };
  if (!function.getBody().hasOneBlock() || function.getNumResults() > 0 ||
      !llvm::all_of(function.getArgumentTypes(), isBuffer))
    return function.emitOpError(
        "must have one block, take flat buffers and return nothing");
  for (Operation *op : listSteps(function)) {
    auto view = dyn_cast<ViewOp>(op);
    if (view ? !isPlanned(locate(view).whole)
             : !isa<StageOp, memref::AllocOp, memref::GetGlobalOp,
                    arith::ConstantOp, arith::AddIOp, arith::MulIOp,
                    arith::MaxSIOp, arith::MinSIOp, func::ReturnOp>(op) &&
                   !(isa<memref::ReinterpretCastOp>(op) &&
                     !isPlanned(op->getOperand(0))))
      return op->emitOpError("cannot be part of a memory plan");
  }
  return success();
}

FailureOr<SmallVector<func::FuncOp>>
kernel::findUnplannedFunctions(ModuleOp module) {
  SmallVector<func::FuncOp> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function->hasAttr(kWorkspaceAttr) || findBufferStages(function).empty())
      continue;
    if (failed(checkPlannable(function)))
      return failure();
    functions.push_back(function);
  }
  return functions;
}

FailureOr<SmallVector<func::FuncOp>> kernel::findCallers(ModuleOp module) {
  SmallVector<func::FuncOp> callers;
  for (auto function : module.getOps<func::FuncOp>()) {
    WalkResult stray = function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa_and_present<KernelDialect>(op->getDialect()) ||
          isa<TilesOp>(op) ||
          (isa<CallOp>(op) && isa<func::FuncOp, TilesOp>(op->getParentOp())))
        return WalkResult::advance();
      return WalkResult(op->emitOpError(
          "cannot be lowered; fuse, plan memory and share kernels first"));
    });
    if (stray.wasInterrupted())
      return failure();
    if (!findCalls(function).empty())
      callers.push_back(function);
  }
  return callers;
}
