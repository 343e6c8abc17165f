//===- GpuSchedules.h - Schedules as attributes of stages -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_GPUSCHEDULES_H
#define RELAYOUT_PASSES_GPU_GPUSCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/gpu/GpuSchedule.h"

namespace relayout::kernel {

/// What a pass's option allows. Emits an error if that is less than a warp.
mlir::FailureOr<int64_t> getBlockLimit(mlir::Location loc, int64_t maxThreads);

GpuWork getGpuWork(const StageAnalysis &stage,
                   int64_t maxThreads = kMaxGpuThreads);

void setSchedule(StageOp stage, const GpuSchedule &schedule);

/// Reads the stage's schedule and prices it. Emits an error if it has none for
/// a GPU, or if that does not suit it.
mlir::FailureOr<GpuSchedule> getGpuSchedule(const StageAnalysis &stage);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_GPU_GPUSCHEDULES_H
