//===- OpenTiling.h - Cutting a loop of open extent into tiles --*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_OPENTILING_H
#define RELAYOUT_PASSES_CPU_OPENTILING_H

#include "lib/cpu/Schedule.h"
#include "passes/cpu/LoopScope.h"

namespace relayout {

/// The tiles of a loop whose extent arrives at run time. The kernel first finds
/// the *interior*, where all bounds hold, and covers that with tiles of a few
/// sizes. What is left at each end goes step by step, with tests. A row of 22
/// results of 3 taps, in tiles of up to 6, is:
///
///   step    0 | 1 2 3 4 5 6 | 7 8 9 10 11 12 | 13 14 15 16 | 17 18 19 20 | 21
///   tile    4   0             1                2             3             5
///
/// A dilated window has wide borders. Its loop is instead cut wherever a tap
/// enters or leaves the tensor, so that all steps of a tile have the same taps.
class OpenTiling {
public:
  /// What is known of `bounds` within a tile.
  enum class Knowledge : uint8_t { Nothing, AllHold, SameForEachStep };
  /// Neighbouring tiles, by the number and the first step of the first.
  struct Piece {
    mlir::AffineExpr tile, step;
  };
  /// Tiles that share their code.
  struct Segment {
    std::vector<Piece> pieces;
    mlir::AffineExpr end;
    /// The steps of each tile.
    int64_t steps;
    Knowledge knowledge;

    mlir::AffineExpr getFirstStep(mlir::AffineExpr tile) const;
  };

  /// `skippable` lists the bounds outside which a reduction has nothing to do.
  OpenTiling(Invariants &invariants, const OpenNest &nest,
             const Schedule &schedule, size_t loop,
             llvm::ArrayRef<const OpenBound *> candidates,
             llvm::ArrayRef<const OpenBound *> skippable);

  std::vector<Segment> segments;
  /// The tiles of all segments.
  mlir::Value count;
  /// Those of the candidates that the segments know of.
  llvm::SmallVector<const OpenBound *> bounds;

private:
  /// The steps from the first value to before the second.
  using Span = std::pair<mlir::Value, mlir::Value>;

  Span findInterior(const OpenNest &nest, size_t loop, int64_t lanes,
                    llvm::ArrayRef<const OpenBound *> candidates);
  std::vector<Span> cutAtTaps(const OpenNest &nest, size_t loop, size_t taps);
  void cover(llvm::MutableArrayRef<Span> spans, llvm::ArrayRef<int64_t> sizes,
             int64_t width, Knowledge knowledge);

  Invariants &invariants;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_OPENTILING_H
