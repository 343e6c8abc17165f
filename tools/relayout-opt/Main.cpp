//===- Main.cpp - mlir-opt with the nn dialect and its passes -------------===//

#include "lib/text/Nesting.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/Kernels.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/TransformOps.h"
#include "relayout/passes/X86.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

int main(int argc, char **argv) {
  registerAllPasses();
  relayout::registerPasses();
  relayout::registerX86Passes();
  relayout::registerGpuPasses();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<relayout::nn::NNDialect>();
  relayout::registerKernelDialect(registry);
  relayout::registerTransformDialectExtension(registry);
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "Relayout optimizer driver\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::InitLLVM initLLVM(argc, argv);
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &error);
  if (input && !isBytecode(*input))
    if (absl::Status status = relayout::checkNesting(input->getBuffer());
        !status.ok())
      error = inputPath + ": " + std::string(status.message());
  std::unique_ptr<llvm::ToolOutputFile> output =
      error.empty() ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << '\n';
    return EXIT_FAILURE;
  }
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
