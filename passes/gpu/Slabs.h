//===- Slabs.h - The factors of a product, in shared memory -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_SLABS_H
#define RELAYOUT_PASSES_GPU_SLABS_H

#include "passes/gpu/ThreadBuilder.h"

namespace relayout {

/// What a product does for its block, whichever instruction multiplies.
class Slabs {
public:
  /// One factor, as this thread sees it.
  struct Factor : ProductSchedule::Side {
    /// The neighbouring results that a thread has along its side.
    int64_t getRun() const { return std::min(tile, kGpuLanes); }

    SlabShape shape;
    /// What is copied: the stage's load, or the factor that is made of it.
    mlir::Value scalar;
    bool isData;
    Size extent;
    /// The block's first element along its side.
    mlir::Value first;
    /// The chunk at which its slab starts within a buffer.
    int64_t start;
  };
  /// Adds the products of the slabs in the buffer that starts at a chunk.
  using Multiply = llvm::function_ref<llvm::SmallVector<mlir::Value>(
      mlir::Value buffer, mlir::ValueRange sums)>;

  Slabs(ThreadBuilder &b, const ProductSchedule &tiled, int64_t threads);

  /// The block's shared memory, as elements of `type`.
  mlir::Value view(mlir::Type type);
  /// Emits the main loop. After it, that memory is free.
  llvm::SmallVector<mlir::Value> run(mlir::ValueRange sums, Multiply multiply);
  /// The neighbouring results along the first side that can be one vector.
  int64_t countResultLanes() const;
  /// Computes and stores results from their `sums`. They lie along the first
  /// side, from a `column` and in a `row` of the block.
  void finish(mlir::Value column, mlir::Value row, mlir::ValueRange sums);

  std::array<Factor, 2> factors;
  /// That of the factors in shared memory.
  mlir::Type type;

private:
  /// A chunk of each slab that this thread copies.
  struct Copy {
    const Factor *factor;
    /// Its first element, counted along the side and from the slab's start.
    mlir::Value element, step;
    /// Its chunk within a buffer.
    mlir::Value slot;
    /// Null if every thread has one.
    mlir::Value exists;
  };

  bool isOneSlab() const {
    return isAtMost(1, depth) && isAtMost(depth, tiled.slab);
  }
  mlir::Value clamp(const Factor &factor, mlir::Value element, int64_t lanes);
  mlir::Value findElement(const Factor &factor, mlir::Value line);
  void planCopies(const Factor &factor);
  Point locate(const Copy &copy, mlir::Value start, int64_t lane,
               int64_t lanes);
  kernel::LoadOp findWholeLoad(const Factor &factor) const;
  bool isAsynchronous(const Factor &factor) const;
  mlir::Value fetch(const Copy &copy, mlir::Value start);
  llvm::SmallVector<mlir::Value> startCopies(mlir::Value start,
                                             mlir::Value buffer);
  void finishCopies(llvm::ArrayRef<mlir::Value> chunks, mlir::Value buffer);
  void wait();

  ThreadBuilder &b;
  const ProductSchedule &tiled;
  int64_t threads;
  Size depth;
  Point origin;
  mlir::Value bytes, elements;
  llvm::SmallVector<Copy, 0> copies;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_SLABS_H
