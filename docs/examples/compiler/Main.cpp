//===- Main.cpp - A compiler that embeds Relayout -------------------------===//

#include "Npu.h"
#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"

namespace cl = llvm::cl;

int main(int argc, char **argv) {
  cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("MODEL"));
  cl::opt<double> speedUp("speed-up", cl::init(8),
                          cl::desc("How much faster NHWC32c is"));
  cl::ParseCommandLineOptions(argc, argv);

  mlir::DialectRegistry registry;
  registry.insert<mlir::arith::ArithDialect, mlir::func::FuncDialect,
                  mlir::linalg::LinalgDialect, npu::NpuDialect>();
  relayout::nn::registerTarget(registry, npu::makeTarget(speedUp));
  mlir::MLIRContext context(registry);

  relayout::OptimizeOptions options;
  options.layout.target = "npu";
  options.winograd = false;
  mlir::PassManager pm(&context);
  pm.addPass(relayout::createConvertLinalgToNNPass());
  relayout::buildOptimizePipeline(pm, options);
  // Convolutions stay in nn, for the accelerator. The rest is for the host.
  pm.addPass(relayout::createConvertNNToLinalgPass({.keep = {"nn.conv"}}));

  auto module = mlir::parseSourceFile<mlir::ModuleOp>(path, &context);
  if (!module || mlir::failed(pm.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
