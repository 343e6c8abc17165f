//===- CpuSchedules.h - Schedules as attributes of stages -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
#define RELAYOUT_PASSES_CPU_CPUSCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/cpu/Schedule.h"

namespace relayout::kernel {

/// The processor that a pass's option names. Otherwise it emits an error.
mlir::FailureOr<CpuMachine> findMachine(mlir::Location loc,
                                        llvm::StringRef target);

void setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                 const CpuMachine &machine);

/// The stage's schedule, and the machine that it is for. Emits an error if it
/// has none for a processor, or if that does not suit it.
mlir::FailureOr<std::pair<Schedule, CpuMachine>>
getCpuSchedule(const StageAnalysis &stage);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_CPUSCHEDULES_H
