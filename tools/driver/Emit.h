//===- Emit.h - What emitting code for any back end needs -------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_EMIT_H
#define RELAYOUT_TOOLS_DRIVER_EMIT_H

#include "tools/driver/Compiler.h"
#include "tools/driver/Linker.h"
#include "tools/driver/ScratchFiles.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// A model's weights in a file, so that they bypass LLVM IR.
struct Weights {
  /// Moves the values of the globals of `module` to a new scratch file.
  static mlir::FailureOr<Weights> extract(mlir::ModuleOp module,
                                          ScratchFiles &scratch);

  /// Assembly that includes the file, and defines the symbol `start` at its
  /// first byte and one for each global. They are in a section that the linker
  /// keeps apart, so that code and its small data stay within 2 GiB of each
  /// other.
  std::string getAssembly(llvm::StringRef start) const;

  std::string path;
  llvm::MapVector<mlir::StringAttr, int64_t> offsets;
  int64_t bytes = 0;
};

/// Writes `module` to `path` as x86 code: LLVM IR, assembly or else an object.
absl::Status writeHostCode(llvm::Module &module, EmitKind kind,
                           const std::string &path);

/// These are `emit` for each back end.
mlir::LogicalResult emitX86(LoweredModel &lowered, EmitKind kind,
                            const std::string &path);
mlir::LogicalResult emitGpu(LoweredModel &lowered, EmitKind kind,
                            const std::string &path);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_EMIT_H
