//===- Functions.h - The functions that kernel passes work on ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUNCTIONS_H
#define RELAYOUT_PASSES_KERNEL_FUNCTIONS_H

#include "passes/kernel/FunctionSizes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::kernel {

/// On a function whose memory is planned: the bytes of its workspace on one
/// thread, and those that each further thread adds, if any. If its sizes are
/// open, both are for typical ones.
inline constexpr llvm::StringLiteral kWorkspaceAttr = "nn.workspace";
inline constexpr llvm::StringLiteral kScratchAttr = "nn.scratch";

/// On the launch of fused stages: the number of calls that it replaced.
inline constexpr llvm::StringLiteral kStagesAttr = "nn.stages";

/// The functions that give the same for some open sizes.
inline std::string getWorkspaceFunctionName(llvm::StringRef function) {
  return (function + "_workspace").str();
}
inline std::string getScratchFunctionName(llvm::StringRef function) {
  return (function + "_scratch").str();
}

/// The functions of `module` that compute tensors. Fails, with an error, unless
/// each is one run of ops on tensors, and nothing calls it. The run may have
/// loops which count up by 1 from 1 or more, and whose steps each insert a
/// slice into what they carry. It may have sequential regions too.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findTensorFunctions(mlir::ModuleOp module);

/// The stages on buffers, and the calls, that lie in `function` or in its
/// tiles and loops.
llvm::SmallVector<StageOp> findBufferStages(mlir::func::FuncOp function);
llvm::SmallVector<CallOp> findCalls(mlir::func::FuncOp function);

/// The element at which a buffer starts within another.
struct Place {
  mlir::Value whole;
  Size start;
};

/// Looks through views.
Place locate(mlir::Value buffer, const FunctionSizes &sizes);
mlir::Value getWhole(mlir::Value buffer);

/// Whether `buffer` is in the shared memory of a block of GPU threads.
bool isBlockScratch(mlir::Value buffer);

/// Whether the memory plan gives `whole` a new place. Weights keep theirs, and
/// so does a block's scratch.
bool isPlanned(mlir::Value whole);

/// Whether `buffer` is a weight or lies in the workspace. The caller's own
/// tensors may end at the end of a page.
bool hasSlack(mlir::Value buffer, mlir::func::FuncOp function);

/// The functions with stages on buffers that have no memory plan yet. Fails,
/// with an error, unless every use of their buffers is known.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findUnplannedFunctions(mlir::ModuleOp module);

/// The functions that a back end lowers. Fails, with an error, if a stage has
/// not been through the passes before that.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findCallers(mlir::ModuleOp module);

/// Whether `op` does no more than compute a number from others, as the steps on
/// the way to a size do.
bool computesScalar(mlir::Operation *op);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUNCTIONS_H
