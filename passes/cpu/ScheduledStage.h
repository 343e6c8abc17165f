//===- ScheduledStage.h - What a schedule means for a stage -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_SCHEDULEDSTAGE_H
#define RELAYOUT_PASSES_CPU_SCHEDULEDSTAGE_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/cpu/JoinedRows.h"
#include "passes/cpu/LoopScope.h"

namespace relayout {

/// A stage made ready for a schedule.
struct ScheduledStage {
  ScheduledStage(kernel::StageAnalysis stage, Schedule schedule,
                 const CpuMachine &machine);
  ScheduledStage(const ScheduledStage &) = delete;

  /// The points of the tile that `scope` is in, along the parallel loops.
  std::vector<Shape> getPoints(const LoopScope &scope) const;
  bool isJoined(size_t loop) const {
    return joined && llvm::is_contained(joined->loops, loop);
  }
  const OpenAccess &getData() const {
    return stage.open.accesses[stage.open.contraction->data];
  }

  /// Each access is guarded against lanes past the end of a loop.
  kernel::StageAnalysis stage;
  Schedule schedule;
  std::optional<JoinedRows> joined;
  /// The nest whose extents the schedule divides.
  OpenNest flat;
  /// With joined rows: the data's bounds and guards, which the access itself
  /// then lacks, and its address within a run.
  std::vector<OpenBound> rowBounds;
  OpenLinear withinRun;
  std::vector<Shape> lanes;
  std::optional<Prefetch> prefetch;
  std::optional<SharedFactor> shared;
  /// The scalar that is multiplied, if a factor is shared.
  mlir::Value sharedValue;
  /// Its bounds, if they cannot be skipped. They get code of their own too, as
  /// a mask would take the pipes that its products need.
  llvm::SmallVector<const OpenBound *> sharedPadding;
  /// For each scalar.
  llvm::DenseMap<mlir::Value, std::vector<bool>> dependences;
  llvm::DenseSet<mlir::Value> readingAccumulators;
  /// The guard of the reduction loop whose last vector is partial, if any.
  std::vector<OpenBound> reductionGuards;
  /// The bounds outside which a step of the reduction can be skipped.
  llvm::SmallVector<const OpenBound *> skippable;
  bool reducesAcrossLanes = false;
  /// A condition that is the same at all points, and with which the result of
  /// the reduction is not used. Mostly null.
  mlir::Value discardsSums;

private:
  void joinRows();
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_SCHEDULEDSTAGE_H
