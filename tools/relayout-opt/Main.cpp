//===- Main.cpp - mlir-opt with the nn dialect and its passes -------------===//

#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/X86.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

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
  return asMainReturnCode(
      MlirOptMain(argc, argv, "Relayout optimizer driver\n", registry));
}
