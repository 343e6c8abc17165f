//===- Main.cpp - Compiles a module in memory, and runs it on ones --------===//

#include "relayout/passes/Compile.h"

#include "mlir/Parser/Parser.h"

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: embed FILE.mlir\n";
    return 1;
  }
  mlir::DialectRegistry registry;
  relayout::registerCompilerDialects(registry);
  mlir::MLIRContext context(registry);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context);
  if (!module)
    return 1;

  auto code = relayout::compileInMemory(*module, {.threads = 2});
  if (failed(code))
    return 1;
  std::vector<relayout::Tensor> inputs;
  for (const relayout::TensorInfo &info : (*code)->getInputs())
    inputs.emplace_back(info.type, info.shape);
  for (relayout::Tensor &input : inputs)
    for (int64_t i = 0; i < input.size(); ++i)
      input.set(i, 1);
  auto outputs = (*code)->run(inputs);
  if (failed(outputs))
    return 1;

  for (const relayout::Tensor &output : *outputs)
    for (int64_t i = 0; i < output.size(); ++i)
      llvm::outs() << static_cast<int64_t>(output.get(i)) << '\n';
  return 0;
}
