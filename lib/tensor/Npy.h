//===- Npy.h - NumPy's .npy format ------------------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TENSOR_NPY_H
#define RELAYOUT_LIB_TENSOR_NPY_H

#include "relayout/lib/Tensor.h"

namespace relayout {

/// Reads format versions 1 to 3, in either byte order and either axis order.
/// Integers of a type that `ElementType` lacks become int64.
absl::StatusOr<Tensor> parseNpy(std::string_view contents);

/// Writes format version 1. NumPy has no bfloat16, which widens to float32.
std::string serializeNpy(const Tensor &tensor);

} // namespace relayout

#endif // RELAYOUT_LIB_TENSOR_NPY_H
