//===- CpuSchedules.h - Schedules as attributes of stages -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
#define RELAYOUT_PASSES_CPU_CPUSCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/cpu/Schedule.h"

namespace relayout::kernel {

/// The processor that a pass's option names. Otherwise it emits an error.
mlir::FailureOr<CpuMachine> findMachine(mlir::Location loc,
                                        llvm::StringRef target);

/// It also notes the estimated cycles.
void setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                 const CpuMachine &machine);

/// A stage's schedule, and what it is for.
struct CpuSchedule {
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
