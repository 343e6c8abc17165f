//===- RandomHost.h - Another compiler's IR around a graph ------*- C++ -*-===//

#ifndef RELAYOUT_TEST_PROPERTY_RANDOMHOST_H
#define RELAYOUT_TEST_PROPERTY_RANDOMHOST_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

/// Marks the functions that hold nothing for the passes to change.
inline constexpr llvm::StringLiteral kBystanderAttr = "host.bystander";

/// Spreads the graph of `entry` over loops, branches, calls, blocks in any
/// order and graph regions, and sets other functions, dead code and cycles
/// beside it. That depends only on `seed`, and `entry` computes what it did.
/// Ops of the unregistered dialect `host` stand for the compiler's own.
void wrapInHost(mlir::func::FuncOp entry, uint64_t seed);

/// Replaces the ops of `host` by what they mean.
void lowerHostOps(mlir::ModuleOp module);

} // namespace relayout

#endif // RELAYOUT_TEST_PROPERTY_RANDOMHOST_H
