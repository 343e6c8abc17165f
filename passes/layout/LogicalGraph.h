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

  /// How a value is held.
  struct Form {
    Layout layout;
    Place place = Place::Host;
    bool operator==(const Form &) const = default;
  };

  /// One way to run an op, or to hold a junction, which is on the host.
  struct Option {
    Layouts layouts;
    Place place = Place::Host;
    /// What the target says of one run.
    double cost = 0;
    /// For a convolution whose kernel gains or loses a group axis: the plain
    /// layout in which it arrives, to be reshaped and then transformed.
    std::optional<Layout> kernelBeforeReshape = std::nullopt;
  };

  /// A layout that cannot change, and why, as in "has an encoding".
  struct Kept {
    Layout layout;
    std::string reason;
  };

  /// An op, or else a junction, which has a single position.
  struct Node {
    nn::LayoutOpInterface op;
    Junction junction;
    /// For each position of an op.
    std::vector<std::optional<Kept>> kept = {};
    /// Whether it has a tensor that no transform can give.
    bool hasRigidTensors = false;
    /// The legal choices.
    std::vector<Option> options = {};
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
    /// Why the value cannot be transformed, if so.
    std::optional<std::string> rigidity;
  };

  /// The form at `end` if its node takes the given option.
  Form getForm(const End &end, size_t option) const;
  /// The same, given an option for every node.
  Form getForm(const End &end, llvm::ArrayRef<size_t> solution) const {
    return getForm(end, end.node ? solution[*end.node] : 0);
  }
  size_t countOptions(const End &end) const {
    return end.node ? nodes[*end.node].options.size() : 1;
  }

  /// Junctions come first. The rest is in program order; edges by their users.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  llvm::SmallVector<nn::LayoutTransformOp> transforms;
};

/// `operand #1` or `result #0`.
std::string describePosition(mlir::Operation *op, unsigned position);

/// Says why a transform that the layout pass left is needed.
std::string explainTransform(nn::LayoutTransformOp op);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_LOGICALGRAPH_H
