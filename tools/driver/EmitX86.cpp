//===- EmitX86.cpp - From x86 kernels to machine code ---------------------===//

#include "lib/Support.h"
#include "lib/runtime/Cpu.h"
#include "relayout/passes/X86.h"
#include "tools/driver/Emit.h"
#include "tools/driver/EntryPoints.h"

#include "mlir/IR/Threading.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"

using namespace mlir;
using namespace relayout;

/// Builds `runtime::Program::run`, which unpacks the arrays of tensors.
static llvm::Function *
buildRunShare(llvm::Module &module, llvm::Function *graph, const Model &model) {
  llvm::IRBuilder<> b(module.getContext());
  llvm::Type *pointer = b.getPtrTy(), *i64 = b.getInt64Ty();
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(
          b.getVoidTy(), {pointer, pointer, i64, pointer, pointer, i64, i64},
          false),
      llvm::Function::InternalLinkage, graph->getName() + "_share", module);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));
  SmallVector<llvm::Value *> arguments;
  for (auto [array, tensors] :
       llvm::enumerate(std::array{&model.inputs, &model.outputs})) {
    for (auto [index, tensor] : llvm::enumerate(*tensors)) {
      llvm::Value *data = b.CreateLoad(
          pointer,
          b.CreateConstGEP1_64(pointer, function->getArg(array), index));
      if (tensor.isBatched()) {
        int64_t sampleBytes =
            product(llvm::drop_begin(tensor.shape)) * byteWidth(tensor.type);
        data = b.CreatePtrAdd(
            data, b.CreateMul(function->getArg(2), b.getInt64(sampleBytes)));
      }
      arguments.push_back(data);
    }
  }
  llvm::append_range(arguments, llvm::make_pointer_range(
                                    llvm::drop_begin(function->args(), 3)));
  b.CreateCall(graph, arguments);
  b.CreateRetVoid();
  return function;
}

/// The value of `runtime::Program`.
static llvm::Constant *buildProgram(llvm::Function *graph,
                                    const LoweredModel &lowered) {
  llvm::IRBuilder<> b(graph->getContext());
  const Model &model = lowered.model;
  runtime::Isa isa = lowered.backend == Backend::Avx512 ? runtime::Isa::Avx512
                                                        : runtime::Isa::Avx2;
  return llvm::ConstantStruct::getAnon(
      {buildRunShare(*graph->getParent(), graph, model),
       b.getInt64(static_cast<int64_t>(isa)), b.getInt64(model.inputs.size()),
       b.getInt64(model.outputs.size()), b.getInt64(lowered.workspaceBytes)});
}

namespace {
/// Some of a model's functions, which are compiled apart from the rest.
struct Part {
  OwningOpRef<ModuleOp> module;
  bool hasEntry = false;
  std::string path;
};
} // namespace

/// Splits the module into parts of about equal size. The first is the module
/// itself, and keeps the entry function.
static std::vector<Part> split(Model &model, size_t count) {
  std::vector<Part> parts(count);
  std::vector<size_t> sizes(count);
  for (Part &part : parts)
    part.module = ModuleOp::create(model.module->getLoc());
  for (auto function : model.module->getOps<func::FuncOp>()) {
    size_t lightest = llvm::min_element(sizes) - sizes.begin();
    function.walk(
        [&](Operation *) { ++sizes[function == model.entry ? 0 : lightest]; });
    if (lightest == 0 || function == model.entry || function.isExternal())
      continue;
    func::FuncOp moved = function.cloneWithoutRegions();
    moved.getBody().takeBody(function.getBody());
    parts[lightest].module->push_back(moved);
  }
  parts[0].module = std::move(model.module);
  parts[0].hasEntry = true;
  return parts;
}

static LogicalResult emitPart(Part &part, const LoweredModel &lowered,
                              StringRef graph, StringRef weights,
                              EmitKind kind) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      *part.module, context, lowered.name, /*disableVerification=*/false);
  if (!module)
    return failure();
  for (llvm::GlobalValue &value : module->global_values())
    if (value.getName().starts_with(graph))
      value.setVisibility(llvm::GlobalValue::HiddenVisibility);
  // Weights may lie further from the code than a 32-bit offset reaches.
  for (llvm::GlobalVariable &weight : module->globals())
    weight.setCodeModel(llvm::CodeModel::Large);
  for (llvm::Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", lowered.backend == Backend::Avx512
                                         ? "x86-64-v4"
                                         : "x86-64-v3");
    function.addFnAttr(llvm::Attribute::NoUnwind);
  }
  if (part.hasEntry) {
    addEntryPoints(*module, buildProgram(module->getFunction(graph), lowered),
                   lowered);
    module->setModuleInlineAsm(weights);
  }
  absl::Status status = writeHostCode(*module, kind, part.path);
  return status.ok() ? success()
                     : emitError(part.module->getLoc(), messageOf(status));
}

LogicalResult relayout::emitX86(LoweredModel &lowered, EmitKind kind,
                                const std::string &path) {
  // Below this, starting another compiler costs more than it saves.
  constexpr size_t kStagesForEachPart = 8;
  Model &model = lowered.model;
  Location loc = model.module->getLoc();
  MLIRContext *context = loc.getContext();
  ScratchFiles scratch;
  FailureOr<Weights> weights = Weights::extract(*model.module, scratch);
  if (failed(weights))
    return failure();

  bool isText = kind == EmitKind::Assembly || kind == EmitKind::Llvm;
  std::string graph = model.entry.getName().str();
  std::vector<Part> parts =
      split(model, isText ? 1
                          : std::clamp<size_t>(lowered.stages.size() /
                                                   kStagesForEachPart,
                                               1, context->getNumThreads()));
  std::vector<std::string> paths;
  for (Part &part : parts) {
    absl::StatusOr<std::string> made = isText ? path : scratch.create(".o");
    if (!made.ok())
      return emitError(loc, messageOf(made.status()));
    part.path = *made;
    paths.push_back(part.path);
  }

  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  PassManager pm(context);
  pm.enableVerifier(false);
  buildLowerX86ToLLVMPipeline(pm);
  for (Part &part : parts)
    if (failed(pm.run(*part.module)))
      return failure();
  if (failed(failableParallelForEach(context, parts, [&](Part &part) {
        return emitPart(part, lowered, graph,
                        isText ? "" : weights->getAssembly(graph + "_weights"),
                        kind);
      })))
    return failure();
  absl::Status status =
      isText ? absl::OkStatus()
             : link(paths, lowered.backend, kind == EmitKind::Shared, path);
  return status.ok() ? success() : emitError(loc, messageOf(status));
}
