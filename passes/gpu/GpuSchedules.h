//===- GpuSchedules.h - Schedules as attributes of stages -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_GPUSCHEDULES_H
#define RELAYOUT_PASSES_GPU_GPUSCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/gpu/GpuSchedule.h"
#include "lib/machine/GpuDevice.h"

namespace relayout::kernel {

/// On a module: the fields of its `GpuDevice`.
inline constexpr llvm::StringLiteral kCudaAttr = "kernel.cuda",
                                     kTf32Attr = "kernel.tf32";
/// On `kernel.tiles`: its last index counts steps within a tile.
inline constexpr llvm::StringLiteral kInOrderAttr = "kernel.in_order";

/// That of the module which holds `op`.
GpuDevice getGpuDevice(mlir::Operation *op);

/// The best instruction that the device has for the stage's contraction.
const DotInstruction &chooseGpuDot(const StageAnalysis &stage);

/// The counts of `tiles` that its blocks share out.
llvm::ArrayRef<Size> getBlockCounts(TilesOp tiles);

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
