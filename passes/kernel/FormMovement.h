//===- FormMovement.h - Ops that move elements, made few --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FORMMOVEMENT_H
#define RELAYOUT_PASSES_KERNEL_FORMMOVEMENT_H

#include "passes/kernel/FunctionSizes.h"

namespace relayout::kernel {

/// What replaces the result of `op`, in the ops that fusion follows. Null if it
/// is one of those already, or does more than move elements.
mlir::Value formMovement(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op,
                         const FunctionSizes &sizes, const Symbols &symbols);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FORMMOVEMENT_H
