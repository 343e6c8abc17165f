//===- ProgramBuilder.h - Deciding what is stored, and where ----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_PROGRAMBUILDER_H
#define RELAYOUT_PASSES_KERNEL_PROGRAMBUILDER_H

#include "passes/kernel/Piece.h"
#include "passes/kernel/Program.h"

namespace relayout {

/// A tensor that can be read through a view, or that pieces have yet to store.
struct TensorState {
  Shape shape;
  mlir::Type elementType;
  std::optional<View> view;
  /// Together they compute each element once. Empty if there is a view.
  std::vector<Piece> pieces;
};

/// Stores tensors as late as possible, so that their users can still be fused.
class ProgramBuilder {
public:
  int addBuffer(Buffer::Kind kind, mlir::Type elementType, int64_t size,
                unsigned number = 0, mlir::ElementsAttr data = {});

  /// Stores `tensor` if it is not yet stored.
  const View &getView(TensorState &tensor);
  /// The same for a tensor that only one kernel will read, so that it need not
  /// be dense. Its slices are then spread over the sets of the cache.
  const View &getSpreadView(TensorState &tensor);
  /// Copies `tensor` too, unless it is dense.
  const View &getDenseView(TensorState &tensor, mlir::Location loc);
  /// Makes `tensor` pieces, which copy it if it was stored.
  std::vector<Piece> &getPieces(TensorState &tensor, mlir::Location loc);

  /// Whether the kernel that stores `view` waits for its reader.
  bool isDeferred(const View &view) const {
    return view.buffer && deferred.contains(*view.buffer);
  }
  /// Whether `tensor` fills a buffer that could still be placed anywhere.
  bool isMovable(const TensorState &tensor) const;
  /// Puts `tensor` at `destination`, by moving its buffer there if it can.
  void storeAt(TensorState tensor, const View &destination, mlir::Location loc);

  /// Plans the workspace, and gives each kernel its own numbering of buffers.
  Program finish();

private:
  struct Alias {
    int parent;
    int64_t byteOffset;
  };

  void emit(std::vector<Piece> pieces, const View &destination);
  void addStage(Piece piece);
  int narrow(Kernel &kernel, int whole);
  Alias findRoot(int buffer) const;
  void planBuffers();

  Program program;
  llvm::DenseMap<int, Alias> aliases;
  /// By the buffer that they write.
  llvm::DenseMap<int, std::vector<Piece>> deferred;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_PROGRAMBUILDER_H
