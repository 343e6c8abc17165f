//===- Evaluator.h - Evaluating chains of ops on constants ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_EVALUATOR_H
#define RELAYOUT_PASSES_SUPPORT_EVALUATOR_H

#include "relayout/lib/Tensor.h"
#include "relayout/passes/Passes.h"

namespace relayout {

/// Whether `value` is a constant that can be read, or comes from a short chain
/// of nn ops on such.
bool isConstant(mlir::Value value);

/// The ops that `value` is computed by, producers first, constants included.
llvm::SmallVector<mlir::Operation *> getChain(mlir::Value value);

/// Computes a value that depends only on constants. Weights take a fast path
/// here; ops that are rare on constants go to the interpreter.
mlir::FailureOr<Tensor> evaluate(mlir::Value value);

/// Does the work of `--nn-fold-constants` on the ops within `root`.
mlir::LogicalResult foldConstants(mlir::Operation *root,
                                  const FoldConstantsPassOptions &options = {});

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_EVALUATOR_H
