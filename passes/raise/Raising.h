//===- Raising.h - The nn form of linalg and tensor ops ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_RAISING_H
#define RELAYOUT_PASSES_RAISE_RAISING_H

#include "passes/raise/LoopSpace.h"
#include "passes/support/Decisions.h"

namespace relayout {

// Each `raise` function builds the replacement of an op in a draft. If it
// declines the draft, what it returns means nothing.

/// Any structured op, by turning each scalar of its body into a tensor.
llvm::SmallVector<mlir::Value> raiseBody(LoopSpace &space);

/// Whether an op slides a window over an operand, as convolutions and pools do.
bool hasWindow(mlir::linalg::LinalgOp op);
mlir::Value raiseWindow(LoopSpace &space);

/// Whether an op sums products in a way that `nn.matmul` can.
bool isProduct(mlir::linalg::LinalgOp op);
mlir::Value raiseProduct(LoopSpace &space);

/// An op on tensors that is not structured: a reshape, a pad, a slice...
mlir::Value raiseMovement(Draft &draft, mlir::Operation *op);

/// How a body updates a result: `accumulator = combine(accumulator, term)`.
struct Accumulation {
  static std::optional<Accumulation> match(mlir::linalg::LinalgOp op,
                                           unsigned result = 0);

  /// Whether it takes the largest or the least of bytes that have a sign.
  bool ordersSignedBytes() const;
  /// Combines `reduced` with the initial value, in the shape of the result.
  mlir::Value finish(LoopSpace &space, const LoopTensor &reduced) const;

  mlir::Operation *combine;
  nn::ReduceKind kind;
  mlir::Value term;
  unsigned result;
};

/// Moves transposes and reshapes past their users, until they cancel.
void populateSinkMovePatterns(mlir::RewritePatternSet &patterns);
/// Finds the nn ops that front ends spell out as several.
void populateIdiomPatterns(mlir::RewritePatternSet &patterns,
                           const Decisions &decisions);

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_RAISING_H
