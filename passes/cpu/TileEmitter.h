//===- TileEmitter.h - The arithmetic of one register tile ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_TILEEMITTER_H
#define RELAYOUT_PASSES_CPU_TILEEMITTER_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/cpu/Schedule.h"
#include "passes/cpu/VectorMemory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <map>

namespace relayout {

/// A stage made ready for a schedule.
struct ScheduledStage {
  ScheduledStage(kernel::StageAnalysis stage, Schedule schedule);

  /// The points of the tile that `scope` is in, along the parallel loops.
  std::vector<Shape> getPoints(const LoopScope &scope) const;

  /// Each access is guarded against lanes past the end of a loop.
  kernel::StageAnalysis stage;
  Schedule schedule;
  std::vector<Shape> lanes;
  std::optional<Prefetch> prefetch;
  /// For each scalar.
  llvm::DenseMap<mlir::Value, std::vector<bool>> dependences;
  llvm::DenseSet<mlir::Value> readingAccumulators;
  /// The guard of the reduction loop whose last vector is partial, if any.
  std::vector<OpenBound> reductionGuards;
  /// The bounds outside which a step of the reduction can be skipped.
  llvm::SmallVector<const OpenBound *> skippable;
  bool reducesAcrossLanes = false;
};

/// Emits one straight run of a tile's code, and shares equal values within it.
class TileEmitter {
public:
  TileEmitter(mlir::ImplicitLocOpBuilder &b, const ScheduledStage &plan,
              const LoopScope &scope, mlir::ValueRange buffers)
      : b(b), plan(plan), scope(scope), points(plan.getPoints(scope)),
        memory(b, scope, buffers, plan.lanes), buffers(buffers) {}

  /// Whether any point is, of a stage that has a `kernel.need`.
  mlir::Value isNeeded();
  /// Each takes or returns the accumulators of each point in turn.
  llvm::SmallVector<mlir::Value> start();
  llvm::SmallVector<mlir::Value> step(mlir::ValueRange carried);
  void finish(mlir::ValueRange carried);

private:
  /// These take scalars and ops of the stage, and give what was emitted.
  mlir::Value evaluate(mlir::Value scalar, const Shape &point);
  mlir::Value compute(mlir::Operation *op, const Shape &point);
  mlir::Value apply(mlir::Operation *op, const Shape &point);
  mlir::Value selectRarely(mlir::arith::SelectOp select, const Shape &point);

  mlir::ImplicitLocOpBuilder &b;
  const ScheduledStage &plan;
  const LoopScope &scope;
  std::vector<Shape> points;
  VectorMemory memory;
  mlir::ValueRange buffers;
  /// Those of the point that is being evaluated.
  llvm::SmallVector<mlir::Value, 2> accumulators;
  /// What was emitted for a scalar at a point. What reads an accumulator holds
  /// only until that changes.
  using Emitted = std::map<std::pair<const void *, Shape>, mlir::Value>;
  Emitted lasting, untilNextStep;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_TILEEMITTER_H
