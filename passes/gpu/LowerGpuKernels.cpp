//===- LowerGpuKernels.cpp - From groups to GPU kernels and launches ------===//

#include "passes/gpu/ThreadBuilder.h"
#include "passes/kernel/ApproximateMath.h"
#include "passes/kernel/Functions.h"
#include "passes/kernel/Schedules.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace relayout {
#define GEN_PASS_DEF_LOWERGPUKERNELSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// Adds the kernel for `group` to `module`.
static FailureOr<gpu::GPUFuncOp> lowerGroup(GroupOp group, StringRef name,
                                            gpu::GPUModuleOp module) {
  StageAnalysis stage(group.getStage());
  FailureOr<GpuSchedule> schedule = getGpuSchedule(stage);
  if (failed(schedule))
    return failure();
  auto b = ImplicitLocOpBuilder::atBlockEnd(group.getLoc(), module.getBody());
  auto function = gpu::GPUFuncOp::create(b, name, group.getFunctionType());
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  auto alongX = [&](int64_t size) {
    return b.getDenseI32ArrayAttr({static_cast<int32_t>(size), 1, 1});
  };
  function.setKnownGridSizeAttr(alongX(schedule->blocks));
  function.setKnownBlockSizeAttr(alongX(schedule->threads));
  for (unsigned i = 0; i < group.getNumArguments(); ++i)
    function.setArgAttr(i, "llvm.noalias", b.getUnitAttr());
  KernelInfo::of(group).annotate(function);

  ThreadBuilder body(function, stage);
  std::visit([&](const auto &kind) { emitBody(body, kind, schedule->threads); },
             schedule->kind);
  gpu::ReturnOp::create(body);
  return function;
}

/// Gives `function` a module with the kernels that it calls.
static LogicalResult lowerCalls(func::FuncOp function, SymbolTable &symbols) {
  ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
  auto module =
      gpu::GPUModuleOp::create(b, (function.getName() + "_kernels").str());
  symbols.insert(module, function->getIterator());

  b.setInsertionPointToStart(&function.front());
  Value one = arith::ConstantIndexOp::create(b, 1);
  auto alongX = [&](std::optional<ArrayRef<int32_t>> sizes) {
    return gpu::KernelDim3{arith::ConstantIndexOp::create(b, sizes->front()),
                           one, one};
  };
  llvm::StringMap<FailureOr<gpu::GPUFuncOp>> kernels;
  for (CallOp call : llvm::make_early_inc_range(function.getOps<CallOp>())) {
    std::string name = "kernel" + std::to_string(kernels.size());
    auto [entry, isNew] = kernels.try_emplace(call.getCallee());
    if (isNew)
      entry->second =
          lowerGroup(symbols.lookup<GroupOp>(call.getCallee()), name, module);
    if (failed(entry->second))
      return failure();
    gpu::GPUFuncOp kernel = *entry->second;
    b.setInsertionPoint(call);
    b.setLoc(call.getLoc());
    gpu::KernelDim3 grid = alongX(kernel.getKnownGridSize());
    gpu::LaunchFuncOp::create(
        b, kernel, grid, alongX(kernel.getKnownBlockSize()),
        /*dynamicSharedMemorySize=*/Value(), call.getInputs());
    call.erase();
  }
  return approximateMath(module, /*hasCLibrary=*/false);
}

namespace {
struct LowerGpuKernelsPass
    : relayout::impl::LowerGpuKernelsPassBase<LowerGpuKernelsPass> {
protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<SmallVector<func::FuncOp>> callers = findCallers(module);
    if (failed(callers))
      return signalPassFailure();
    WalkResult tiled = module.walk([](Operation *op) -> WalkResult {
      auto stage = dyn_cast<StageOp>(op);
      if (isa<TilesOp>(op) || (stage && !stage.getOrigins().empty()))
        return op->emitOpError("runs tile by tile, which is only for x86");
      if ((stage && stage.isOpen()) ||
          (isa<CallOp>(op) && !isa<func::FuncOp>(op->getParentOp())) ||
          llvm::any_of(op->getOperandTypes(), [](Type type) {
            auto buffer = dyn_cast<MemRefType>(type);
            return buffer && !buffer.hasStaticShape();
          }))
        return op->emitOpError("has open sizes, which are only for x86");
      return WalkResult::advance();
    });
    if (tiled.wasInterrupted())
      return signalPassFailure();
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    UnitAttr::get(&getContext()));
    SymbolTable symbols(module);
    for (func::FuncOp caller : *callers)
      if (failed(lowerCalls(caller, symbols)))
        return signalPassFailure();
    for (auto group : llvm::make_early_inc_range(module.getOps<GroupOp>()))
      group.erase();
  }
};
} // namespace
