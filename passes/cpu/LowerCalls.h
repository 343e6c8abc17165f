//===- LowerCalls.h - Calls that threads can share --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_LOWERCALLS_H
#define RELAYOUT_PASSES_CPU_LOWERCALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

/// On a call of a kernel, whose last arguments are a part and the number of
/// parts: its place among the calls of a run.
inline constexpr llvm::StringLiteral kKernelCallAttr = "kernel.call";
/// On a call whose last arguments are those of `runtime::Tiles`.
inline constexpr llvm::StringLiteral kTilesCallAttr = "kernel.tiles";

/// Makes `function`, which calls groups, call their functions instead. It also
/// takes the `runtime::Threads` that are to share those.
void lowerCalls(mlir::func::FuncOp function, mlir::SymbolTable &symbols);

/// Has the run-time support make the marked calls of a module that is in the
/// LLVM dialect.
void shareCalls(mlir::ModuleOp module);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_LOWERCALLS_H
