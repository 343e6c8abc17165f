//===- VectorMemory.h - Loading and storing the lanes of a tile -*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_VECTORMEMORY_H
#define RELAYOUT_PASSES_CPU_VECTORMEMORY_H

#include "passes/cpu/LoopScope.h"

#include "llvm/ADT/MapVector.h"

namespace relayout {

/// Emits the accesses of one straight run of code. A *point* is the distance of
/// a vector's first lane from the start of the tile, along each loop. A value
/// that is the same in all lanes is a scalar.
class VectorMemory {
public:
  VectorMemory(mlir::ImplicitLocOpBuilder &b, const LoopScope &scope,
               mlir::ValueRange buffers, const std::vector<Shape> &lanes)
      : b(b), scope(scope), buffers(buffers), lanes(lanes) {}

  /// Which lanes satisfy some bounds.
  struct Mask {
    /// False for a lane that is known not to.
    std::vector<bool> possible;
    /// What is left to test at run time: null, or one `i1` or a vector of them.
    mlir::Value test;

    bool isEmpty() const { return !llvm::is_contained(possible, true); }
    bool isFull() const {
      return !test && !llvm::is_contained(possible, false);
    }
  };

  Mask getMask(llvm::ArrayRef<const OpenBound *> bounds, const Shape &point);
  /// The mask as a vector of `i1`.
  mlir::Value materialize(const Mask &mask);
  mlir::Value getIndex(const OpenLinear &index, const Shape &point);
  mlir::Value toVector(mlir::Value value);

  /// `fill` is the value outside the access's bounds, if it has any, and
  /// `computed` is the part of the address that is not linear, if there is one.
  mlir::Value load(const OpenAccess &access, const Shape &point,
                   mlir::Attribute fill, mlir::Value computed);
  /// What lies at `address` of the run that the row of `point` has.
  mlir::Value loadFromRun(const OpenLinear &address, const Shape &point);
  /// A vector whose lanes are far apart waits for `flush`, so that it can be
  /// transposed with its neighbours.
  void store(const OpenAccess &access, const Shape &point, mlir::Value value);
  void flush();
  /// Asks for the cache line at `address` of a buffer.
  void prefetch(int buffer, const OpenLinear &address);

private:
  /// A place in a buffer: `base + offset`.
  struct Place {
    mlir::Value buffer, base;
    Size offset;
  };

  struct WaitingStore {
    Place place;
    Sizes offsets;
    std::vector<bool> possible;
    mlir::Value value;
  };

  /// Some lanes of a transposed vector.
  struct LaneRange {
    Place place;
    mlir::Value value;
    int64_t first, count;
  };

  mlir::Value getVariablePart(const OpenLinear &linear);
  /// How far `linear` is at `point` from the start of the tile, or of its row.
  Size getShift(const OpenLinear &linear, Shape point) const;
  Place locate(mlir::Value buffer, const OpenLinear &linear,
               const Shape &point);
  std::pair<mlir::AffineMap, llvm::SmallVector<mlir::Value, 2>>
  getMap(const Place &place);
  mlir::Value getAddress(const Place &place);
  bool isUniform(const OpenBound &bound, const Shape &point) const;
  Sizes getLaneOffsets(const OpenLinear &linear) const;
  mlir::Value getOffsetVector(const Sizes &offsets, mlir::Type type);
  mlir::Value read(const Place &place, int64_t count);
  void write(const Place &place, mlir::Value value, int64_t first,
             int64_t count);
  mlir::Value loadMasked(const Place &place, const std::vector<bool> &possible,
                         mlir::Value mask, mlir::Value passThrough);
  mlir::Value loadPossible(const Place &place, const Sizes &offsets,
                           const std::vector<bool> &possible,
                           Interval readable);
  void storePossible(const Place &place, const Sizes &offsets,
                     const std::vector<bool> &possible, mlir::Value value);
  void storeTogether(llvm::MutableArrayRef<WaitingStore> all);
  void transpose(const WaitingStore &store, llvm::ArrayRef<mlir::Value> values,
                 std::vector<LaneRange> &runs);

  mlir::ImplicitLocOpBuilder &b;
  const LoopScope &scope;
  mlir::ValueRange buffers;
  const std::vector<Shape> &lanes;
  llvm::DenseMap<mlir::AffineExpr, mlir::Value> variableParts;
  llvm::DenseMap<std::pair<const OpenLinear *, int64_t>, mlir::Value> rowBases;
  llvm::DenseMap<mlir::Value, mlir::Value> broadcasts;
  /// By the buffer and the base of their places.
  llvm::MapVector<std::pair<mlir::Value, mlir::Value>,
                  std::vector<WaitingStore>>
      waiting;
};

/// The addresses of the bounds in each list.
inline llvm::SmallVector<const OpenBound *>
listBounds(const std::vector<OpenBound> &first,
           const std::vector<OpenBound> &second = {}) {
  return llvm::to_vector(
      llvm::make_pointer_range(llvm::concat<const OpenBound>(first, second)));
}

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_VECTORMEMORY_H
