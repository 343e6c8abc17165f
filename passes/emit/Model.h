//===- Model.h - A module's entry function and its tensors ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_MODEL_H
#define RELAYOUT_PASSES_EMIT_MODEL_H

#include "relayout/passes/Backend.h"

namespace relayout {

/// Finds `@main`, or else the only public function, and describes it.
mlir::FailureOr<Model> makeModel(mlir::OwningOpRef<mlir::ModuleOp> module);

/// A copy that shares the blobs of `model`.
Model cloneModel(const Model &model);

/// Gives static shapes to the inputs that `shapes` names, infers the types that
/// follow, and raises the ops that waited for them. On failure the model is no
/// longer valid.
mlir::LogicalResult setInputShapes(Model &model,
                                   const std::map<std::string, Shape> &shapes);

/// Specializes a model with an open batch to one sample, as compiled code takes
/// one at a time. `model.inputs` and `model.outputs` still show the batch.
mlir::LogicalResult fixBatch(Model &model);

inline bool isBatched(const Model &model) {
  return llvm::any_of(model.inputs, std::mem_fn(&TensorInfo::isBatched));
}

/// Writes names as `'x', 'y'`.
std::string listNames(llvm::ArrayRef<TensorInfo> tensors);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_MODEL_H
