//===- Problem.h - The layouts of a graph as a PBQP -------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_PROBLEM_H
#define RELAYOUT_PASSES_LAYOUT_PROBLEM_H

#include "passes/layout/Candidates.h"

namespace relayout {

/// The option of each node of `graph` that gives the least total cost. Fails
/// with an error at a use if some value has no way to its user in any plan.
mlir::FailureOr<std::vector<size_t>>
chooseLayouts(const LogicalGraph &graph, const Target &target,
              const LayoutRequest &request);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_PROBLEM_H
