//===- RowEmitter.h - Finding the data of joined rows -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_ROWEMITTER_H
#define RELAYOUT_PASSES_CPU_ROWEMITTER_H

#include "passes/cpu/ScheduledStage.h"

namespace relayout {

/// Fills in the `rows` of a scope, as the loops of a kernel with `JoinedRows`
/// are entered. For a 3x3 convolution of blocked data:
///
///   for each tile of rows      enterTile: the sample, y and x of each row
///     for each block
///       for each tap along y   testBefore: is each row's y inside?
///         for each tap along x testBefore: and its x? findRuns: its address
///           for each lane      the products
class RowEmitter {
public:
  RowEmitter(mlir::ImplicitLocOpBuilder &b, const ScheduledStage &plan,
             mlir::ValueRange buffers, Invariants &invariants);

  void enterTile(LoopScope &scope, mlir::AffineExpr first, int64_t count);
  /// Tests the bounds that the loops before `loop` have just settled. The
  /// result is whether any row has a step to take, or null if that is unknown.
  mlir::Value testBefore(LoopScope &scope, size_t loop);
  void findRuns(LoopScope &scope);

private:
  /// A buffer that starts at `offset` of another.
  mlir::Value startAt(mlir::ImplicitLocOpBuilder &at, mlir::Value buffer,
                      mlir::Value offset) const;
  mlir::Value buildPadding();
  Shape getPoint(int64_t row) const;

  mlir::ImplicitLocOpBuilder &b;
  const ScheduledStage &plan;
  mlir::ValueRange buffers;
  Invariants &invariants;
  const std::vector<Shape> oneLane;
  /// A run of the padding value. Null if the data has no bounds.
  mlir::Value padding;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_ROWEMITTER_H
