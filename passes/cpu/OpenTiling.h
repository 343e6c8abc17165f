//===- OpenTiling.h - Cutting a loop of open extent into tiles --*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_OPENTILING_H
#define RELAYOUT_PASSES_CPU_OPENTILING_H

#include "passes/cpu/LoopScope.h"

namespace relayout {

/// The tiles of a loop whose extent arrives at run time. The kernel first finds
/// the *interior*, where all bounds hold, and covers that with whole tiles and
/// then with ever smaller ones. What is left at each end goes step by step.
/// A row of 19 results of 3 taps, in tiles of 6, is:
///
///   step    0 | 1 2 3 4 5 6 | 7 8 9 10 11 12 | 13 14 15 | 16 | 17 | 18
///   run     border           whole               half       border
struct OpenTiling {
  /// Tiles that share their code.
  struct Run {
    /// The numbers of its tiles, and the step at which the first starts.
    mlir::AffineExpr first, end, firstStep;
    /// The steps of each tile.
    int64_t steps;
    bool isInterior;
  };

  /// `steps` lists the sizes of the interior's tiles, from the largest.
  OpenTiling(Invariants &invariants, const OpenNest &nest, size_t loop,
             int64_t lanes, llvm::ArrayRef<int64_t> steps,
             llvm::ArrayRef<const OpenBound *> candidates);

  std::vector<Run> runs;
  /// The tiles of all runs.
  mlir::Value count;
  /// Those of the candidates that hold in the interior.
  llvm::SmallVector<const OpenBound *> bounds;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_OPENTILING_H
