//===- Opt.cpp - The compiler's passes, one at a time ---------------------===//

#include "Npu.h"
#include "relayout/passes/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  npu::registerDialects(registry);
  relayout::nn::registerTarget(registry, npu::makeTarget());
  relayout::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "npu-opt", registry));
}
