//===- Compiler.h - The steps from a model to machine code ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_COMPILER_H
#define RELAYOUT_PASSES_EMIT_COMPILER_H

#include "passes/emit/KernelCalls.h"
#include "passes/emit/Model.h"
#include "passes/emit/Weights.h"

namespace relayout {

/// A model for which all is decided: its entry function calls scheduled
/// kernels.
struct PlannedModel {
  Model model;
  CompileOptions options;
  std::shared_ptr<const Backend> backend;
  int64_t workspaceBytes;
  std::vector<KernelCall> calls;
};

/// What a back end emitted, and the weights that it refers to.
struct Code {
  std::vector<std::string> parts;
  Weights weights;
};

/// Those of the half of target `x86` that this machine runs, or else `options`.
CompileOptions getLocalHalf(const CompileOptions &options);

/// Adds the passes of `--nn-optimize`.
void addOptimizePasses(mlir::OpPassManager &pm, const CompileOptions &options);

/// The steps, in their order. Errors are diagnostics.
mlir::LogicalResult optimize(Model &model, const CompileOptions &options);
/// For the target `x86`, it plans the half that this machine would run.
mlir::FailureOr<PlannedModel> plan(Model model, const CompileOptions &options);
/// This consumes the module.
mlir::FailureOr<Code> generate(PlannedModel &planned, EmitKind kind);

/// All the steps, as `compileToFile` takes them.
mlir::LogicalResult writeCode(Model model, const CompileOptions &options,
                              EmitKind kind, llvm::StringRef path,
                              llvm::StringRef headerPath);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_COMPILER_H
