//===- ApproximateMath.h - Functions as polynomials -------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_APPROXIMATEMATH_H
#define RELAYOUT_PASSES_KERNEL_APPROXIMATEMATH_H

#include "mlir/IR/Operation.h"

namespace relayout {

/// Expands the transcendental functions under `root`, on scalars or vectors.
/// Those that are rare or hard stay for the C library, if there is one.
/// Floats of 16 bits are afterwards only moved, and converted from and to f32.
mlir::LogicalResult approximateMath(mlir::Operation *root, bool hasCLibrary);

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_APPROXIMATEMATH_H
