//===- Constraints.h - Which layouts an op may take -------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_CONSTRAINTS_H
#define RELAYOUT_PASSES_LAYOUT_CONSTRAINTS_H

#include "passes/layout/LogicalGraph.h"

namespace relayout {

/// Stands between the layouts that are proposed for an op in one place, and the
/// options of its node. Layouts become an option only if the op can work in
/// them, its tensors can be brought into them, and the target can run it so.
class Constraints {
public:
  Constraints(LogicalGraph::Node &node, const Target &target, Place place);

  /// Adds an option, or says why not. `isForeign` is for a kernel layout that
  /// does not come from the target.
  absl::Status offer(const Layouts &layouts, bool isForeign = false);
  /// Offers the layouts that the op infers from `pattern` at `position`.
  absl::Status offerInferred(unsigned position, const Layout &pattern);
  /// Offers layouts that are not yet fitted to the shapes, one for each
  /// position.
  absl::Status offerPatterns(const Layouts &patterns, bool isForeign = false);

  const Workload &getWorkload() const { return workload; }
  /// Whether the op is a convolution or a product, of two operands.
  bool hasKernel() const;
  /// For each position, the layout that the target requires, if any.
  llvm::ArrayRef<std::optional<Layout>> getRequired() const { return required; }
  /// The options of the node that are in this place.
  auto getOptions() const {
    return llvm::make_filter_range(node.options, [this](const auto &option) {
      return option.place == workload.place;
    });
  }
  /// Why the target, or a tensor that keeps its layout, ruled out what the op
  /// could have worked in. Each reason is listed once.
  llvm::ArrayRef<std::string> getRefusals() const { return refusals; }

private:
  absl::StatusOr<Layout> fit(const Layout &pattern, unsigned position) const;
  absl::Status checkRequired(const Layouts &layouts) const;
  absl::StatusOr<LogicalGraph::Option> admit(const Layouts &layouts,
                                             bool isForeign) const;

  LogicalGraph::Node &node;
  const Target &target;
  Workload workload;
  /// The logical shapes, with their dynamic extents.
  std::vector<Shape> shapes;
  std::vector<std::optional<Layout>> required;
  std::vector<std::string> refusals;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_CONSTRAINTS_H
