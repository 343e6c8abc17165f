//===- ModelFile.h - Models in ONNX and MLIR files --------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_MODELFILE_H
#define RELAYOUT_TOOLS_DRIVER_MODELFILE_H

#include "lib/tensor/Tensor.h"
#include "relayout/dialects/onnx/Import.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

/// An input or output of a model.
struct TensorInfo {
  bool isBatched() const { return !shape.empty() && shape[0] == kDynamic; }

  /// Its `nn.name`, or else one like `input0` or `output1`.
  std::string name;
  ElementType type;
  Shape shape;
};

/// Writes names as `'x', 'y'`.
std::string listNames(llvm::ArrayRef<TensorInfo> tensors);

struct Model {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// `@main`, or else the module's only public function.
  mlir::func::FuncOp entry;
  std::vector<TensorInfo> inputs, outputs;
};

/// Loads and verifies ONNX, MLIR text or MLIR bytecode. Text must have a name
/// that ends in `.mlir`, and only ONNX can be cut. Errors are diagnostics.
mlir::FailureOr<Model> loadModel(llvm::StringRef path,
                                 mlir::MLIRContext *context,
                                 const nn::ImportOptions &options = {});

/// Gives static shapes to the inputs that `shapes` names, infers the types that
/// follow, and raises the ops that waited for them. On failure the model is no
/// longer valid.
mlir::LogicalResult setInputShapes(Model &model,
                                   const std::map<std::string, Shape> &shapes);

/// Reads `NAME=1x3x224x224`. The name may itself hold `=`.
absl::StatusOr<std::pair<std::string, Shape>>
parseInputShape(llvm::StringRef text);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_MODELFILE_H
