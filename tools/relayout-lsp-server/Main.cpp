//===- Main.cpp - A language server that knows the nn dialect -------------===//

#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Kernels.h"
#include "relayout/passes/TransformOps.h"

#include "mlir/InitAllDialects.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  registry.insert<relayout::nn::NNDialect>();
  relayout::registerKernelDialect(registry);
  relayout::registerTransformDialectExtension(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
