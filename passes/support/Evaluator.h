//===- Evaluator.h - Evaluating chains of ops on constants ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_EVALUATOR_H
#define RELAYOUT_PASSES_SUPPORT_EVALUATOR_H

#include "dialects/nn/GraphBuilder.h"
#include "relayout/passes/Passes.h"

namespace relayout {

/// Whether `value` is a constant that can be read, or comes from a short chain
/// of nn ops on such.
bool isConstant(mlir::Value value);

/// The ops that `value` is computed by, producers first, constants included.
llvm::SmallVector<mlir::Operation *> getChain(mlir::Value value);

/// Computes a value that depends only on constants. Weights take a fast path
/// here; ops that are rare on constants go to the interpreter. The result may
/// borrow the bytes of a constant.
mlir::FailureOr<Tensor> evaluate(mlir::Value value);

/// `value` as one constant op, if it depends only on constants.
mlir::Value foldIfConstant(nn::GraphBuilder &graph, mlir::Value value);

/// The largest absolute value of an element, and 0 for what cannot be
/// evaluated.
double getLargestMagnitude(const Tensor &tensor);
double getLargestMagnitude(mlir::Value constant);
/// The root mean square of the norms of a convolution's constant filters.
mlir::FailureOr<double> getFilterNorm(nn::ConvOp conv);

/// Does the work of `--nn-fold-constants` on the ops within `root`.
mlir::LogicalResult foldConstants(mlir::Operation *root,
                                  const FoldConstantsPassOptions &options = {});

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_EVALUATOR_H
