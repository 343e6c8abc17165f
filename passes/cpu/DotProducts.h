//===- DotProducts.h - The instructions of kernel.dot -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_DOTPRODUCTS_H
#define RELAYOUT_PASSES_CPU_DOTPRODUCTS_H

#include "dialects/kernel/Kernel.h"

namespace relayout {

/// Computes `op` on `operands`, which are all scalars, or all vectors whose
/// size is a power of two.
mlir::Value emitDot(mlir::ImplicitLocOpBuilder &b, kernel::DotOp op,
                    mlir::ValueRange operands);

/// Whether the code that was emitted within `root` needs VNNI.
bool usesVnni(mlir::Operation *root);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_DOTPRODUCTS_H
