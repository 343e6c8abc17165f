//===- KernelEmitter.h - A stage as loops around vectors --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_KERNELEMITTER_H
#define RELAYOUT_PASSES_CPU_KERNELEMITTER_H

#include "passes/cpu/CpuSchedules.h"

namespace relayout {

/// Emits one of `parts` about equal parts of `stage`.
/// `buffers` and `origins` stand for those of the stage.
void emitStage(mlir::ImplicitLocOpBuilder &b, kernel::StageAnalysis stage,
               const kernel::CpuSchedule &schedule, mlir::ValueRange buffers,
               mlir::ValueRange origins, mlir::ValueRange sizes,
               mlir::Value part, mlir::Value parts);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_KERNELEMITTER_H
