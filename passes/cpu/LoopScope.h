//===- LoopScope.h - What is known about a kernel's loops -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_LOOPSCOPE_H
#define RELAYOUT_PASSES_CPU_LOOPSCOPE_H

#include "lib/schedule/LoopNest.h"

#include "mlir/IR/Builders.h"

namespace relayout {

/// The state of a kernel's loops at one place in its code. It lets most bounds
/// be decided while compiling, by the range that each loop can still take.
struct LoopScope {
  struct Position {
    /// The first index of the current tile, over `dims`. Null outside the loop.
    mlir::AffineExpr start;
    /// The values that `start` can have. Outside the loop, all its indices.
    Interval range;
    /// The steps in the current tile.
    int64_t steps = 1;
  };

  auto getAllLoops() const {
    return llvm::concat<const Position>(loops, outerLoops);
  }

  /// Makes `value` available to expressions, and returns it as one.
  mlir::AffineExpr addDim(mlir::Value value) {
    dims.push_back(value);
    return mlir::getAffineDimExpr(dims.size() - 1, value.getContext());
  }

  /// `linear` at the start of the tile, less its offset. Loops that are not yet
  /// entered count as 0.
  mlir::AffineExpr getVariablePart(const Linear &linear,
                                   mlir::MLIRContext *context) const {
    mlir::AffineExpr sum = mlir::getAffineConstantExpr(0, context);
    for (auto [loop, position] : llvm::enumerate(getAllLoops()))
      if (linear[loop] && position.start)
        sum = sum + position.start * linear[loop];
    return sum;
  }

  /// The values of `linear` at the start of the tile.
  Interval getRange(const Linear &linear) const {
    Interval range{linear.offset, linear.offset};
    for (auto [loop, position] : llvm::enumerate(getAllLoops()))
      range = range + position.range * linear[loop];
    return range;
  }

  /// Whether `bound` holds where its index is `shift` past the tile's start.
  Truth decide(const Bound &bound, Interval shift) const {
    if (llvm::is_contained(assumed, &bound))
      return Truth::True;
    return bound.holdsFor(getRange(bound.index) + shift);
  }

  std::vector<Position> loops, outerLoops;
  llvm::SmallVector<mlir::Value> dims;
  /// Bounds that the enclosing loops and conditions already ensure.
  llvm::SmallVector<const Bound *> assumed;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_LOOPSCOPE_H
