//===- CpuSchedules.h - Schedules as attributes of stages -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
#define RELAYOUT_PASSES_CPU_CPUSCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/cpu/OpenSchedules.h"

namespace relayout::kernel {

/// The processor that a pass's option names. Otherwise it emits an error.
mlir::FailureOr<CpuMachine> findMachine(mlir::Location loc,
                                        llvm::StringRef target);

/// It also gives an open stage the alternatives to `schedule`.
void setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                 const CpuMachine &machine);

/// A stage's schedules, and the machine that they are for.
struct CpuSchedules {
  CpuMachine machine;
  /// For the typical sizes.
  Schedule usual;
  std::vector<SizedSchedule> alternatives;
};

/// Emits an error if the stage has no schedule for a processor, or one that
/// does not suit it.
mlir::FailureOr<CpuSchedules> getCpuSchedules(const StageAnalysis &stage);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
