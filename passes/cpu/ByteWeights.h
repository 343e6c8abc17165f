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

/// Whether the places of the weights that each result reads are all known while
/// compiling.
bool readsFixedWeights(const OpenNest &nest);

/// `factor` times the sum of those weights, for each result that has its own.
/// `index` is set to a result's place in that table.
Tensor sumWeights(const LoopNest &nest, const Tensor &weights, int64_t factor,
                  Linear &index);

/// Where an instruction that may saturate is exact: 1 for each step of the sum
/// in which it is, for a whole block of results. `index` is set to the place in
/// that table. `nest` counts in words, and `dot.steps` divide its last loop.
Tensor findExactSteps(const LoopNest &nest, const Tensor &weights,
                      const DotInstruction &dot, Linear &index);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H
