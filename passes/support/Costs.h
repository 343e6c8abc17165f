//===- Costs.h - Pricing an op before layouts are chosen --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_COSTS_H
#define RELAYOUT_PASSES_SUPPORT_COSTS_H

#include "relayout/dialects/nn/NN.h"

namespace relayout {

/// The places in which `target` may run an op.
llvm::ArrayRef<Place> getPlaces(const Target &target);

/// The layout that `target` requires at `position`, for the rank there. A
/// scalar has none.
std::optional<Layout> getRequiredLayout(const Target &target,
                                        const Workload &workload,
                                        unsigned position);

/// The cost of `workload` in the best of the target's places and layouts, with
/// its data and result in the same one unless the target requires otherwise.
/// Rewrites compare these, without solving a whole plan. It is infinite if the
/// target cannot run the op.
double getLeastCost(const Target &target, const Workload &workload);

/// A product that uses each weight for at most this many results waits for
/// memory, and one with more for its arithmetic.
inline constexpr int64_t kFewRows = 32;

/// For how many results a product in plain layouts typically uses each weight.
int64_t countTypicalRows(mlir::Operation *product);

/// The target that a pass's option names. Null after an error at `root`.
std::shared_ptr<const Target> findTarget(mlir::Operation *root,
                                         llvm::StringRef name);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_COSTS_H
