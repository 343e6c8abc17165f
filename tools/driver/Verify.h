//===- Verify.h - Finding the pass that changes a result --------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_VERIFY_H
#define RELAYOUT_TOOLS_DRIVER_VERIFY_H

#include "passes/emit/Compiler.h"

namespace relayout {

struct VerifyOptions {
  CompileOptions compile;
  /// The passes to check, one at a time, which must be registered. By default,
  /// those of `--nn-optimize`.
  std::function<mlir::LogicalResult(mlir::OpPassManager &)> addPasses;
  /// Whether to check the compiled code after the passes.
  bool checksCode = true;
  /// Told the name of each step that is right.
  std::function<void(llvm::StringRef)> onRight;
  /// Whether no value is near halfway between two steps, so that none may move.
  bool quantizesExactly = false;
};

/// The first step that changes a result.
struct Mismatch {
  /// A pass, or `compiled code`.
  std::string step;
  /// The first node at which that shows.
  std::string node;
  std::string detail;
  /// The input of the step, cut down to the ops just before the node where that
  /// still shows the fault, and with seeded weights where that does.
  mlir::OwningOpRef<mlir::ModuleOp> reproducer;
};

/// Compares the interpreter's results after each pass, and then those of the
/// compiled code, with its results for `model`, which has static shapes. Fails,
/// with a diagnostic, only if a step cannot run.
mlir::FailureOr<std::optional<Mismatch>>
verifyModel(const Model &model, llvm::ArrayRef<Tensor> inputs,
            const VerifyOptions &options);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_VERIFY_H
