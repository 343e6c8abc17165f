//===- Pipeline.h - The passes before and around a back end -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_PIPELINE_H
#define RELAYOUT_PASSES_KERNEL_PIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace relayout::kernel {

/// From linalg to stages on buffers.
void addFusionPasses(mlir::OpPassManager &pm);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_PIPELINE_H
