//===- ApplyPlan.h - Rewriting a graph for its chosen layouts ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_APPLYPLAN_H
#define RELAYOUT_PASSES_LAYOUT_APPLYPLAN_H

#include "passes/layout/LogicalGraph.h"
#include "passes/support/Decisions.h"

namespace relayout {

/// Gives each node of `graph` the layouts and the place of its option in
/// `plan`, and replaces the transforms between them.
void applyPlan(LogicalGraph &graph, llvm::ArrayRef<size_t> plan,
               const Target &target, const Decisions &decisions);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_APPLYPLAN_H
