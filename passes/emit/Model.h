//===- Model.h - A module's entry function and its tensors ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_MODEL_H
#define RELAYOUT_PASSES_EMIT_MODEL_H

#include "relayout/passes/Backend.h"

namespace relayout {

/// Finds `@main`, or else the only public function, and describes it.
mlir::FailureOr<Model> makeModel(mlir::OwningOpRef<mlir::ModuleOp> module);

/// A copy that shares the blobs of `model`.
Model cloneModel(const Model &model);

/// Gives their static sizes to the inputs that `shapes` names, infers the types
/// that follow, and raises the ops that waited for them. On failure the model
/// is no longer valid.
mlir::LogicalResult setInputShapes(Model &model,
                                   const std::map<std::string, Shape> &shapes);

/// Has plans made for these shapes of the inputs that they name.
mlir::LogicalResult
setTypicalShapes(Model &model, const std::map<std::string, Shape> &shapes);

/// Writes names as `'x', 'y'`.
std::string listNames(llvm::ArrayRef<TensorInfo> tensors);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_MODEL_H
