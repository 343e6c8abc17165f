//===- HostCode.cpp - From LLVM IR to machine code ------------------------===//

#include "passes/emit/HostCode.h"

#include "passes/emit/PinTiles.h"

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace relayout;

void relayout::initializeTargets() {
  static const bool isInitialized = [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    return true;
  }();
  (void)isInitialized;
}

const Architecture &relayout::findArchitecture(ArrayRef<std::string> objects) {
  // It is for a linker to say what is wrong with any other object.
  for (const std::string &bytes : objects)
    if (auto object = llvm::expectedToOptional(
            llvm::object::ObjectFile::createObjectFile({bytes, ""})))
      for (const CpuMachine &machine : CpuMachine::getAll())
        if (llvm::Triple::getArchTypeName((*object)->getArch()) ==
            StringRef(machine.architecture->name))
          return *machine.architecture;
  return Architecture::getHost();
}

llvm::Constant *relayout::declareHidden(llvm::Module &module, StringRef name) {
  llvm::GlobalVariable *global = module.getOrInsertGlobal(
      name, llvm::Type::getInt8Ty(module.getContext()));
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return global;
}

llvm::Constant *relayout::storeWords(llvm::Module &module,
                                     ArrayRef<int64_t> words) {
  llvm::Constant *array =
      llvm::ConstantDataArray::get(module.getContext(), words);
  return new llvm::GlobalVariable(module, array->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::PrivateLinkage, array);
}

static std::unique_ptr<llvm::TargetMachine>
createMachine(const Architecture &architecture) {
  initializeTargets();
  llvm::Triple triple(architecture.name, "unknown", "linux", "gnu");
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, "", "", {}, llvm::Reloc::PIC_));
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
  pinTiles(module, machine);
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

std::string relayout::makeHostCode(llvm::Module &module, EmitKind kind,
                                   const Architecture &architecture) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(architecture);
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
  return std::string(code);
}
