//===- TileEmitter.h - The arithmetic of one register tile ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_X86_TILEEMITTER_H
#define RELAYOUT_PASSES_X86_TILEEMITTER_H

#include "lib/schedule/Schedule.h"
#include "passes/kernel/Kernel.h"
#include "passes/x86/VectorMemory.h"

#include <map>

namespace relayout {

/// A kernel made ready for a schedule.
struct ScheduledKernel {
  ScheduledKernel(Kernel kernel, Schedule schedule);

  /// The points of the tile that `scope` is in, along the parallel loops.
  std::vector<Shape> getPoints(const LoopScope &scope) const;

  /// Each access is guarded against lanes past the end of a loop.
  Kernel kernel;
  Schedule schedule;
  std::vector<Shape> lanes;
  std::optional<Prefetch> prefetch;
  /// For each scalar.
  std::vector<std::vector<bool>> dependences;
  std::vector<bool> readsAccumulator;
  /// The guard of the reduction loop whose last vector is partial, if any.
  std::vector<Bound> reductionGuards;
  /// The bounds outside which a step of the reduction can be skipped.
  llvm::SmallVector<const Bound *> skippable;
  bool reducesAcrossLanes = false;
};

/// Emits one straight run of a tile's code, and shares equal values within it.
class TileEmitter {
public:
  TileEmitter(mlir::ImplicitLocOpBuilder &b, const ScheduledKernel &plan,
              const LoopScope &scope, mlir::ValueRange buffers)
      : b(b), plan(plan), scope(scope), points(plan.getPoints(scope)),
        memory(b, scope, buffers, plan.lanes), buffers(buffers) {}

  /// Each takes or returns an accumulator for each point.
  llvm::SmallVector<mlir::Value> start();
  llvm::SmallVector<mlir::Value> step(mlir::ValueRange accumulators);
  void finish(mlir::ValueRange accumulators);

private:
  mlir::Value evaluate(unsigned id, const Shape &point);
  mlir::Value compute(const Scalar &scalar, const Shape &point);
  mlir::Value apply(const Scalar &scalar, const Shape &point);
  mlir::Value reduceLanes(mlir::Value accumulator);

  mlir::ImplicitLocOpBuilder &b;
  const ScheduledKernel &plan;
  const LoopScope &scope;
  std::vector<Shape> points;
  VectorMemory memory;
  mlir::ValueRange buffers;
  /// The accumulator of the point that is being evaluated.
  mlir::Value accumulator;
  std::map<std::pair<unsigned, Shape>, mlir::Value> values;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_X86_TILEEMITTER_H
