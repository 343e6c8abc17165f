//===- ByteWeights.h - What is known of weights that are bytes --*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H
#define RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H

#include "dialects/kernel/StageAnalysis.h"
#include "relayout/lib/Tensor.h"

namespace relayout::kernel {

/// If `stage` multiplies bytes by constant weights, notes their largest pair in
/// its contraction, which decides its instruction, and returns them.
std::optional<Tensor> inspectWeights(StageAnalysis &stage,
                                     mlir::SymbolTable &symbols);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H
