//===- Emit.cpp - From kernels to LLVM IR and machine code ----------------===//

#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "tools/driver/EntryPoints.h"
#include "tools/driver/Linker.h"
#include "tools/driver/OutputFile.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Threading.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace relayout;

static std::unique_ptr<llvm::TargetMachine> createMachine() {
  static const bool isInitialized = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    return true;
  }();
  (void)isInitialized;
  llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, "x86-64", "", {}, llvm::Reloc::PIC_));
}

/// Moves the weights out of the module and into a file, so that they bypass
/// LLVM IR. Returns the assembly that defines them from that file.
static FailureOr<std::string> extractWeights(ModuleOp module,
                                             const std::string &path) {
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  std::string assembly, escaped;
  for (unsigned char byte : path)
    llvm::raw_string_ostream(escaped) << llvm::format("\\%03o", byte);
  llvm::raw_string_ostream os(assembly);
  os << ".pushsection .rodata\n.balign " << runtime::kWorkspaceAlignment
     << "\n.Lweights: .incbin \"" << escaped << "\"\n";
  for (auto global : module.getOps<memref::GlobalOp>()) {
    absl::StatusOr<Tensor> data = nn::toTensor(global.getConstantInitValue());
    if (!data.ok())
      return global.emitError(messageOf(data.status()));
    os << llvm::formatv(".globl {0}\n.hidden {0}\n.set {0}, .Lweights + {1}\n",
                        global.getName(), file.tell());
    file.write(data->data(), data->byteSize());
    file.write_zeros(-data->byteSize() & (runtime::kWorkspaceAlignment - 1));
    global.removeInitialValueAttr();
    global.setPublic();
  }
  file.write_zeros(runtime::kSlackBytes).flush();
  os << ".popsection\n";
  error = error ? error : file.error();
  file.clear_error();
  if (error)
    return emitError(module.getLoc(), path + ": " + error.message());
  return assembly;
}

/// Kernels are already tiled, unrolled and vectorized, so they need only this.
static void tidy(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(
      passes, "function(instsimplify,early-cse,simplifycfg,loop(loop-rotate),"
              "simplifycfg)"));
  passes.run(module, modules);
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
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  for (llvm::GlobalValue &value : module->global_values())
    if (value.getName().starts_with(graph))
      value.setVisibility(llvm::GlobalValue::HiddenVisibility);
  for (llvm::Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu",
                       lowered.needsAvx512 ? "x86-64-v4" : "x86-64-v3");
    function.addFnAttr(llvm::Attribute::NoUnwind);
  }
  if (part.hasEntry) {
    addEntryPoints(*module, module->getFunction(graph), lowered);
    module->setModuleInlineAsm(weights);
  }
  tidy(*module, *machine);

  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (kind == EmitKind::Llvm) {
    module->print(stream, nullptr);
  } else {
    llvm::legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr,
                                 kind == EmitKind::Assembly
                                     ? llvm::CodeGenFileType::AssemblyFile
                                     : llvm::CodeGenFileType::ObjectFile);
    passes.run(*module);
  }
  absl::Status status =
      writeFiles(OutputFile(part.path, [&](raw_ostream &os) { os << code; }));
  return status.ok() ? success()
                     : emitError(part.module->getLoc(), messageOf(status));
}

LogicalResult relayout::emit(LoweredModel &lowered, EmitKind kind,
                             const std::string &path) {
  // Below this, starting another compiler costs more than it saves.
  constexpr size_t kStagesForEachPart = 8;
  Model &model = lowered.model;
  Location loc = model.module->getLoc();
  MLIRContext *context = loc.getContext();
  auto scratch = ScratchFolder::create();
  if (!scratch.ok())
    return emitError(loc, messageOf(scratch.status()));
  FailureOr<std::string> weights =
      extractWeights(*model.module, (*scratch)->getPath("weights"));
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
  for (auto [number, part] : llvm::enumerate(parts)) {
    part.path =
        isText ? path : (*scratch)->getPath(std::to_string(number) + ".o");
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
        return emitPart(part, lowered, graph, isText ? "" : *weights, kind);
      })))
    return failure();
  absl::Status status =
      isText ? absl::OkStatus()
             : link(paths, kind == EmitKind::Shared, path, **scratch);
  return status.ok() ? success() : emitError(loc, messageOf(status));
}
