//===- Functions.h - The functions that kernel passes work on ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUNCTIONS_H
#define RELAYOUT_PASSES_KERNEL_FUNCTIONS_H

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::kernel {

/// On a function whose memory is planned: the bytes of its workspace.
inline constexpr llvm::StringLiteral kWorkspaceAttr = "nn.workspace";

/// The functions of `module` that compute tensors. Fails, with an error, unless
/// each is one straight run of ops on tensors of static shape.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findTensorFunctions(mlir::ModuleOp module);

/// The stages on buffers that lie directly in `function`.
llvm::SmallVector<StageOp> findBufferStages(mlir::func::FuncOp function);

/// The functions that a back end lowers. Fails, with an error, if a stage has
/// not been through the passes before that.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findCallers(mlir::ModuleOp module);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUNCTIONS_H
