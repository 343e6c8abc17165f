//===- Piece.h - A kernel whose results are not yet stored ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_PIECE_H
#define RELAYOUT_PASSES_KERNEL_PIECE_H

#include "passes/kernel/Kernel.h"
#include "passes/kernel/View.h"

namespace relayout {

/// One scalar of a kernel, and the element of a tensor that it is.
struct Strand {
  unsigned value;
  /// The index along each dimension of the tensor, over the kernel's loops.
  std::vector<Linear> position;
  /// The scalar is part of the tensor only where these hold.
  std::vector<Bound> crop;
};

/// A kernel that computes part of a tensor. While it is not stored, elementwise
/// users extend its scalars, and users that move data change its positions.
/// Its accesses name the program's buffers.
struct Piece {
  /// A kernel with parallel loops over `shape`, and nothing to compute yet.
  Piece(const Shape &shape, mlir::Location loc);
  /// A kernel that reads all of `view`.
  static Piece copyOf(const View &view, mlir::Type elementType,
                      mlir::Location loc);

  /// Reads `view` at `indices`, plus the scalar `computedOffset` if given.
  unsigned load(const View &view, mlir::Type elementType,
                const std::vector<Linear> &indices,
                const std::vector<Bound> &guards,
                std::optional<unsigned> computedOffset = std::nullopt);
  /// Stores every strand to its place in `destination`.
  void store(const View &destination);

  /// Adds a parallel loop, and returns it.
  Linear addLoop(int64_t extent);
  /// Follows the tensor into an expanded shape, splitting loops where it must.
  /// Fails if a position is then not linear, and leaves the piece unusable.
  bool expand(Groups groups, const Shape &newShape);

  Kernel kernel;
  std::vector<Strand> strands;
  /// The op that it does most for.
  mlir::Location loc;
  /// Whether it runs only just before its reader, to keep its result in cache.
  bool isDeferred = false;

private:
  void substituteLoops(const std::vector<Linear> &oldLoops);
  bool splitLoopsAt(size_t dim, int64_t divisor);
};

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_PIECE_H
