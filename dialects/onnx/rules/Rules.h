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
  Tensors,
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
  mlir::LogicalResult (*import)(Node &, SizedBuilder &);
  Accepts accepts = Accepts::Tensors;
};

/// Null if the op is not supported in that opset.
const Rule *findRule(const onnx::NodeProto &node, int64_t opset);

llvm::ArrayRef<Rule> getActivationRules();
llvm::ArrayRef<Rule> getArithmeticRules();
llvm::ArrayRef<Rule> getAttentionRules();
llvm::ArrayRef<Rule> getConstantRules();
llvm::ArrayRef<Rule> getControlFlowRules();
llvm::ArrayRef<Rule> getEinsumRules();
llvm::ArrayRef<Rule> getElementsRules();
llvm::ArrayRef<Rule> getIndexingRules();
llvm::ArrayRef<Rule> getMovementRules();
llvm::ArrayRef<Rule> getNormalizationRules();
llvm::ArrayRef<Rule> getPadRules();
llvm::ArrayRef<Rule> getQuantizationRules();
llvm::ArrayRef<Rule> getRecurrenceRules();
llvm::ArrayRef<Rule> getReductionRules();
llvm::ArrayRef<Rule> getReshapeRules();
llvm::ArrayRef<Rule> getResizeRules();
llvm::ArrayRef<Rule> getSamplingRules();
llvm::ArrayRef<Rule> getScatterRules();
llvm::ArrayRef<Rule> getSelectionRules();
llvm::ArrayRef<Rule> getWindowRules();

//===----------------------------------------------------------------------===//
// What rules share
//===----------------------------------------------------------------------===//

template <typename Op>
mlir::LogicalResult importUnary(Node &node, SizedBuilder &graph) {
  return node.yield(graph.create<Op>(node.getInput(0)));
}

inline int64_t getRank(mlir::Value value) {
  return std::ssize(getShape(value));
}

/// A number that becomes the least element of the type of `value`.
inline double getLowest(mlir::Value value) {
  return getIdentity(ReduceKind::Max, mlir::getElementTypeOrSelf(value));
}
inline bool holdsIntegers(mlir::Value value) {
  return mlir::getElementTypeOrSelf(value).isInteger();
}

mlir::Value makeScalar(SizedBuilder &graph, ElementType type, int64_t value);

/// A list of `i64`.
mlir::Value materialize(SizedBuilder &graph, llvm::ArrayRef<Size> sizes);

/// The axes from `first` up to `rank`.
Shape getAxesFrom(int64_t first, int64_t rank);
/// Reads the axes from `first` up to `last` as one.
Sizes mergeAxes(Sizes sizes, int64_t first, int64_t last);

/// Reverses one axis.
mlir::Value reverse(SizedBuilder &graph, mlir::Value input, int64_t axis);

/// `condition ? x : number`
mlir::Value selectOr(SizedBuilder &graph, mlir::Value condition, mlir::Value x,
                     double number);
/// Rounds halves to even.
mlir::Value roundToEven(SizedBuilder &graph, mlir::Value x);
/// Turns the order of the elements' values around, exactly.
mlir::Value flipOrder(SizedBuilder &graph, mlir::Value x);
/// A list that counts from 0, along `axis` of `rank`.
mlir::Value countAlong(SizedBuilder &graph, const Size &extent, int64_t axis,
                       int64_t rank);
/// Marks a gather or a scatter whose indices come from the model, so that a bad
/// one fails.
mlir::Value checked(mlir::Value result);
/// Such indices into an axis of `extent`, as `i64` that count from its start.
mlir::Value resolveIndices(SizedBuilder &graph, mlir::Value indices,
                           const Size &extent);
/// Moves axis `from` to position `to`.
mlir::Value moveAxis(SizedBuilder &graph, mlir::Value x, int64_t from,
                     int64_t to);
/// Fails unless `value` has `rank` axes.
mlir::LogicalResult checkRank(Node &node, llvm::StringRef role,
                              mlir::Value value, int64_t rank);
/// Whether `x` is below 0.
mlir::Value isNegative(SizedBuilder &graph, mlir::Value x);
/// `input * factor`, or `input` itself for a factor of 1.
mlir::Value scaleBy(SizedBuilder &graph, mlir::Value input, double factor);

/// Fails unless `operand` broadcasts to `target` without enlarging it.
mlir::LogicalResult checkBroadcastsTo(Node &node, llvm::StringRef role,
                                      mlir::Value operand, mlir::Value target);
/// Fails unless `list` has one element for each of `count` channels or groups.
mlir::LogicalResult checkLength(Node &node, llvm::StringRef role,
                                mlir::Value list, int64_t count);

/// Joins lists of sizes.
template <typename... Lists>
Sizes join(const Lists &...lists) {
  Sizes all;
  (all.insert(all.end(), lists.begin(), lists.end()), ...);
  return all;
}

/// Reads the window of a convolution of input 0. Where its pads depend on an
/// open size, `input` gets them instead, as zeros.
mlir::FailureOr<Window> readConvWindow(Node &node, SizedBuilder &graph,
                                       mlir::Value &input, mlir::Value kernel);
/// Multiplies as NumPy does, which also takes vectors. `multiply` gets
/// matrices.
mlir::Value multiplyLikeNumPy(
    SizedBuilder &graph, mlir::Value lhs, mlir::Value rhs,
    llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> multiply);

/// Broadcasts `input` against a tensor with `extents`.
mlir::Value expand(SizedBuilder &graph, mlir::Value input,
                   const Sizes &extents);

/// Takes elements `source(0)` to `source(count - 1)` of a static axis: with a
/// slice if they are evenly spaced, and otherwise with a gather.
mlir::Value take(SizedBuilder &graph, mlir::Value input, int64_t axis,
                 int64_t count, llvm::function_ref<int64_t(int64_t)> source);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_RULES_RULES_H
