//===- Costs.h - Pricing an op before layouts are chosen --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_COSTS_H
#define RELAYOUT_PASSES_SUPPORT_COSTS_H

#include "relayout/dialects/nn/NN.h"

namespace relayout {

/// The cost of `workload` in the best of the target's layouts, with its data
/// and result in the same one. Rewrites compare these, without solving a whole
/// plan.
double getLeastCost(const Target &target, const Workload &workload);

/// The target that a pass's option names. Null after an error at `root`.
std::shared_ptr<const Target> findTarget(mlir::Operation *root,
                                         llvm::StringRef name);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_COSTS_H
