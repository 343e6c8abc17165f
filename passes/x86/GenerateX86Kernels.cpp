//===- GenerateX86Kernels.cpp - A function as calls of x86 kernels --------===//

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "passes/kernel/Program.h"
#include "passes/x86/Attributes.h"
#include "passes/x86/KernelEmitter.h"
#include "passes/x86/RecordFile.h"
#include "relayout/passes/Passes.h"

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
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

static void describe(func::FuncOp function, const Kernel &kernel,
                     const Schedule &schedule) {
  Builder b(function);
  const LoopNest &nest = kernel.nest;
  function->setAttr(kScheduleAttr,
                    b.getStringAttr("loops " + toString(nest.extents) + ", " +
                                    schedule.str()));
  function->setAttr(kCyclesAttr,
                    b.getI64IntegerAttr(std::llround(schedule.cycles)));
  auto multiplies = [](const Scalar &scalar) {
    return scalar.is<arith::MulFOp>();
  };
  if (kernel.reduction &&
      llvm::any_of(kernel.scalars[kernel.reduction->update].operands,
                   [&](unsigned id) { return multiplies(kernel.scalars[id]); }))
    function->setAttr(kFlopsAttr,
                      b.getI64IntegerAttr(2 * product(nest.extents)));
  if (kernel.isCopy())
    function->setAttr(
        kCopiesAttr,
        b.getI64IntegerAttr(
            product(nest.extents) *
            kernel.parameters.back().elementType.getIntOrFloatBitWidth() / 8));
}

/// Adds a function for each distinct kernel, and returns that of each stage.
static SmallVector<func::FuncOp> emitKernels(const Program &program,
                                             func::FuncOp caller,
                                             const X86Machine &machine,
                                             const RecordTable &records,
                                             SymbolTable &symbols) {
  llvm::StringMap<size_t> numbers;
  SmallVector<const Stage *> distinct;
  SmallVector<size_t> numberOfStage;
  for (const Stage &stage : program.stages) {
    auto [entry, isNew] =
        numbers.try_emplace(stage.kernel.str(), distinct.size());
    if (isNew)
      distinct.push_back(&stage);
    numberOfStage.push_back(entry->second);
  }

  SmallVector<func::FuncOp> functions(distinct.size());
  parallelFor(caller.getContext(), 0, distinct.size(), [&](size_t i) {
    const Kernel &kernel = distinct[i]->kernel;
    std::string workload = getWorkloadKey(kernel.str());
    std::optional<Schedule> tuned = records.find(workload, kernel.nest);
    Schedule schedule = tuned ? *tuned : chooseSchedule(kernel.nest, machine);
    functions[i] = emitKernel(kernel, schedule,
                              (caller.getName() + "_kernel" + Twine(i)).str(),
                              distinct[i]->loc);
    describe(functions[i], kernel, schedule);
    Builder b(caller);
    functions[i]->setAttr(kWorkloadAttr, b.getStringAttr(workload));
    if (tuned)
      functions[i]->setAttr(kTunedAttr, b.getUnitAttr());
  });
  for (func::FuncOp function : functions)
    symbols.insert(function, caller->getIterator());
  return llvm::map_to_vector(numberOfStage,
                             [&](size_t i) { return functions[i]; });
}

namespace {
/// Replaces a function's body by the calls of its stages.
class CallEmitter {
public:
  CallEmitter(func::FuncOp function, const Program &program,
              SymbolTable &symbols)
      : function(function), program(program), symbols(symbols),
        b(function.getLoc(), function.getContext()),
        inputs(function.getNumArguments()) {}

  void emit(ArrayRef<func::FuncOp> kernels);

private:
  void replaceSignature();
  Value getBuffer(const Buffer &buffer);
  func::FuncOp getBarrier(TypeRange types);

  func::FuncOp function;
  const Program &program;
  SymbolTable &symbols;
  ImplicitLocOpBuilder b;
  unsigned inputs;
  Value workspace;
  DenseMap<Attribute, memref::GlobalOp> globals;
};
} // namespace

void CallEmitter::replaceSignature() {
  auto bytes = [&](int64_t count) {
    return MemRefType::get(count, b.getI8Type());
  };
  SmallVector<Type> types;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes())) {
    auto tensor = cast<ShapedType>(type);
    types.push_back(bytes(tensor.getNumElements() *
                          divCeil(tensor.getElementTypeBitWidth(), 8)));
  }
  types.append({bytes(program.workspaceBytes),
                b.getType<LLVM::LLVMPointerType>(), b.getIndexType(),
                b.getIndexType()});
  function.eraseBody();
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setFunctionType(b.getFunctionType(types, {}));
  function->setAttr(kWorkspaceAttr,
                    b.getI64IntegerAttr(program.workspaceBytes));
  b.setInsertionPointToStart(function.addEntryBlock());
  workspace = function.getArguments().take_back(4).front();
}

Value CallEmitter::getBuffer(const Buffer &buffer) {
  auto type = MemRefType::get(buffer.size, buffer.elementType);
  if (buffer.kind != Buffer::Kind::Constant) {
    Value whole = buffer.kind == Buffer::Kind::Workspace
                      ? workspace
                      : function.getArgument(
                            buffer.number +
                            (buffer.kind == Buffer::Kind::Output ? inputs : 0));
    return memref::ViewOp::create(
        b, type, whole, arith::ConstantIndexOp::create(b, buffer.byteOffset),
        ValueRange());
  }

  memref::GlobalOp &global = globals[buffer.data];
  if (!global) {
    ElementsAttr data = buffer.data;
    if (auto bits = dyn_cast<DenseElementsAttr>(data);
        data.getElementType().isInteger(1) && bits)
      data = bits.mapValues(b.getI8Type(),
                            [](const APInt &bit) { return bit.zext(8); });
    OpBuilder detached(b.getContext());
    global = memref::GlobalOp::create(
        detached, b.getLoc(),
        (function.getName() + "_weight" + Twine(globals.size() - 1)).str(),
        b.getStringAttr("private"),
        MemRefType::get(data.getShapedType().getShape(), buffer.elementType),
        data, /*constant=*/true,
        b.getI64IntegerAttr(runtime::kWorkspaceAlignment));
    symbols.insert(global, function->getIterator());
  }
  Value whole =
      memref::GetGlobalOp::create(b, global.getType(), global.getName());
  return memref::ReinterpretCastOp::create(b, type, whole, 0, buffer.size, 1);
}

func::FuncOp CallEmitter::getBarrier(TypeRange types) {
  auto barrier = symbols.lookup<func::FuncOp>(kBarrierFunction);
  if (!barrier) {
    barrier = func::FuncOp::create(b.getLoc(), kBarrierFunction,
                                   b.getFunctionType(types, {}));
    barrier.setPrivate();
    symbols.insert(barrier, function->getIterator());
  }
  return barrier;
}

void CallEmitter::emit(ArrayRef<func::FuncOp> kernels) {
  replaceSignature();
  ValueRange team = function.getArguments().take_back(3);
  for (auto [stage, kernel] : llvm::zip(program.stages, kernels)) {
    b.setLoc(stage.loc);
    SmallVector<Value> operands;
    for (int buffer : stage.buffers)
      operands.push_back(getBuffer(program.buffers[buffer]));
    llvm::append_range(operands, team.drop_front());
    func::CallOp::create(b, kernel, operands);
    func::CallOp::create(b, getBarrier(team.getTypes()), team);
  }
  func::ReturnOp::create(b);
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
    for (func::FuncOp function :
         llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (function.isExternal() ||
          llvm::none_of(function.getResultTypes(), llvm::IsaPred<TensorType>))
        continue;
      FailureOr<Program> program = describeProgram(function);
      if (failed(program))
        return signalPassFailure();
      CallEmitter(function, *program, symbols)
          .emit(emitKernels(*program, function, *machine, table, symbols));
    }
  }
};
} // namespace
