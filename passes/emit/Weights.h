//===- Weights.h - Constants that bypass LLVM IR ----------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_WEIGHTS_H
#define RELAYOUT_PASSES_EMIT_WEIGHTS_H

#include "relayout/passes/Compile.h"

namespace relayout {

/// The name of the entry function once it is planned, which starts the names of
/// all the model's private symbols.
inline std::string getGraphName(const CompileOptions &options) {
  return options.name + "_graph";
}

/// A model's weights as one block of bytes, with a symbol for each.
class Weights {
public:
  /// Where the globals of `module` lie, whether or not they have their values.
  Weights(mlir::ModuleOp module, const CompileOptions &options);
  /// The same, which also takes the values, and leaves declarations.
  static mlir::FailureOr<Weights> take(mlir::ModuleOp module,
                                       const CompileOptions &options);

  /// Adds the symbols of `other`, and those of its values that are new.
  void merge(const Weights &other);

  /// Writes the block that was taken, with the slack that kernels may read.
  void write(llvm::function_ref<void(llvm::StringRef)> append) const;

  /// The symbol at the first byte.
  mlir::StringAttr start;
  /// Of that symbol and of each global's.
  llvm::MapVector<mlir::StringAttr, int64_t> offsets;
  /// Without the slack.
  int64_t bytes = 0;
  /// Whether writing frees each blob, which nothing may read afterwards.
  bool freesBlobs = false;

private:
  llvm::SmallVector<mlir::ElementsAttr> values;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_WEIGHTS_H
