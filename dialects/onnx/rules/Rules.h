//===- Rules.h - How each ONNX op becomes nn ops ----------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_RULES_RULES_H
#define RELAYOUT_DIALECTS_ONNX_RULES_RULES_H

#include "dialects/onnx/Node.h"

#include "mlir/IR/TypeUtilities.h"

namespace relayout::nn::importer {

/// The newest opset that the rules have been checked against.
inline constexpr int64_t kLatestOpset = 29;

/// The inputs that a rule is given. Others are refused before it runs.
enum class Accepts : uint8_t {
  /// Tensors, of which the first has elements.
  Tensors,
  EmptyTensors,
  /// Sequences too.
  Anything
};

/// Imports an op from `sinceOpset` on, until a rule with a later one applies.
struct Rule {
  llvm::StringLiteral op;
  int64_t sinceOpset;
  /// `import` may rely on this many leading inputs being present.
  unsigned requiredInputs;
  /// Need not check whether the builder has failed.
  mlir::LogicalResult (*import)(Node &, GraphBuilder &);
  Accepts accepts = Accepts::Tensors;
};

/// Null if the op is not supported in that opset.
const Rule *findRule(const onnx::NodeProto &node, int64_t opset);

llvm::ArrayRef<Rule> getActivationRules();
llvm::ArrayRef<Rule> getArithmeticRules();
llvm::ArrayRef<Rule> getConstantRules();
llvm::ArrayRef<Rule> getControlFlowRules();
llvm::ArrayRef<Rule> getIndexingRules();
llvm::ArrayRef<Rule> getMovementRules();
llvm::ArrayRef<Rule> getNormalizationRules();
llvm::ArrayRef<Rule> getReductionRules();
llvm::ArrayRef<Rule> getReshapeRules();
llvm::ArrayRef<Rule> getResizeRules();
llvm::ArrayRef<Rule> getWindowRules();

//===----------------------------------------------------------------------===//
// What rules share
//===----------------------------------------------------------------------===//

template <typename Op>
mlir::LogicalResult importUnary(Node &node, GraphBuilder &graph) {
  return node.yield(graph.create<Op>(node.getInput(0)));
}

inline int64_t getRank(mlir::Value value) {
  return std::ssize(getShape(value));
}

/// No nn op takes or gives an empty tensor, so such a value is a constant.
inline bool isEmpty(mlir::Value value) {
  return llvm::is_contained(getShape(value), 0);
}
inline bool holdsIntegers(mlir::Value value) {
  return mlir::getElementTypeOrSelf(value).isInteger();
}

mlir::Value makeEmpty(GraphBuilder &graph, mlir::Value like, Shape shape);

/// As `GraphBuilder::reshape`, for a tensor that may be empty.
mlir::Value reshapeOrEmpty(GraphBuilder &graph, mlir::Value input,
                           const Shape &shape);
mlir::Value makeScalar(GraphBuilder &graph, ElementType type, int64_t value);

/// The axes from `first` up to `rank`.
Shape getAxesFrom(int64_t first, int64_t rank);
/// The extent of axes that are read as one.
int64_t mergeExtents(llvm::ArrayRef<int64_t> extents);
/// Reads the axes from `first` up to `last` as one.
Shape mergeAxes(Shape shape, int64_t first, int64_t last);

/// Whether `x` is below 0.
mlir::Value isNegative(GraphBuilder &graph, mlir::Value x);
/// Returns `input` itself if it has that element type.
mlir::Value castTo(GraphBuilder &graph, mlir::Value input, mlir::Type type);
/// `input * factor`, or `input` itself for a factor of 1.
mlir::Value scaleBy(GraphBuilder &graph, mlir::Value input, double factor);

/// Fails unless `operand` broadcasts to `target` without enlarging it.
mlir::LogicalResult checkBroadcastsTo(Node &node, llvm::StringRef role,
                                      mlir::Value operand, mlir::Value target);
/// Fails unless `list` has one element for each of `count` channels or groups.
mlir::LogicalResult checkLength(Node &node, llvm::StringRef role,
                                mlir::Value list, int64_t count);

/// Broadcasts `input` against a tensor with `extents`.
mlir::FailureOr<mlir::Value> expand(Node &node, GraphBuilder &graph,
                                    mlir::Value input,
                                    llvm::ArrayRef<Extent> extents);

/// Takes elements `source(0)` to `source(count - 1)` of a static axis: with a
/// slice if they are evenly spaced, and otherwise with a gather.
mlir::FailureOr<mlir::Value> take(Node &node, GraphBuilder &graph,
                                  mlir::Value input, int64_t axis,
                                  int64_t count,
                                  llvm::function_ref<int64_t(int64_t)> source);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_RULES_RULES_H
