//===- TileKernel.h - One kernel for the stages of a tile -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_TILEKERNEL_H
#define RELAYOUT_PASSES_GPU_TILEKERNEL_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/gpu/GpuSchedule.h"
#include "passes/gpu/KernelFunction.h"

namespace relayout {

struct ScheduledCall {
  kernel::CallOp call;
  kernel::KernelOp callee;
  kernel::StageAnalysis stage;
  GpuSchedule schedule;
};

/// Whether a kernel can have `input` of a call within `tiles`.
bool canImport(mlir::Value input, kernel::TilesOp tiles);

/// Emits the body of a kernel that has a block for each tile. Its sizes are
/// those of the symbols of `tiles`.
void emitTile(KernelFunction &kernel, kernel::TilesOp tiles,
              llvm::ArrayRef<ScheduledCall> calls,
              llvm::function_ref<int64_t(mlir::Value)> findAlignment);

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_TILEKERNEL_H
