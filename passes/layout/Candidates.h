//===- Candidates.h - The legal layouts of each op --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_CANDIDATES_H
#define RELAYOUT_PASSES_LAYOUT_CANDIDATES_H

#include "passes/layout/LogicalGraph.h"
#include "passes/support/Decisions.h"

namespace relayout {

/// The attribute that pins the layout of one op.
inline constexpr llvm::StringLiteral kPinAttr = "nn.pin";

/// Layouts that the user asks for instead of the target's.
struct LayoutRequest {
  std::optional<Layout> data, kernel;
};

/// Gives each node at least one option. They depend only on the logical graph.
void findCandidates(LogicalGraph &graph, const Target &target,
                    const LayoutRequest &request, const Decisions &decisions);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_CANDIDATES_H
