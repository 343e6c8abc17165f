//===- Functions.h - The functions that kernel passes work on ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUNCTIONS_H
#define RELAYOUT_PASSES_KERNEL_FUNCTIONS_H

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::kernel {

/// On a function whose memory is planned: the bytes of its workspace on one
/// thread, and those that each further thread adds, if any.
inline constexpr llvm::StringLiteral kWorkspaceAttr = "nn.workspace";
inline constexpr llvm::StringLiteral kScratchAttr = "nn.scratch";

/// The functions of `module` that compute tensors. Fails, with an error, unless
/// each is one straight run of ops on tensors of static shape.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findTensorFunctions(mlir::ModuleOp module);

/// The stages on buffers, and the calls, that lie in `function` or in its
/// tiles.
llvm::SmallVector<StageOp> findBufferStages(mlir::func::FuncOp function);
llvm::SmallVector<CallOp> findCalls(mlir::func::FuncOp function);

/// The element at which a buffer starts within another.
struct Place {
  mlir::Value whole;
  int64_t start = 0;
};

/// Looks through views.
Place locate(mlir::Value buffer);

/// Whether the memory plan gives `whole` a new place. Weights keep theirs.
bool isPlanned(mlir::Value whole);

/// The functions with stages on buffers that have no memory plan yet. Fails,
/// with an error, unless every use of their buffers is known.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findUnplannedFunctions(mlir::ModuleOp module);

/// The functions that a back end lowers. Fails, with an error, if a stage has
/// not been through the passes before that.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findCallers(mlir::ModuleOp module);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUNCTIONS_H
