//===- ProgramOrder.h - Producers before their users ------------*- C++ -*-===//
//
// The passes take a graph from its inputs to its results, and follow operands
// back until they end. MLIR promises neither. A block may be written before the
// one that dominates it, and in a graph region or an unreachable block a use
// may come before its definition, or be part of a cycle.
//
// So a pass opens a scope, which sorts the blocks and hides each such use
// behind two casts. To the pass, these are ops of another dialect like any:
//
//                             %x = unrealized_conversion_cast %late
//   %b = nn.relu %a     =>    %b = nn.relu %x
//   %a = nn.conv ...          %a = nn.conv ...
//                             %late = unrealized_conversion_cast %a
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SUPPORT_PROGRAMORDER_H
#define RELAYOUT_PASSES_SUPPORT_PROGRAMORDER_H

#include "mlir/IR/Operation.h"

namespace relayout {

/// While it lives, a walk of `root` meets each op after those that it uses,
/// apart from the scope's own casts. It then puts the blocks back, and removes
/// the casts. Scopes do not nest.
class ProgramOrderScope {
public:
  explicit ProgramOrderScope(mlir::Operation *root);
  ~ProgramOrderScope();
  ProgramOrderScope(const ProgramOrderScope &) = delete;
  ProgramOrderScope &operator=(const ProgramOrderScope &) = delete;

private:
  void sortBlocks(mlir::Region &region);
  void restoreBlocks(mlir::Region &region) const;
  void hideEarlyUses();

  mlir::Operation *root;
  /// The place that each block had, in the regions that were sorted.
  llvm::DenseMap<mlir::Block *, size_t> places;
  bool hasCasts = false;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_PROGRAMORDER_H
