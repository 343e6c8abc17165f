//===- LowerX86Kernels.cpp - From kernels to functions of vectors ---------===//

#include "passes/cpu/CpuSchedules.h"
#include "passes/cpu/KernelEmitter.h"
#include "passes/cpu/LowerCalls.h"
#include "passes/cpu/SequentialEmitter.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Threading.h"

namespace relayout {
#define GEN_PASS_DEF_LOWERX86KERNELSPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// A function, not yet in any module, that runs one part of `kernel`. It takes
/// the kernel's arguments, the part's number and the count of parts.
static OwningOpRef<func::FuncOp> lowerKernel(KernelOp kernel) {
  StageAnalysis stage(kernel.getStage());
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.getContext());
  SmallVector<Type> types(kernel.getArgumentTypes());
  types.append(2, b.getIndexType());
  auto function =
      func::FuncOp::create(b, kernel.getName(), b.getFunctionType(types, {}));
  OwningOpRef<func::FuncOp> owner = function;
  function.setPrivate();
  for (unsigned i = 0; i < kernel.getNumArguments(); ++i)
    if (isa<MemRefType>(types[i]))
      function.setArgAttr(i, "llvm.noalias", b.getUnitAttr());

  b.setInsertionPointToStart(function.addEntryBlock());
  ValueRange arguments = function.getArguments();
  auto lookUp = [&](const auto &values) {
    return llvm::map_to_vector(values, [&](Value value) {
      return arguments[cast<BlockArgument>(value).getArgNumber()];
    });
  };
  SmallVector<Value> buffers = lookUp(stage.buffers),
                     sizes = lookUp(stage.stage.getSizes());
  Value part = arguments.take_back(2)[0], parts = arguments.back();
  if (stage.isSequential())
    emitSequentialStage(b, stage, buffers, sizes, part, parts);
  else if (auto schedule = getCpuSchedule(stage); succeeded(schedule))
    emitStage(b, stage, *schedule, buffers, lookUp(stage.stage.getOrigins()),
              sizes, part, parts);
  else
    return nullptr;
  func::ReturnOp::create(b);
  return owner;
}

namespace {
struct LowerX86KernelsPass
    : relayout::impl::LowerX86KernelsPassBase<LowerX86KernelsPass> {
protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<SmallVector<func::FuncOp>> callers = findCallers(module);
    if (failed(callers))
      return signalPassFailure();
    auto kernels = llvm::to_vector(module.getOps<KernelOp>());
    std::vector<OwningOpRef<func::FuncOp>> functions(kernels.size());
    if (failed(failableParallelForEachN(
            &getContext(), 0, kernels.size(), [&](size_t i) {
              functions[i] = lowerKernel(kernels[i]);
              return success(functions[i].get() != nullptr);
            })))
      return signalPassFailure();
    for (auto [kernel, function] : llvm::zip(kernels, functions)) {
      OpBuilder(kernel).insert(function.release());
      kernel.erase();
    }
    SymbolTable symbols(module);
    for (func::FuncOp caller : *callers)
      lowerCalls(caller, symbols);
  }
};
} // namespace
