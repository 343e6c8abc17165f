//===- SplitReductions.h - Spreading reductions over blocks -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_SPLITREDUCTIONS_H
#define RELAYOUT_PASSES_GPU_SPLITREDUCTIONS_H

#include "lib/schedule/GpuSchedule.h"
#include "passes/kernel/Program.h"

namespace relayout {

/// The factors of a kernel that sums the products of two loads padded by zeros.
Factors findFactors(const Kernel &kernel);

/// Turns each stage with too few results to fill the device into two: one that
/// computes parts of its reduction, and one that joins them and finishes. The
/// parts of all stages share one buffer at the end of the workspace.
void splitReductions(Program &program);

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_SPLITREDUCTIONS_H
