//===- Interpreter.h - The reference meaning of nn --------------*- C++ -*-===//
//
// Slow and obvious. Each op unpacks its operands to logical order, computes in
// double precision or in 64-bit integers, rounds or wraps to its element type
// and packs its result.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_INTERPRETER_INTERPRETER_H
#define RELAYOUT_DIALECTS_INTERPRETER_INTERPRETER_H

#include "lib/tensor/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::nn {

/// Runs one nn op on physical tensors. Emits an error if an operand has a lane
/// of padding that is not zero, or a shape that the op cannot take.
mlir::FailureOr<Tensor> interpret(mlir::Operation *op,
                                  llvm::ArrayRef<const Tensor *> operands);

/// One element of the result of an elementwise op on floats, not yet rounded.
double interpretElement(mlir::Operation *op, llvm::ArrayRef<double> operands);

/// Sees the result of each nn op.
using Observer = llvm::function_ref<void(mlir::Operation *, const Tensor &)>;

/// Runs a function of one block that holds constants and nn ops.
mlir::FailureOr<std::vector<Tensor>> interpret(mlir::func::FuncOp function,
                                               llvm::ArrayRef<Tensor> inputs,
                                               Observer observe = nullptr);

/// The elements of `physical` in logical order. Fails if its padding is not 0.
absl::StatusOr<Tensor> unpack(const Tensor &physical, const Layout &layout);

/// An op of `function` that is neither nn nor a constant tensor, or null.
mlir::Operation *findForeignOp(mlir::func::FuncOp function);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_INTERPRETER_INTERPRETER_H
