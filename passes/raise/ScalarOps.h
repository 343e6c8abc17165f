//===- ScalarOps.h - The nn form of arith and math ops ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_SCALAROPS_H
#define RELAYOUT_PASSES_RAISE_SCALAROPS_H

#include "passes/raise/Draft.h"

namespace relayout {

/// Builds what `op` does to each element, given a tensor for each operand.
/// Values of type `index` are held as `i64`. An op that nn cannot express gets
/// a `linalg.map` of its own if it can. Otherwise this declines the draft and
/// returns null.
mlir::Value raiseScalarOp(Draft &draft, mlir::Operation *op,
                          llvm::ArrayRef<mlir::Value> operands);

/// The quotient of integers, rounded down for `Less` and up for `Greater`.
mlir::Value divideRounding(nn::GraphBuilder &graph, mlir::Value a,
                           mlir::Value b, nn::Predicate side);

/// The same bits as `si8`, or as `i8`.
mlir::Value withSign(nn::GraphBuilder &graph, mlir::Value bytes, bool hasSign);

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_SCALAROPS_H
