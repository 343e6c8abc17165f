//===- ByteWeights.h - What is known of weights that are bytes --*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H
#define RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/machine/CpuMachine.h"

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

/// A faster instruction than the one that is exact for all the weights.
struct Shortcut {
  const DotInstruction *dot;
  /// At `index`, 1 for each step of the sum in which it is exact for a whole
  /// block of results.
  Tensor exactSteps;
  Linear index;
  double inexactShare;
};

/// The first of the machine's instructions that gains, although some steps must
/// branch to the exact one.
std::optional<Shortcut> findShortcut(StageAnalysis &stage,
                                     const Tensor &weights,
                                     const CpuMachine &machine);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_BYTEWEIGHTS_H
