//===- Pipeline.h - The passes before and around a back end -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_PIPELINE_H
#define RELAYOUT_PASSES_KERNEL_PIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace relayout::kernel {

/// From linalg to stages on buffers.
void addFusionPasses(mlir::OpPassManager &pm);
/// From those, once simplified, to groups, and calls of them on planned
/// buffers.
void addPlanningPasses(mlir::OpPassManager &pm);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_PIPELINE_H
