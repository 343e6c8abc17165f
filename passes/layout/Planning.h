//===- Planning.h - The three steps of the layout pass ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_PLANNING_H
#define RELAYOUT_PASSES_LAYOUT_PLANNING_H

#include "dialects/nn/Attributes.h"
#include "passes/layout/LogicalGraph.h"
#include "passes/support/Decisions.h"

namespace relayout {

/// Layouts that the user asks for instead of the target's.
struct LayoutRequest {
  std::optional<Layout> data, kernel;
};

/// Gives each node at least one option, or fails with an error at each op that
/// can have none. The options depend only on the logical graph.
mlir::LogicalResult findCandidates(LogicalGraph &graph, const Target &target,
                                   const LayoutRequest &request,
                                   const Decisions &decisions);

/// The option of each node of `graph` that gives the least total cost. Fails
/// with an error at a use if some value has no way to its user in any plan.
mlir::FailureOr<std::vector<size_t>>
chooseLayouts(const LogicalGraph &graph, const Target &target,
              const LayoutRequest &request);

/// Gives each node of `graph` the layouts and the place of its option in
/// `plan`, and replaces the transforms between them.
void applyPlan(LogicalGraph &graph, llvm::ArrayRef<size_t> plan,
               const Target &target, const Decisions &decisions);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_PLANNING_H
