//===- Diagnostics.h - Errors as the command line shows them ----*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_DIAGNOSTICS_H
#define RELAYOUT_TOOLS_DRIVER_DIAGNOSTICS_H

#include "absl/status/status.h"
#include "mlir/IR/Diagnostics.h"

namespace relayout {

/// Prints `relayout: error: MESSAGE`, and returns failure.
mlir::LogicalResult reportError(const llvm::Twine &message);
/// Prints `relayout: warning: MESSAGE`.
void reportWarning(const llvm::Twine &message);
/// As `reportError`, unless `status` is OK.
mlir::LogicalResult report(const absl::Status &status);

/// Escapes control characters, so that a name from a model stays one line of
/// text on a terminal.
std::string escapeControls(llvm::StringRef text);

/// While it lives, prints the diagnostics about a model as
/// `relayout: error: FILE: node 'NAME': cause`.
class DiagnosticPrinter : public mlir::ScopedDiagnosticHandler {
public:
  DiagnosticPrinter(mlir::MLIRContext *context, std::string modelPath);
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_DIAGNOSTICS_H
