//===- Emit.cpp - From LLVM IR and weights to a file ----------------------===//

#include "tools/driver/Emit.h"

#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "tools/driver/OutputFile.h"
#include "tools/driver/PinTiles.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace relayout;

FailureOr<Weights> Weights::extract(ModuleOp module, ScratchFiles &scratch) {
  absl::StatusOr<std::string> created = scratch.create(".weights");
  if (!created.ok())
    return emitError(module.getLoc(), messageOf(created.status()));
  const std::string &path = *created;
  Weights weights{path};
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  for (auto global : module.getOps<memref::GlobalOp>()) {
    absl::StatusOr<Tensor> data = nn::toTensor(global.getConstantInitValue());
    if (!data.ok())
      return global.emitError(messageOf(data.status()));
    weights.offsets[global.getSymNameAttr()] = weights.bytes;
    file.write(data->data(), data->byteSize());
    file.write_zeros(-data->byteSize() & (runtime::kWorkspaceAlignment - 1));
    weights.bytes = static_cast<int64_t>(file.tell());
    global.removeInitialValueAttr();
    global.setPublic();
  }
  file.write_zeros(runtime::kSlackBytes).flush();
  error = error ? error : file.error();
  file.clear_error();
  if (error)
    return emitError(module.getLoc(), path + ": " + error.message());
  return weights;
}

std::string Weights::getAssembly(StringRef start) const {
  std::string assembly;
  llvm::raw_string_ostream os(assembly);
  os << ".pushsection .lrodata, \"al\", @progbits\n.balign "
     << runtime::kWorkspaceAlignment << "\n.Lweights: .incbin \"";
  for (unsigned char byte : path)
    os << llvm::format("\\%03o", byte);
  os << "\"\n";
  auto define = [&](StringRef name, int64_t offset) {
    os << llvm::formatv(".globl {0}\n.hidden {0}\n.set {0}, .Lweights + {1}\n",
                        name, offset);
  };
  define(start, 0);
  for (auto [name, offset] : offsets)
    define(name, offset);
  os << ".popsection\n";
  return assembly;
}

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
  pinTiles(module);
}

/// LLVM's usual code generation, less its instruction scheduler. A tile's order
/// already fits the registers exactly. Reordered, it needs one more, and the
/// allocator may then rotate every accumulator in each step.
static void generateCode(llvm::Module &module, llvm::TargetMachine &machine,
                         llvm::CodeGenFileType type,
                         llvm::raw_pwrite_stream &stream) {
  // The manager owns the passes.
  llvm::legacy::PassManager passes;
  llvm::TargetPassConfig *config = machine.createPassConfig(passes);
  auto *info = new llvm::MachineModuleInfoWrapperPass(&machine);
  config->disablePass(&llvm::MachineSchedulerID);
  config->setDisableVerify(true);
  passes.add(config);
  passes.add(info);
  config->addISelPasses();
  config->addMachinePasses();
  config->setInitialized();
  machine.addAsmPrinter(passes, stream, nullptr, type,
                        info->getMMI().getContext());
  passes.add(llvm::createFreeMachineFunctionPass());
  passes.run(module);
}

absl::Status relayout::writeHostCode(llvm::Module &module, EmitKind kind,
                                     const std::string &path) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine();
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  tidy(module, *machine);

  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  if (kind == EmitKind::Llvm)
    module.print(stream, nullptr);
  else
    generateCode(module, *machine,
                 kind == EmitKind::Assembly
                     ? llvm::CodeGenFileType::AssemblyFile
                     : llvm::CodeGenFileType::ObjectFile,
                 stream);
  return writeFiles(OutputFile(path, [&](raw_ostream &os) { os << code; }));
}

LogicalResult relayout::emit(LoweredModel &lowered, EmitKind kind,
                             const std::string &path) {
  return (isGpu(lowered.backend) ? emitGpu : emitX86)(lowered, kind, path);
}
