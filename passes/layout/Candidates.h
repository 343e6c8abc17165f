//===- Candidates.h - The layouts to consider for each op -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_CANDIDATES_H
#define RELAYOUT_PASSES_LAYOUT_CANDIDATES_H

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

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_CANDIDATES_H
