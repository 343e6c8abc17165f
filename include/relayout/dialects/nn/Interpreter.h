//===- Interpreter.h - The reference meaning of nn --------------*- C++ -*-===//
//
// Slow and obvious. Each op unpacks its operands to logical order, computes in
// double precision or in 64-bit integers, rounds or wraps to its element type
// and packs its result.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_NN_INTERPRETER_H
#define RELAYOUT_DIALECTS_NN_INTERPRETER_H

#include "relayout/lib/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::nn {

/// Sees the result of each nn op.
using Observer = llvm::function_ref<void(mlir::Operation *, const Tensor &)>;

/// Runs a function of one block that holds constants and nn ops. Tensors have
/// their physical shapes. Errors are diagnostics.
mlir::FailureOr<std::vector<Tensor>> interpret(mlir::func::FuncOp function,
                                               llvm::ArrayRef<Tensor> inputs,
                                               Observer observe = nullptr);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_INTERPRETER_H
