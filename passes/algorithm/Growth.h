//===- Growth.h - How much larger the weights may become --------*- C++ -*-===//
//
// Fewer multiplications take more weights. Strassen's algorithm and Winograd's
// suit different ops, so each has the growth of its own ops' weights to spend.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_ALGORITHM_GROWTH_H
#define RELAYOUT_PASSES_ALGORITHM_GROWTH_H

#include "mlir/IR/Operation.h"

namespace relayout {

/// Strassen's algorithm keeps seven quarters of a matrix.
inline constexpr double kStrassenGrowth = 1.75;

/// Whether `op` is a matrix product, or a convolution that is too sparse along
/// every axis for Winograd's algorithm.
bool isPlainProduct(mlir::Operation *op);

/// The bytes that Winograd's algorithm may add to the constants in `root`, for
/// all of them to grow by at most `factor`. A factor of 0 is the default: 2, or
/// whatever keeps a small model within 256 MiB.
int64_t getWinogradBudget(mlir::Operation *root, double factor);

/// Fails, with an error, unless `factor` is 0 or at least 1.
llvm::LogicalResult checkGrowth(mlir::Operation *root, double factor);

} // namespace relayout

#endif // RELAYOUT_PASSES_ALGORITHM_GROWTH_H
