//===- Interpreter.h - Interpreting single ops ------------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_INTERPRETER_INTERPRETER_H
#define RELAYOUT_DIALECTS_INTERPRETER_INTERPRETER_H

#include "relayout/dialects/nn/Interpreter.h"

namespace relayout::nn {

/// Runs one nn op or constant on physical tensors. Emits an error if an operand
/// has a lane of padding that is not zero, or a shape that the op cannot take.
mlir::FailureOr<Tensor> interpret(mlir::Operation *op,
                                  llvm::ArrayRef<const Tensor *> operands);

/// One element of the result of an elementwise op on floats, not yet rounded.
double interpretElement(mlir::Operation *op, llvm::ArrayRef<double> operands);

/// The elements of `physical` in logical order. Fails if its padding is not 0.
absl::StatusOr<Tensor> unpack(const Tensor &physical, const Layout &layout);

/// An op of `function` that is neither nn nor a constant tensor, or null.
mlir::Operation *findForeignOp(mlir::func::FuncOp function);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_INTERPRETER_INTERPRETER_H
