//===- CpuBackend.cpp - From kernels to machine code ----------------------===//

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "passes/cpu/DotProducts.h"
#include "passes/cpu/Pipelines.h"
#include "passes/emit/BuiltInBackends.h"
#include "passes/emit/EntryPoints.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/IndexChecks.h"
#include "passes/emit/Peak.h"
#include "passes/emit/SizeTable.h"
#include "passes/emit/Weights.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/X86.h"

#include "mlir/IR/Threading.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"

using namespace mlir;
using namespace relayout;

/// Builds `runtime::CpuProgram::run`, which unpacks the arrays of tensors.
static llvm::Function *buildRun(llvm::Module &module, llvm::Function *graph,
                                const Model &model, SizeTableBuilder &table) {
  llvm::IRBuilder<> b(module.getContext());
  llvm::Type *pointer = b.getPtrTy(), *i64 = b.getInt64Ty();
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(
          b.getVoidTy(),
          {pointer, pointer, i64, pointer, pointer, pointer, pointer}, false),
      llvm::Function::InternalLinkage, graph->getName() + "_slice", module);
  llvm::Value *sample = function->getArg(2), *values = function->getArg(4);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));

  table.returnIfIdle(b, values);

  const Signature &signature = *model.signature;
  SmallVector<llvm::Value *> arguments;
  llvm::Value *standIn =
      storeWords(module, Shape(runtime::kSlackBytes / sizeof(int64_t)));
  auto unpack = [&](llvm::Value *array, ArrayRef<TensorInfo> infos,
                    ArrayRef<Sizes> shapes) {
    for (auto [index, info, shape] : llvm::enumerate(infos, shapes)) {
      llvm::Value *data =
          b.CreateLoad(pointer, b.CreateConstGEP1_64(pointer, array, index));
      if (signature.runsSamples && info.isBatched()) {
        Size bytes = product(llvm::drop_begin(shape)) * byteWidth(info.type);
        data = b.CreatePtrAdd(
            data, b.CreateMul(sample, table.load(b, values, bytes)));
      }
      // A kernel may load a buffer's first elements in place of its padding.
      if (Size count = product(shape); !count.isConstant())
        data = b.CreateSelect(b.CreateIsNull(table.load(b, values, count)),
                              standIn, data);
      arguments.push_back(data);
    }
    if (hasIndexChecks(model))
      arguments.push_back(function->getArg(5));
  };
  unpack(function->getArg(0), model.inputs, signature.inputs);
  unpack(function->getArg(1), model.outputs, signature.outputs);
  arguments.push_back(function->getArg(3));
  for (const Size &size : signature.entrySizes)
    arguments.push_back(table.load(b, values, size));
  arguments.push_back(function->getArg(6));
  b.CreateCall(graph, arguments);
  b.CreateRetVoid();
  return function;
}

namespace {
/// Some of a model's functions, which are compiled apart from the rest.
struct Part {
  ModuleOp module;
  /// Set for the one that has the entry function.
  std::optional<int64_t> workspaceBytes;
  int64_t scratchBytes = 0;
};

class CpuBackend final : public Backend {
public:
  CpuBackend(std::string target, CpuMachine machine, ProgramRole role)
      : target(std::move(target)), machine(std::move(machine)), role(role) {}

  void addPlanningPasses(OpPassManager &pm,
                         const CompileOptions &options) const override {
    pm.addPass(createConvertNNToLinalgPass());
    buildScheduleX86Pipeline(pm, {target, options.records, options.threads,
                                  options.groupStages, options.groupTiles,
                                  options.limitToAvx2});
  }
  void addLoweringPasses(OpPassManager &pm,
                         const CompileOptions &) const override {
    pm.addPass(createLowerX86KernelsPass());
  }
  FailureOr<std::vector<std::string>> emit(Model &model,
                                           const CompileOptions &options,
                                           EmitKind kind) const override;
  bool canEmit(EmitKind kind) const override {
    return kind != EmitKind::Ptx && kind != EmitKind::OpenCl;
  }
  std::string getInstructionSet(const CompileOptions &options) const override {
    return std::string(machine.limitedToAvx2(options.limitToAvx2).needs);
  }
  double measurePeakFlops(const CompileOptions &options) const override {
    return relayout::measurePeakFlops(
        machine.limitedToAvx2(options.limitToAvx2));
  }
  bool bindsSizes() const override { return true; }
  bool takesOpenSizes() const override { return true; }
  bool checksIndices() const override { return true; }

private:
  FailureOr<std::string> emitPart(Part &part, const Model &model,
                                  const CpuMachine &needed,
                                  const CompileOptions &options,
                                  EmitKind kind) const;

  std::string target;
  CpuMachine machine;
  ProgramRole role;
};
} // namespace

/// Splits the module into parts of about equal size, which `whole` then holds.
/// The first is the module itself, and keeps the entry function.
static std::vector<Part> split(Model &model, size_t count, ModuleOp whole) {
  std::vector<Part> parts(count);
  std::vector<size_t> sizes(count);
  for (Part &part : parts) {
    part.module = model.module ? model.module.release()
                               : ModuleOp::create(whole.getLoc());
    whole.push_back(part.module);
  }
  for (auto function : parts[0].module.getOps<func::FuncOp>()) {
    size_t lightest = llvm::min_element(sizes) - sizes.begin();
    // Only the first part declares every kernel.
    if (function == model.entry ||
        function.walk([](func::CallOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      lightest = 0;
    function.walk([&](Operation *) { ++sizes[lightest]; });
    if (lightest == 0 || function.isExternal())
      continue;
    func::FuncOp moved = function.cloneWithoutRegions();
    moved.getBody().takeBody(function.getBody());
    parts[lightest].module.push_back(moved);
  }
  parts[0].workspaceBytes =
      model.entry->getAttrOfType<IntegerAttr>(kernel::kWorkspaceAttr).getInt();
  if (auto bytes =
          model.entry->getAttrOfType<IntegerAttr>(kernel::kScratchAttr))
    parts[0].scratchBytes = bytes.getInt();
  return parts;
}

FailureOr<std::string> CpuBackend::emitPart(Part &part, const Model &model,
                                            const CpuMachine &needed,
                                            const CompileOptions &options,
                                            EmitKind kind) const {
  std::string graph = getGraphName(options);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      part.module, context, options.name, /*disableVerification=*/false);
  if (!module)
    return failure();
  // Each thread frees its own.
  part.module.getBody()->clear();
  for (llvm::GlobalValue &value : module->global_values())
    if (value.getName().starts_with(graph) && !value.hasLocalLinkage())
      value.setVisibility(llvm::GlobalValue::HiddenVisibility);
  // Weights may lie further from the code than a 32-bit offset reaches. Without
  // a code model for that, their addresses come from the global offset table.
  for (llvm::GlobalVariable &weight : module->globals()) {
    if (needed.architecture->hasLargeData) {
      weight.setCodeModel(llvm::CodeModel::Large);
    } else {
      weight.setVisibility(llvm::GlobalValue::DefaultVisibility);
      weight.setDSOLocal(false);
    }
  }
  for (llvm::Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", needed.cpu);
    if (!needed.features.empty())
      function.addFnAttr("target-features", needed.features);
    function.addFnAttr(llvm::Attribute::NoUnwind);
  }
  if (part.workspaceBytes) {
    llvm::IRBuilder<> b(context);
    SizeTableBuilder table(model);
    llvm::Function *run =
        buildRun(*module, module->getFunction(graph), model, table);
    llvm::Constant *null = llvm::ConstantPointerNull::get(b.getPtrTy());
    auto getCounter = [&](StringRef name) -> llvm::Constant * {
      llvm::Function *count = module->getFunction(name);
      return count ? table.takeValues(count) : null;
    };
    // The value of `runtime::CpuProgram`.
    llvm::Constant *program = llvm::ConstantStruct::getAnon(
        {run, b.getInt64(needed.isa), b.getInt64(*part.workspaceBytes),
         getCounter(kernel::getWorkspaceFunctionName(graph)),
         b.getInt64(part.scratchBytes),
         getCounter(kernel::getScratchFunctionName(graph)),
         table.finish(*module), describeIndexChecks(model, *module),
         role == ProgramRole::Preferred
             ? declareHidden(*module, getFallbackName(options.name))
             : null});
    if (role == ProgramRole::Fallback)
      (new llvm::GlobalVariable(
           *module, program->getType(), /*isConstant=*/true,
           llvm::GlobalValue::ExternalLinkage, program, options.name))
          ->setVisibility(llvm::GlobalValue::HiddenVisibility);
    else
      addEntryPoints(*module, program, model, options.name,
                     /*usesDevice=*/false);
  }
  return makeHostCode(*module, kind, *needed.architecture);
}

FailureOr<std::vector<std::string>>
CpuBackend::emit(Model &model, const CompileOptions &options,
                 EmitKind kind) const {
  // Below this, starting another compiler costs more than it saves.
  constexpr size_t kKernelsForEachPart = 4;
  // Sizes say little about times, so a thread that is done takes another part.
  constexpr size_t kPartsForEachThread = 4;
  MLIRContext *context = model.module->getContext();
  CpuMachine needed = machine.limitedToAvx2(options.limitToAvx2);
  if (!usesExtension(*model.module))
    needed = *CpuMachine::get(needed.family);
  size_t kernels = llvm::range_size(model.module->getOps<func::FuncOp>());
  auto run = [&](ModuleOp module, void (*addPasses)(OpPassManager &)) {
    PassManager pm(context);
    model.instrument(pm);
    pm.enableVerifier(false);
    addPasses(pm);
    return pm.run(module);
  };
  // Threads that share parts and also their functions often stand idle.
  if (failed(run(*model.module, addPassesBeforeLLVM)))
    return failure();
  OwningOpRef<ModuleOp> whole = ModuleOp::create(model.module->getLoc());
  std::vector<Part> parts = split(
      model,
      kind != EmitKind::Object
          ? 1
          : std::clamp<size_t>(kernels / kKernelsForEachPart, 1,
                               kPartsForEachThread * context->getNumThreads()),
      *whole);
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  if (failed(run(*whole, [](OpPassManager &pm) {
        pm.addNestedPass<ModuleOp>(createConvertKernelsToLLVMPass());
      })))
    return failure();
  std::vector<std::string> codes(parts.size());
  if (failed(failableParallelForEachN(context, 0, parts.size(), [&](size_t i) {
        FailureOr<std::string> code =
            emitPart(parts[i], model, needed, options, kind);
        codes[i] = code.value_or("");
        return LogicalResult(code);
      })))
    return failure();
  return codes;
}

std::shared_ptr<const Backend> relayout::createCpuBackend(std::string target,
                                                          CpuMachine machine,
                                                          ProgramRole role) {
  return std::make_shared<CpuBackend>(std::move(target), std::move(machine),
                                      role);
}
