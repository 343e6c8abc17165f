//===- GenerateX86Kernels.cpp - A function as calls of x86 kernels --------===//

#include "lib/Support.h"
#include "passes/kernel/Attributes.h"
#include "passes/kernel/Caller.h"
#include "passes/x86/KernelEmitter.h"
#include "passes/x86/RecordFile.h"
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
#define GEN_PASS_DEF_GENERATEX86KERNELSPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

/// Adds a function for each distinct kernel, and returns that of each stage.
static SmallVector<func::FuncOp> emitKernels(const Program &program,
                                             func::FuncOp caller,
                                             const X86Machine &machine,
                                             const RecordTable &records,
                                             SymbolTable &symbols) {
  DistinctKernels distinct(program);
  SmallVector<func::FuncOp> functions(distinct.stages.size());
  parallelFor(caller.getContext(), 0, functions.size(), [&](size_t i) {
    const Kernel &kernel = distinct.stages[i]->kernel;
    std::string workload = getWorkloadKey(kernel.str());
    std::optional<Schedule> tuned = records.find(workload, kernel.nest);
    Schedule schedule = tuned ? *tuned : chooseSchedule(kernel.nest, machine);
    functions[i] = emitKernel(kernel, schedule,
                              (caller.getName() + "_kernel" + Twine(i)).str(),
                              distinct.stages[i]->loc);
    annotateKernel(functions[i], kernel, schedule.str(), schedule.cycles);
    Builder b(caller);
    functions[i]->setAttr(kWorkloadAttr, b.getStringAttr(workload));
    if (tuned)
      functions[i]->setAttr(kTunedAttr, b.getUnitAttr());
  });
  for (func::FuncOp function : functions)
    symbols.insert(function, caller->getIterator());
  return llvm::map_to_vector(distinct.numberOfStage,
                             [&](size_t i) { return functions[i]; });
}

/// Replaces a function's body by the calls of its stages.
static void emitCalls(func::FuncOp function, const Program &program,
                      ArrayRef<func::FuncOp> kernels, SymbolTable &symbols) {
  constexpr StringLiteral kBarrierFunction = "relayoutBarrier";
  Builder types(function);
  SmallVector<Type> teamTypes{types.getType<LLVM::LLVMPointerType>(),
                              types.getIndexType(), types.getIndexType()};
  auto barrier = symbols.lookup<func::FuncOp>(kBarrierFunction);
  if (!barrier) {
    barrier = func::FuncOp::create(function.getLoc(), kBarrierFunction,
                                   types.getFunctionType(teamTypes, {}));
    barrier.setPrivate();
    symbols.insert(barrier, function->getIterator());
  }
  CallerBuilder b(function, program, symbols, teamTypes);
  ValueRange team = function.getArguments().take_back(teamTypes.size());
  for (auto [stage, kernel] : llvm::zip(program.stages, kernels)) {
    SmallVector<Value> operands = b.getOperands(stage);
    llvm::append_range(operands, team.drop_front());
    func::CallOp::create(b, kernel, operands);
    func::CallOp::create(b, barrier, team);
  }
}

namespace {
struct GenerateX86KernelsPass
    : relayout::impl::GenerateX86KernelsPassBase<GenerateX86KernelsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    absl::StatusOr<X86Machine> machine = X86Machine::get(target.getValue());
    auto warn = [&](const std::string &message) {
      emitWarning(module.getLoc(), message);
    };
    absl::StatusOr<std::vector<Record>> all =
        records.empty() ? std::vector<Record>() : readRecords(records, warn);
    if (!machine.ok() || !all.ok()) {
      emitError(module.getLoc(),
                messageOf(machine.ok() ? all.status() : machine.status()));
      return signalPassFailure();
    }
    RecordTable table(*all, *machine, threads, warn);
    SymbolTable symbols(module);
    for (func::FuncOp function : findTensorFunctions(module)) {
      FailureOr<Program> program = describeProgram(function);
      if (failed(program))
        return signalPassFailure();
      emitCalls(function, *program,
                emitKernels(*program, function, *machine, table, symbols),
                symbols);
    }
  }
};
} // namespace
