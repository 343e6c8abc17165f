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

/// The attribute of the constant op that defines `value`, or null.
mlir::ElementsAttr getConstantAttr(mlir::Value value);

/// Fails if the attribute is not dense, or its blob is missing or wrong in
/// size.
absl::StatusOr<Tensor> toTensor(mlir::ElementsAttr attr);

/// A small tensor is written inline. A large one becomes a blob.
mlir::ElementsAttr toAttr(mlir::MLIRContext *context, Tensor tensor);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_CONSTANTS_H
