//===- Node.h - One ONNX node, as a rule sees it ----------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_NODE_H
#define RELAYOUT_DIALECTS_ONNX_NODE_H

#include "dialects/onnx/Evaluator.h"

namespace onnx {
class AttributeProto;
class GraphProto;
class NodeProto;
} // namespace onnx

namespace relayout::nn::importer {

/// A sequence of tensors is a cast of them to no type, which is dead by the
/// end.
inline bool isSequence(mlir::Value value) {
  return mlir::isa<mlir::NoneType>(value.getType());
}

/// What the nodes of a model share.
class ModelState {
public:
  ModelState(llvm::StringRef path, int64_t opset, mlir::MLIRContext *context)
      : path(path), opset(opset), builder(context) {}
  virtual ~ModelState() = default;

  /// Inlines a nested graph of the node at `loc`, and gives its outputs.
  virtual mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  importBody(const onnx::GraphProto &body,
             llvm::ArrayRef<mlir::Value> arguments, mlir::Location loc) = 0;

  llvm::StringRef path;
  int64_t opset;
  mlir::OpBuilder builder;
  Evaluator evaluator;
  /// Those of the function that is being built.
  std::optional<SizeAnalysis> sizes;
};

/// Gives a rule a node's inputs and attributes, and takes its results.
///
/// Whatever the rule does not read makes `finish` fail, so that nothing is
/// ignored by accident. An attribute of the wrong type reads as absent, and so
/// is refused in the same way.
class Node {
public:
  /// An absent input is null.
  Node(const onnx::NodeProto &proto, mlir::Location loc,
       llvm::ArrayRef<mlir::Value> inputs, ModelState &model);

  int64_t getOpset() const { return model.opset; }
  mlir::Location getLoc() const { return loc; }
  mlir::InFlightDiagnostic emitError() const { return mlir::emitError(loc); }
  ModelState &getModel() const { return model; }
  Evaluator &getEvaluator() const { return model.evaluator; }

  /// Null if the input is absent.
  mlir::Value getInput(unsigned index);
  /// The inputs that are present.
  llvm::SmallVector<mlir::Value> getInputs();
  /// Whether the input is present and has elements.
  bool hasInput(unsigned index);

  /// These read an input that must be known at import, and call it `role` if it
  /// is not. An absent list is empty.
  mlir::FailureOr<const Tensor *> getConstant(unsigned index,
                                              llvm::StringRef role);
  mlir::FailureOr<double> getScalar(unsigned index, llvm::StringRef role);
  mlir::FailureOr<Shape> getIntegers(unsigned index, llvm::StringRef role);
  /// This one may also follow from open sizes.
  mlir::FailureOr<Sizes> getSizes(unsigned index, llvm::StringRef role);
  /// Reads a list that is attribute `name` until `inputOpset`, and input
  /// `index` from then on.
  mlir::FailureOr<Shape> getList(llvm::StringRef name, unsigned index,
                                 int64_t inputOpset);
  mlir::FailureOr<Sizes> getSizeList(llvm::StringRef name, unsigned index,
                                     int64_t inputOpset);
  /// For a value that the rule needs to know. See `Evaluator::assumeNotEmpty`.
  void assumeNotEmpty(mlir::Value value) {
    model.evaluator.assumeNotEmpty(value, *model.sizes);
  }
  /// Whether `value` is a constant whose elements all equal `element`.
  bool isFilledWith(mlir::Value value, double element);

  std::optional<int64_t> getInt(llvm::StringRef name);
  bool getFlag(llvm::StringRef name, bool byDefault = false);
  std::optional<double> getFloat(llvm::StringRef name);
  std::optional<Shape> getInts(llvm::StringRef name);
  std::optional<std::vector<float>> getFloats(llvm::StringRef name);
  std::optional<std::string> getString(llvm::StringRef name);
  std::optional<std::vector<std::string>> getStrings(llvm::StringRef name);
  std::optional<absl::StatusOr<Tensor>> getTensor(llvm::StringRef name);
  /// A string attribute that must be one of `choices`, by default the first.
  mlir::FailureOr<llvm::StringRef>
  getChoice(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> choices);
  /// Inlines the graph in an attribute, and gives its outputs.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  importBody(llvm::StringRef name, llvm::ArrayRef<mlir::Value> arguments);
  /// An attribute of any type, to hand on to another rule. Null if absent.
  const onnx::AttributeProto *takeAttribute(llvm::StringRef name);
  /// Accepts an attribute that has no bearing on the results.
  void skip(llvm::StringRef name);

  /// Checks axes of a tensor, of which negative ones count from the end.
  mlir::FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank) const;
  mlir::FailureOr<Shape> resolveAxes(Shape axes, int64_t rank) const;
  /// The same for the attribute `axis`.
  mlir::FailureOr<int64_t> getAxis(int64_t byDefault, int64_t rank) {
    return resolveAxis(getInt("axis").value_or(byDefault), rank);
  }

  /// The number of outputs, up to the last that has a name.
  int64_t getNumOutputs() const;
  /// Defines the leading outputs. The model may not use the others.
  mlir::LogicalResult yield(llvm::ArrayRef<mlir::Value> values);
  /// As `yield`, for a value whose error has been emitted if it is missing.
  mlir::LogicalResult yieldOrFail(mlir::FailureOr<mlir::Value> value);
  mlir::LogicalResult yieldSequence(llvm::ArrayRef<mlir::Value> elements);
  /// The outputs, if the rule read all that the node has.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>> finish();

private:
  const onnx::AttributeProto *find(llvm::StringRef name, int type);
  mlir::FailureOr<mlir::Value> getKnownInput(unsigned index,
                                             llvm::StringRef role);

  const onnx::NodeProto &proto;
  mlir::Location loc;
  llvm::ArrayRef<mlir::Value> inputs;
  ModelState &model;
  llvm::BitVector readInputs, readAttributes;
  llvm::SmallVector<mlir::Value> results;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_NODE_H
