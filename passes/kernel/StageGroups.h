//===- StageGroups.h - Running stages tile by tile --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_STAGEGROUPS_H
#define RELAYOUT_PASSES_KERNEL_STAGEGROUPS_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/nest/Grouping.h"

#include "mlir/IR/BuiltinOps.h"

namespace relayout::kernel {

struct GroupPolicy {
  /// Whether a stage may be in a group, given whether a size or a place of it
  /// is open. It may add to what is known of it.
  llvm::function_ref<bool(StageAnalysis &, bool isOpen)> admit;
  /// Is given each run of neighbouring stages.
  llvm::function_ref<Grouping(const Dataflow &)> choose;
  /// The memory space of scratch. Tiles that have their own store each result
  /// once.
  mlir::Attribute scratchSpace = {};
};

/// Puts the chosen groups in `kernel.tiles`, with remarks in the name of
/// `pass`.
mlir::LogicalResult groupStages(mlir::ModuleOp module, llvm::StringRef pass,
                                const GroupPolicy &policy);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_STAGEGROUPS_H
