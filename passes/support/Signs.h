//===- Signs.h - Signed bytes as signless ones ------------------*- C++ -*-===//
//
// In nn a byte's type says whether it has a sign. In arith and in kernels, the
// ops say so, and types must not.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SUPPORT_SIGNS_H
#define RELAYOUT_PASSES_SUPPORT_SIGNS_H

#include "mlir/IR/Builders.h"

namespace relayout {

/// Turns `si8` into `i8` in every value and constant that `root` defines.
void dropSigns(mlir::Operation *root);

/// The same bits as `i8`, if `tensor` holds `si8`, and else `tensor` itself.
mlir::Value withoutSign(mlir::OpBuilder &builder, mlir::Value tensor);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_SIGNS_H
