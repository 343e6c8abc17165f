//===- Verify.h - Finding the pass that changes a result --------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_VERIFY_H
#define RELAYOUT_TOOLS_DRIVER_VERIFY_H

#include "passes/emit/Compiler.h"

namespace relayout {

/// How far a result is from its reference.
struct Deviation {
  static Deviation of(const Tensor &result, const Tensor &reference);

  /// The norm of the error over that of the reference.
  double relative = 0;
  /// Of one element.
  double largest = 0;
};

struct VerifyOptions {
  CompileOptions compile;
  /// The passes to check, one at a time, which must be registered. By default,
  /// those of `--nn-optimize`.
  std::function<mlir::LogicalResult(mlir::OpPassManager &)> addPasses;
  /// Whether to check the compiled code after the passes.
  bool checksCode = true;
  /// Told of each step that is right, with its largest relative error. It has
  /// none if it did not change the model.
  std::function<void(llvm::StringRef, std::optional<double>)> onRight;
  /// Whether no value is near halfway between two steps, so that none may move.
  bool quantizesExactly = false;
  /// Otherwise they are checked together, unless that shows a fault.
  bool checksEachPass = true;
  /// Told of each step as it starts, with its number and their count.
  std::function<void(llvm::StringRef, size_t, size_t)> onStart;
  /// What the last step should give, if that is known. `onOutput` is told how
  /// each output compares, even if some step is wrong.
  llvm::ArrayRef<Tensor> expected;
  std::function<void(const TensorInfo &, Deviation, const absl::Status &)>
      onOutput;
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
