//===- Domain.h - Where the points of a stage lie in a tensor ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_DOMAIN_H
#define RELAYOUT_PASSES_KERNEL_FUSION_DOMAIN_H

#include "passes/kernel/fusion/View.h"

namespace relayout::kernel {

/// A scalar of a stage, and the element of a tensor that it is.
struct Output {
  mlir::Value value;
  /// The index along each axis of the tensor, over the stage's loops.
  std::vector<OpenLinear> position;
  /// The scalar is part of the tensor only where these hold.
  std::vector<OpenBound> crop;
};

/// The loops and outputs of a stage, on which a change can be tried before the
/// IR is touched.
///
/// Positions must stay linear. If `i0` runs to 32 at position `[i0]`, and the
/// tensor is reshaped to 4x8, the position would be `[i0 / 8, i0 % 8]`. So the
/// loop is split in two instead: the position is `[i0, i1]`, and `stageLoops`
/// is `[8 * i0 + i1]`.
struct Domain {
  /// Adds a parallel loop, and returns it.
  OpenLinear addLoop(const Size &extent);
  /// Follows the tensor into an expanded shape, splitting loops where it must.
  /// Fails if a position is then not linear, and leaves the domain unusable.
  bool expand(Groups groups, const Sizes &newShape);
  bool hasNewLoops() const { return extents.size() > stageLoops.size(); }

  Sizes extents;
  size_t parallelLoops;
  bool hasReduction;
  std::vector<Output> outputs;
  /// The loops that the stage still has, in terms of these.
  std::vector<OpenLinear> stageLoops;

private:
  void substituteLoops(const std::vector<OpenLinear> &oldLoops);
  bool splitLoopsAt(size_t dim, const Size &divisor);
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_DOMAIN_H
