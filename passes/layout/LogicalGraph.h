//===- LogicalGraph.h - The graph without its layout transforms -*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_LOGICALGRAPH_H
#define RELAYOUT_PASSES_LAYOUT_LOGICALGRAPH_H

#include "passes/layout/Junctions.h"

namespace relayout {

/// The ops and junctions whose layouts can be chosen, and the uses that join
/// them.
struct LogicalGraph {
  /// Reads the ops within `root`, looking through layout transforms.
  explicit LogicalGraph(mlir::Operation *root);

  /// An op, or else a junction, which has a single position.
  struct Node {
    nn::LayoutOpInterface op;
    Junction junction;
    /// The legal choices.
    std::vector<Layouts> options;
  };

  /// Where a use starts or ends: at a position of a node, or at something whose
  /// layout is fixed.
  struct End {
    std::optional<size_t> node;
    unsigned position = 0;
    Layout fixed;
  };

  struct Edge {
    mlir::Value source;
    mlir::OpOperand *use;
    End from, to;
    Shape shape;
    /// A transform of a constant is done at compile time.
    bool isConstant;
  };

  /// The layout at `end` if its node takes the given option.
  const Layout &getLayout(const End &end, size_t option) const {
    return end.node ? nodes[*end.node].options[option][end.position]
                    : end.fixed;
  }
  size_t countOptions(const End &end) const {
    return end.node ? nodes[*end.node].options.size() : 1;
  }

  /// Junctions come first. The rest is in program order; edges by their users.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  llvm::SmallVector<nn::LayoutTransformOp> transforms;
};

/// Says why a transform that the layout pass left is needed.
std::string explainTransform(nn::LayoutTransformOp op);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_LOGICALGRAPH_H
