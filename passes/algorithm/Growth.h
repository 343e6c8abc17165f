//===- Growth.h - How much larger the weights may become --------*- C++ -*-===//
//
// Fewer multiplications take more weights. Strassen's algorithm is chosen last,
// so its share is set aside, and the rewrites of filters have the rest.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_ALGORITHM_GROWTH_H
#define RELAYOUT_PASSES_ALGORITHM_GROWTH_H

#include "mlir/IR/Operation.h"

namespace relayout {

/// Strassen's algorithm keeps seven quarters of a matrix.
inline constexpr double kStrassenGrowth = 1.75;

/// Whether `op` is a matrix product, or a convolution whose data would not grow
/// much if it were written as one: each axis has one tap, or a stride.
bool isPlainProduct(mlir::Operation *op);

/// The bytes that may still be added to the filters in `root`, for all weights
/// to grow by at most `factor`. A factor of 0 is the default: 2, or whatever
/// keeps a small model within 256 MiB.
int64_t getFilterBudget(mlir::Operation *root, double factor);

/// Fails, with an error, unless `factor` is 0 or at least 1.
llvm::LogicalResult checkGrowth(mlir::Operation *root, double factor);

} // namespace relayout

#endif // RELAYOUT_PASSES_ALGORITHM_GROWTH_H
