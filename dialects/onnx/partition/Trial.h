//===- Trial.h - Importing nodes to see whether they do ---------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_PARTITION_TRIAL_H
#define RELAYOUT_DIALECTS_ONNX_PARTITION_TRIAL_H

#include "dialects/onnx/GraphImporter.h"
#include "dialects/onnx/partition/Facts.h"

namespace relayout::nn::importer {

/// A function that grows node by node, and outlives those that are refused.
class Trial {
public:
  /// It has the weights of `graph`, and what `given` defines. `given` must
  /// outlive it.
  Trial(onnx::GraphProto &graph, const onnx::GraphProto &given,
        llvm::StringRef path, int64_t opset, mlir::MLIRContext *context);

  /// Why no part can take `name` from outside, if that is so.
  static std::optional<std::string>
  findObstacle(llvm::StringRef name, Facts &facts, mlir::MLIRContext *context);

  /// Returns the importer's error, if it has one.
  std::optional<std::string> add(const onnx::NodeProto &node);
  /// Null unless the function has it.
  mlir::Value find(llvm::StringRef name) const { return importer.find(name); }
  ModelState &getModel() { return importer; }
  /// The multiplications in each node's convolutions and matrix products.
  llvm::DenseMap<const onnx::NodeProto *, double> countProducts();

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
  GraphImporter importer;
  llvm::SmallVector<std::pair<const onnx::NodeProto *, mlir::Operation *>> ops;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_PARTITION_TRIAL_H
