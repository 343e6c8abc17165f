//===- CpuSchedules.h - Schedules as attributes of stages -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
#define RELAYOUT_PASSES_CPU_CPUSCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/cpu/Schedule.h"

namespace relayout::kernel {

/// The processor that a pass's option names. Otherwise it emits an error.
mlir::FailureOr<CpuMachine> findMachine(mlir::Location loc,
                                        llvm::StringRef target);

/// `schedule` must be legal. It also notes the estimated cycles.
void setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                 const CpuMachine &machine);

/// A stage's schedule, and what it is for.
struct CpuSchedule {
  /// A rare stage is scheduled for when it runs, but priced as if it did not.
  const LoopNest &getPricedNest(const StageAnalysis &stage) const {
    return stage.nest.isRare ? stage.nest : nest;
  }

  CpuMachine machine;
  Schedule schedule;
  /// At the typical sizes, and with its rows joined if the schedule says so.
  LoopNest nest;
};

/// Emits an error if the stage has no schedule for a processor, or one that
/// does not suit it.
mlir::FailureOr<CpuSchedule> getCpuSchedule(const StageAnalysis &stage);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
