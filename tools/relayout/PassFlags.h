//===- PassFlags.h - MLIR's flags for printing and timing -------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_RELAYOUT_PASSFLAGS_H
#define RELAYOUT_TOOLS_RELAYOUT_PASSFLAGS_H

#include "mlir/Pass/PassManager.h"

namespace relayout {

/// Gives every command `--mlir-print-ir-after-all`, `--mlir-timing` and their
/// kin, and makes known the passes that those may name.
void registerPassFlags();

/// Applies those flags to all the pass managers of one command. Their times add
/// up to one report, which is printed at its end.
class PassFlags {
public:
  PassFlags();

  /// Fails, with an error, if the flags do not suit each other.
  mlir::LogicalResult check(mlir::MLIRContext *context) const;
  void apply(mlir::PassManager &pm);

private:
  mlir::DefaultTimingManager timer;
  mlir::TimingScope total;
  unsigned pipelines = 0;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_RELAYOUT_PASSFLAGS_H
