//===- LoopScope.h - What is known about a kernel's loops -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_LOOPSCOPE_H
#define RELAYOUT_PASSES_CPU_LOOPSCOPE_H

#include "passes/kernel/FunctionSizes.h"

#include <map>

namespace relayout {

/// The values that stay the same throughout a kernel, as the symbols of its
/// affine expressions. They are computed before its loops.
class Invariants {
public:
  /// `b` must stay before the loops.
  Invariants(const mlir::ImplicitLocOpBuilder &b, mlir::ValueRange sizes)
      : b(b), symbols{sizes, {}} {}

  mlir::AffineExpr getExpr(const Size &size);
  mlir::AffineExpr getExpr(mlir::Value value);
  mlir::Value getValue(const Size &size);
  bool hasSizes() const { return !symbols.values.empty(); }
  llvm::ArrayRef<mlir::Value> getAll() const { return values.getArrayRef(); }

  mlir::ImplicitLocOpBuilder b;

private:
  kernel::Symbols symbols;
  std::map<Size, mlir::Value, Size::Order> known;
  llvm::SetVector<mlir::Value> values;
};

/// The rows of the current tile, where a schedule joins several loops. Those
/// count as not entered, and each row adds its own term to a linear expression.
struct TileRows {
  bool moves(const OpenLinear &linear) const {
    return llvm::any_of(loops, [&](size_t loop) { return linear[loop] != 0; });
  }

  llvm::ArrayRef<size_t> loops;
  /// The number of the tile's first row.
  mlir::AffineExpr first;
  /// For each row, its index along each of `loops`.
  std::vector<llvm::SmallVector<mlir::Value, 4>> indices;
  /// For each row, whether the taps entered so far are inside the data. Empty
  /// if all are.
  llvm::SmallVector<mlir::Value> areInside;
  /// For each row, a buffer that starts at its run of data.
  llvm::SmallVector<mlir::Value> runs;
};

/// The state of a kernel's loops at one place in its code. It lets most bounds
/// be decided while compiling, by the range that each loop can still take.
struct LoopScope {
  struct Position {
    /// The first index of the current tile, over `dims`. Null outside the loop.
    mlir::AffineExpr start;
    /// The values that `start` can have. Outside the loop, all its indices.
    OpenInterval range;
    /// The steps in the current tile.
    int64_t steps = 1;
  };

  /// Makes `value` available to expressions, and returns it as one.
  mlir::AffineExpr addDim(mlir::Value value);
  mlir::AffineExpr getExpr(const Size &size) const {
    return invariants->getExpr(size);
  }
  /// The operands of any expression: `dims`, and then the invariants.
  llvm::SmallVector<mlir::Value> getOperands() const;
  /// A map to `results`, and just the operands that it needs.
  std::pair<mlir::AffineMap, llvm::SmallVector<mlir::Value>>
  getMap(llvm::ArrayRef<mlir::AffineExpr> results) const;

  /// `linear` at the start of the tile, less its offset. Loops that are not yet
  /// entered count as 0.
  mlir::AffineExpr getVariablePart(const OpenLinear &linear) const;
  mlir::Value buildVariablePart(mlir::ImplicitLocOpBuilder b,
                                const OpenLinear &linear) const;
  /// What a row of the tile adds to that.
  mlir::Value buildRowPart(mlir::ImplicitLocOpBuilder b,
                           const OpenLinear &linear, int64_t row) const;
  /// The values of `linear` at the start of the tile.
  OpenInterval getRange(const OpenLinear &linear) const;
  /// Whether `bound` holds where its index is `shift` past the tile's start.
  Truth decide(const OpenBound &bound, const OpenInterval &shift) const;

  Invariants *invariants;
  std::vector<Position> loops, outerLoops;
  llvm::SmallVector<mlir::Value> dims;
  TileRows rows;
  /// Bounds that the enclosing loops and conditions already ensure.
  llvm::SmallVector<const OpenBound *> assumed;
  /// Those that have one answer for all the results of the tile.
  llvm::SmallVector<const OpenBound *> uniform;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_LOOPSCOPE_H
