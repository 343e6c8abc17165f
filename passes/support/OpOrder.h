//===- OpOrder.h - The order of ops in a changing block ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_OPORDER_H
#define RELAYOUT_PASSES_SUPPORT_OPORDER_H

#include "mlir/IR/PatternMatch.h"

namespace relayout {

/// Tells which of two ops comes first, while it listens to a rewriter.
///
/// `Operation::isBeforeInBlock` numbers the whole block again once ops have
/// moved, so asking it after each rewrite takes quadratic time. Here a new or
/// moved op shares the number of the op after it, and only ties are searched.
class OpOrder : public mlir::RewriterBase::Listener {
public:
  explicit OpOrder(mlir::Operation *root);

  /// Both ops must be in one block.
  bool isBefore(mlir::Operation *a, mlir::Operation *b) const;
  /// Whether `op` could use `value`.
  bool dominates(mlir::Value value, mlir::Operation *op) const;

  void notifyOperationInserted(mlir::Operation *op,
                               mlir::OpBuilder::InsertPoint previous) override;
  void notifyOperationErased(mlir::Operation *op) override;

private:
  /// These never fall along a block. Some ops may have none.
  llvm::DenseMap<mlir::Operation *, size_t> numbers;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_OPORDER_H
