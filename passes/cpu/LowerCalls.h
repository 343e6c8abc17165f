//===- LowerCalls.h - One thread's share of a function ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_LOWERCALLS_H
#define RELAYOUT_PASSES_CPU_LOWERCALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

/// Makes `function`, which calls groups, one thread's share of the work. It
/// also takes the state of the run, the thread's number and their count.
void lowerCalls(mlir::func::FuncOp function, mlir::SymbolTable &symbols);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_LOWERCALLS_H
