//===- Constants.h - Between attributes and host tensors --------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_CONSTANTS_H
#define RELAYOUT_DIALECTS_NN_CONSTANTS_H

#include "relayout/lib/Tensor.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

namespace relayout::nn {

mlir::Type toMlirType(mlir::MLIRContext *context, ElementType type);
/// The element type of a scalar or shaped type, if the dialect has it.
std::optional<ElementType> getElementType(mlir::Type type);
/// Whether a model's own tensors may have that element type. `i16` is only for
/// what rewrites make of bytes.
bool isModelType(mlir::Type type);

/// The attribute of the constant op that defines `value`, or null.
mlir::ElementsAttr getConstantAttr(mlir::Value value);

/// Fails if the elements are of a kind that only another dialect knows, or if
/// their blob is missing or wrong in size.
absl::Status checkReadable(mlir::ElementsAttr attr);
/// Whether `value` is a constant whose elements can be read.
bool isReadableConstant(mlir::Value value);

/// Fails as `checkReadable` does.
absl::StatusOr<Tensor> toTensor(mlir::ElementsAttr attr);
/// The same without a copy, for a tensor that does not outlive the blob.
absl::StatusOr<Tensor> borrowTensor(mlir::ElementsAttr attr);

/// A small tensor is written inline. A large one becomes a blob.
mlir::ElementsAttr toAttr(mlir::MLIRContext *context, Tensor tensor);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_CONSTANTS_H
