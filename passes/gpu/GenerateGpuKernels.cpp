//===- GenerateGpuKernels.cpp - A function as launches of GPU kernels -----===//

#include "passes/gpu/SplitReductions.h"
#include "passes/gpu/ThreadBuilder.h"
#include "passes/kernel/ApproximateMath.h"
#include "passes/kernel/Caller.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Threading.h"

namespace relayout {
#define GEN_PASS_DEF_GENERATEGPUKERNELSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

static gpu::GPUFuncOp emitKernel(const Stage &stage, StringRef name) {
  const Kernel &kernel = stage.kernel;
  GpuSchedule schedule = chooseGpuSchedule(kernel.nest, findFactors(kernel));
  ImplicitLocOpBuilder b(stage.loc, stage.loc.getContext());
  SmallVector<Type> types;
  for (const Kernel::Parameter &parameter : kernel.parameters)
    types.push_back(MemRefType::get(parameter.size, parameter.elementType));
  auto function = gpu::GPUFuncOp::create(b, name, b.getFunctionType(types, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  auto alongX = [&](int64_t size) {
    return b.getDenseI32ArrayAttr({static_cast<int32_t>(size), 1, 1});
  };
  function.setKnownGridSizeAttr(alongX(schedule.blocks));
  function.setKnownBlockSizeAttr(alongX(schedule.threads));
  // No element is written through one parameter and used through another.
  for (size_t i = 0; i < types.size(); ++i)
    function.setArgAttr(i, "llvm.noalias", b.getUnitAttr());
  annotateKernel(function, kernel, schedule.str(), schedule.cycles);

  ThreadBuilder body(function, kernel);
  std::visit([&](const auto &kind) { emitBody(body, kind, schedule.threads); },
             schedule.kind);
  gpu::ReturnOp::create(body);
  return function;
}

static LogicalResult generate(func::FuncOp function, SymbolTable &symbols) {
  FailureOr<Program> program = describeProgram(function);
  if (failed(program))
    return failure();
  splitReductions(*program);

  DistinctKernels distinct(*program);
  SmallVector<gpu::GPUFuncOp> kernels(distinct.stages.size());
  parallelFor(function.getContext(), 0, kernels.size(), [&](size_t i) {
    kernels[i] = emitKernel(*distinct.stages[i], "kernel" + std::to_string(i));
  });
  OpBuilder detached(function.getContext());
  auto module = gpu::GPUModuleOp::create(
      detached, function.getLoc(), (function.getName() + "_kernels").str());
  symbols.insert(module, function->getIterator());
  for (gpu::GPUFuncOp kernel : kernels)
    module.getBody()->push_back(kernel);

  CallerBuilder b(function, *program, symbols);
  Value one = arith::ConstantIndexOp::create(b, 1);
  auto alongX = [&](std::optional<ArrayRef<int32_t>> sizes) {
    return gpu::KernelDim3{arith::ConstantIndexOp::create(b, sizes->front()),
                           one, one};
  };
  for (auto [stage, number] :
       llvm::zip(program->stages, distinct.numberOfStage)) {
    gpu::GPUFuncOp kernel = kernels[number];
    SmallVector<Value> operands = b.getOperands(stage);
    gpu::KernelDim3 grid = alongX(kernel.getKnownGridSize());
    gpu::LaunchFuncOp::create(b, kernel, grid,
                              alongX(kernel.getKnownBlockSize()),
                              /*dynamicSharedMemorySize=*/Value(), operands);
  }
  return approximateMath(module, /*hasCLibrary=*/false);
}

namespace {
struct GenerateGpuKernelsPass
    : relayout::impl::GenerateGpuKernelsPassBase<GenerateGpuKernelsPass> {
protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    UnitAttr::get(&getContext()));
    for (func::FuncOp function : findTensorFunctions(module))
      if (failed(generate(function, symbols)))
        return signalPassFailure();
  }
};
} // namespace
