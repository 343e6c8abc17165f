//===- Growth.h - How much larger the weights may become --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_ALGORITHM_GROWTH_H
#define RELAYOUT_PASSES_ALGORITHM_GROWTH_H

#include "mlir/IR/Operation.h"

namespace relayout {

/// The bytes that may still be added to the filters in `root`, for all weights
/// to grow by at most `factor`. A factor of 0 is the default: 2, or whatever
/// keeps a small model within 256 MiB.
int64_t getFilterBudget(mlir::Operation *root, double factor);

/// Fails, with an error, unless `factor` is 0 or at least 1.
llvm::LogicalResult checkGrowth(mlir::Operation *root, double factor);

} // namespace relayout

#endif // RELAYOUT_PASSES_ALGORITHM_GROWTH_H
