//===- SizeProver.h - Proving dynamic sizes equal ---------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_SIZEPROVER_H
#define RELAYOUT_PASSES_RAISE_SIZEPROVER_H

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/OpDefinition.h"

namespace relayout {

/// Writes sizes as affine expressions, whose symbols are the sizes that come
/// from elsewhere.
///
/// A front end computes the size of each result with `tensor.dim` and
/// arithmetic, whereas an nn op infers it. Raising has to show that the two
/// agree. MLIR's `ValueBoundsConstraintSet` stops at the casts to `i64` that
/// front ends compute in, and starts afresh for each question.
class SizeProver {
public:
  explicit SizeProver(mlir::MLIRContext *context) : context(context) {}

  mlir::AffineExpr get(mlir::OpFoldResult size);
  mlir::AffineExpr get(mlir::Value tensor, int64_t dim);
  /// False if it cannot be shown.
  bool areEqual(mlir::AffineExpr a, mlir::AffineExpr b) const;

  /// Keeps what is known of a tensor that is about to be replaced.
  void transfer(mlir::Value from, mlir::Value to);
  /// Must be called before `op` is erased, as another may take its address.
  void forget(mlir::Operation *op);

private:
  mlir::AffineExpr derive(mlir::Value size);
  mlir::AffineExpr derive(mlir::Value tensor, int64_t dim);
  mlir::AffineExpr remember(mlir::Value value, int64_t dim,
                            mlir::AffineExpr derived);

  mlir::MLIRContext *context;
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, mlir::AffineExpr> known;
  unsigned symbols = 0;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_SIZEPROVER_H
