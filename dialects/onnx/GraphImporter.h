//===- GraphImporter.h - Building a function from nodes ---------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_GRAPHIMPORTER_H
#define RELAYOUT_DIALECTS_ONNX_GRAPHIMPORTER_H

#include "dialects/onnx/Inputs.h"
#include "dialects/onnx/Node.h"
#include "dialects/onnx/Precision.h"
#include "dialects/onnx/Subgraph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace relayout::nn::importer {

class GraphImporter : public ModelState {
public:
  /// The data of each weight is released from `graph` as it enters the IR.
  GraphImporter(onnx::GraphProto &graph, llvm::StringRef path, int64_t opset,
                mlir::MLIRContext *context);

  /// Adds `@main` to `module`. Requires a subgraph that passed `checkSupport`.
  mlir::LogicalResult import(const Subgraph &subgraph,
                             llvm::ArrayRef<Input> inputs,
                             mlir::ModuleOp module);

  /// These take the same steps for a caller that chooses nodes as it goes.
  mlir::func::FuncOp start(llvm::ArrayRef<llvm::StringRef> names,
                           llvm::ArrayRef<Input> inputs, mlir::ModuleOp module);
  /// After a failure, nodes that do not read this one may still follow.
  mlir::LogicalResult tryNode(const onnx::NodeProto &proto);
  /// Null if nothing has defined it yet.
  mlir::Value find(llvm::StringRef name) const {
    return scopes.front().values.lookup(name);
  }
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  importBody(const onnx::GraphProto &body,
             llvm::ArrayRef<mlir::Value> arguments,
             mlir::Location loc) override;

  /// Leaves the data of the weights in the graph, for another importer.
  bool keepsWeights = false;
  /// Whether DequantizeLinear may read weights of 4 bits.
  bool dequantizesFourBits = true;

private:
  /// The names that the graph, or one nested in it, has defined so far.
  struct Scope {
    llvm::DenseMap<llvm::StringRef, mlir::Value> values;
    /// The node of each output that its rule does not compute.
    llvm::DenseMap<llvm::StringRef, const onnx::NodeProto *> missing;
    /// ONNX's code for the element type of each value that states one.
    llvm::DenseMap<llvm::StringRef, int> declaredTypes;

    void declare(const onnx::GraphProto &graph);
  };

  mlir::LogicalResult checkDeclaredType(llvm::StringRef name, mlir::Value value,
                                        mlir::Location loc) const;
  mlir::FailureOr<mlir::Value> importWeight(llvm::StringRef name,
                                            absl::StatusOr<Tensor> tensor,
                                            mlir::Location user);
  /// Weights of 4 bits become bytes, which is right only where they are
  /// dequantized.
  mlir::FailureOr<mlir::Value> lookUp(llvm::StringRef name, mlir::Location user,
                                      bool takesFourBits = false);
  mlir::LogicalResult importNode(const onnx::NodeProto &proto);
  mlir::LogicalResult recordNewOps();
  mlir::LogicalResult addReturn(llvm::ArrayRef<llvm::StringRef> outputs,
                                mlir::func::FuncOp function);

  llvm::DenseMap<llvm::StringRef, onnx::TensorProto *> weights;
  /// The bytes of those that have 4 bits, which no scope names.
  llvm::DenseMap<llvm::StringRef, mlir::Value> fourBitWeights;
  std::vector<Scope> scopes;
  Precision precision;
  int64_t inlinedNodes = 0;
  mlir::Operation *lastRecorded = nullptr;
  /// The conditions on sizes that are known to be possible.
  size_t checked = 0;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_GRAPHIMPORTER_H
