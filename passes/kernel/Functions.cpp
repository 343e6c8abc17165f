//===- Functions.cpp - The functions that kernel passes work on -----------===//

#include "passes/kernel/Functions.h"

#include "dialects/nn/Constants.h"
#include "passes/support/Sequential.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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
    if (!tensor || !nn::getElementType(type))
      return emitError(loc, "kernels need ranked tensors of numbers, not ")
             << type;
  }
  return success();
}

static bool isLoopOverSlices(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !isa<func::FuncOp>(op->getParentOp()) ||
      !loop.getInductionVar().getType().isIndex() ||
      getConstantIntValue(loop.getLowerBound()) < 1 ||
      getConstantIntValue(loop.getStep()) != 1)
    return false;
  return llvm::all_of_zip(
      loop.getYieldedValues(), loop.getRegionIterArgs(),
      [](Value next, Value carried) {
        auto insert = next.getDefiningOp<tensor::InsertSliceOp>();
        return insert && insert.getDest() == carried && next.hasOneUse();
      });
}

static LogicalResult checkBlock(Block &block) {
  for (Operation &op : block) {
    if (isa<RegionBranchOpInterface>(op) && !isLoopOverSlices(&op) &&
        !isSequentialRegion(&op))
      return op.emitOpError(
          "cannot become kernels: a loop needs a constant trip "
          "count, and a branch a constant condition");
    // An empty tensor may only come in or go out.
    if (!isa<func::ReturnOp, tensor::BitcastOp, tensor::CastOp, tensor::DimOp>(
            op))
      for (Type type : op.getOperandTypes())
        if (auto tensor = dyn_cast<RankedTensorType>(type);
            tensor && llvm::is_contained(tensor.getShape(), 0))
          return emitError(op.getLoc(),
                           "kernels need tensors with elements, not ")
                 << type;
    // Tensors are about to change their types, which the symbol would not.
    if (isa<SymbolUserOpInterface>(op) &&
        llvm::any_of(
            llvm::concat<Type>(op.getOperandTypes(), op.getResultTypes()),
            llvm::IsaPred<TensorType>))
      return op.emitOpError("cannot become kernels; --nn-raise inlines the "
                            "functions and constants that it can");
  }
  return success(llvm::all_of(block, [](Operation &op) {
    // This lists the extents of a reshape.
    if (isa<tensor::FromElementsOp>(op))
      return true;
    auto loop = dyn_cast<scf::ForOp>(op);
    return succeeded(checkTensors(op.getLoc(), op.getResultTypes(),
                                  /*allowScalars=*/true)) &&
           (!loop || succeeded(checkBlock(*loop.getBody())));
  }));
}

static LogicalResult checkFunction(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block to become kernels");
  for (TypeRange types :
       {function.getArgumentTypes(), function.getResultTypes()})
    if (failed(checkTensors(function.getLoc(), types, /*allowScalars=*/false)))
      return failure();
  return checkBlock(function.front());
}

FailureOr<SmallVector<func::FuncOp>>
kernel::findTensorFunctions(ModuleOp module) {
  DenseMap<StringAttr, Operation *> users;
  module.walk([&](SymbolUserOpInterface op) {
    if (SymbolTable::getNearestSymbolTable(op) == module)
      op->getAttrDictionary().walk(
          [&](FlatSymbolRefAttr name) { users[name.getAttr()] = op; });
  });
  SmallVector<func::FuncOp> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() ||
        llvm::none_of(function.getResultTypes(), llvm::IsaPred<TensorType>))
      continue;
    if (failed(checkFunction(function)))
      return failure();
    if (Operation *user = users.lookup(function.getSymNameAttr()))
      return user->emitOpError("refers to @")
             << function.getName()
             << ", whose signature changes as it becomes kernels; inline it, "
                "or move it to a module of its own";
    functions.push_back(function);
  }
  return functions;
}

/// The ops that lie directly in `function`, or directly in its tiles and loops.
static SmallVector<Operation *> listSteps(func::FuncOp function) {
  SmallVector<Operation *> steps;
  for (Operation &op : function.getOps()) {
    if (isa<TilesOp, scf::ForOp>(op))
      llvm::append_range(steps,
                         llvm::make_pointer_range(op.getRegion(0).getOps()));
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

Place kernel::locate(Value buffer, const FunctionSizes &sizes) {
  Place place{buffer, 0};
  while (auto view = place.whole.getDefiningOp<ViewOp>())
    place = {view.getSource(),
             place.start + view.getStartAttr().getInt() +
                 (view.getShift() ? *sizes.find(view.getShift()) : 0)};
  return place;
}

Value kernel::getWhole(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewOp>())
    buffer = view.getSource();
  return buffer;
}

bool kernel::isBlockScratch(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  return type && gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type);
}

bool kernel::isPlanned(Value whole) {
  return isa<BlockArgument>(whole) ||
         (whole.getDefiningOp<memref::AllocOp>() && !isBlockScratch(whole));
}

bool kernel::hasSlack(Value buffer, func::FuncOp function) {
  if (auto view = buffer.getDefiningOp<memref::ViewOp>()) {
    if (view.getSource().getDefiningOp())
      return hasSlack(view.getSource(), function);
    auto arguments = llvm::reverse(function.getArguments());
    auto workspace = llvm::find_if(arguments, [](Value argument) {
      return isa<MemRefType>(argument.getType());
    });
    return function->hasAttr(kWorkspaceAttr) && workspace != arguments.end() &&
           view.getSource() == *workspace;
  }
  auto flat = buffer.getDefiningOp<memref::ReinterpretCastOp>();
  return flat && flat.getSource().getDefiningOp<memref::GetGlobalOp>();
}

bool kernel::computesScalar(Operation *op) {
  return op->getNumResults() == 1 && op->getNumOperands() > 0 &&
         op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
         llvm::all_of(
             llvm::concat<Value>(op->getOperands(), op->getResults()),
             [](Value x) { return x.getType().isIntOrIndexOrFloat(); });
}

static LogicalResult checkPlannable(func::FuncOp function) {
  auto isBuffer = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && memref.getRank() == 1 &&
           memref.getElementType().isIntOrFloat();
  };
  if (!function.getBody().hasOneBlock() || function.getNumResults() > 0 ||
      !llvm::all_of(function.getArgumentTypes().drop_while(isBuffer),
                    llvm::IsaPred<IndexType>))
    return function.emitOpError("must have one block, take flat buffers and "
                                "then sizes, and return nothing");
  for (Operation *op : listSteps(function)) {
    auto view = dyn_cast<ViewOp>(op);
    if (view ? !isPlanned(getWhole(view))
             : !isa<StageOp, memref::AllocOp, memref::GetGlobalOp,
                    arith::ConstantOp, scf::YieldOp, func::ReturnOp>(op) &&
                   !computesScalar(op) &&
                   !(isa<memref::ReinterpretCastOp>(op) &&
                     !isPlanned(op->getOperand(0))))
      return op->emitOpError("cannot be part of a memory plan");
  }
  FailureOr<FunctionSizes> sizes = FunctionSizes::of(function);
  if (failed(sizes))
    return failure();
  for (Operation *op : listSteps(function))
    if (isa<ViewOp, memref::AllocOp>(op) &&
        (isa<scf::ForOp>(op->getParentOp()) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return operand.getType().isIndex() && !sizes->find(operand);
         })))
      return op->emitOpError("must have a place that only sizes decide");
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
          (isa<CallOp>(op) &&
           isa<func::FuncOp, TilesOp, scf::ForOp>(op->getParentOp())))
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
