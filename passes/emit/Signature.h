//===- Signature.h - How the sizes of a model are related -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_SIGNATURE_H
#define RELAYOUT_PASSES_EMIT_SIGNATURE_H

#include "lib/size/Size.h"
#include "passes/emit/Model.h"
#include "relayout/passes/Backend.h"

namespace relayout {

/// A text with the values of some sizes in it.
struct SizeMessage {
  SizeMessage &operator<<(const llvm::Twine &text);
  SizeMessage &show(const Size &size);
  SizeMessage &append(const SizeMessage &other);
  std::string str(llvm::function_ref<std::string(const Size &)> write) const;

  /// What comes before each size, and then after the last.
  std::vector<std::string> texts{""};
  Sizes sizes;
};

/// Its symbols are the dynamic extents of the model's inputs, as callers see
/// them.
struct Signature {
  /// `lhs == rhs`, or else `lhs >= rhs`.
  struct Check {
    Size lhs, rhs;
    bool isEquality;
    /// Names the inputs that decide it, and the op that asks for it.
    SizeMessage message;
  };

  std::vector<Sizes> inputs, outputs;
  /// In an order in which each may rely on those before.
  std::vector<Check> checks;
  /// Whether no op mixes the samples of an open batch, so that a run may take
  /// them a *slice* at a time.
  bool runsSamples = false;
  /// Otherwise why not, if there is such a batch.
  std::optional<std::pair<mlir::Location, std::string>> mixing;
  /// The workspace that a slice should take. With 0, the entry function has
  /// been made for a single sample.
  int64_t sliceBytes = 0;
  /// The symbols of the function's kernels.
  Sizes entrySizes;
  /// The elements that a call of the function gives. Without any it is not
  /// called, so kernels need not serve an empty batch.
  Size results = 1;
  /// As the model has them, or else like `x[2]`.
  std::vector<std::string> symbolNames;
  /// The ops whose indices a run reports on, once it is planned.
  std::vector<std::string> checkedNodes;
};

/// Sets `model.signature`, unless it has one.
mlir::LogicalResult settleSizes(Model &model, const CompileOptions &options,
                                const Backend &backend);

/// Fails, as binding would, unless the model takes inputs of these shapes.
mlir::LogicalResult checkInputShapes(const Model &model,
                                     llvm::ArrayRef<Shape> shapes);

inline bool runsSamples(const Model &model) {
  return model.signature->runsSamples;
}

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_SIGNATURE_H
