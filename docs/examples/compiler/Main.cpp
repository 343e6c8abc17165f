//===- Main.cpp - A compiler that embeds Relayout -------------------------===//

#include "Npu.h"
#include "relayout/passes/Passes.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"

namespace cl = llvm::cl;

int main(int argc, char **argv) {
  cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("MODEL"));
  cl::opt<double> speedUp("speed-up", cl::init(16),
                          cl::desc("How much faster the device is"));
  cl::opt<bool> check("check",
                      cl::desc("Check the plan against the interpreter"));
  cl::ParseCommandLineOptions(argc, argv);

  mlir::DialectRegistry registry;
  npu::registerDialects(registry);
  relayout::nn::registerTarget(registry, npu::makeTarget(speedUp));
  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(path, &context);
  if (!module)
    return 1;

  relayout::OptimizeOptions options;
  options.layout.target = "npu";
  mlir::PassManager raising(&context), planning(&context), lowering(&context);
  raising.addPass(relayout::createConvertLinalgToNNPass());
  relayout::buildOptimizePipeline(planning, options);
  // What the plan has put on the device stays in nn. The rest is for the host.
  lowering.addPass(relayout::createConvertNNToLinalgPass({.keep = {"device"}}));

  if (mlir::failed(raising.run(*module)))
    return 1;
  mlir::OwningOpRef<mlir::ModuleOp> raised = module->clone();
  if (mlir::failed(planning.run(*module)) ||
      (check && mlir::failed(npu::checkSameResults(*raised, *module))) ||
      mlir::failed(lowering.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
