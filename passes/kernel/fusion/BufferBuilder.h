//===- BufferBuilder.h - Deciding what is stored, and where -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_BUFFERBUILDER_H
#define RELAYOUT_PASSES_KERNEL_FUSION_BUFFERBUILDER_H

#include "passes/kernel/FunctionSizes.h"
#include "passes/kernel/fusion/PendingStage.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace relayout::kernel {

/// A tensor that can be read through a view, or that stages have yet to store.
struct TensorState {
  Sizes shape;
  mlir::Type elementType;
  std::optional<View> view;
  /// Together they compute each element once. Empty if there is a view.
  std::vector<PendingStage> pending;

  bool hasPlacedStage() const {
    return llvm::any_of(pending, std::mem_fn(&PendingStage::isPlaced));
  }
};

/// Builds the body of a function on buffers. It stores tensors as late as
/// possible, so that their users can still be fused.
class BufferBuilder {
public:
  /// `typical` has a value for each symbol of the function.
  BufferBuilder(mlir::func::FuncOp function, mlir::SymbolTable &table,
                const Shape &typical);

  /// Adds the function's next argument.
  View addArgument(mlir::Type elementType, const Sizes &shape);
  View addConstant(mlir::ElementsAttr data);
  View addTemporary(mlir::Type elementType, const Sizes &shape);

  /// Stores `tensor` if it is not yet stored.
  const View &getView(TensorState &tensor);
  /// The same for a tensor that only one stage will read, so that it need not
  /// be dense. Its slices are then spread over the sets of the cache.
  const View &getSpreadView(TensorState &tensor);
  /// Copies `tensor` too, unless it is dense.
  const View &getDenseView(TensorState &tensor, mlir::Location loc);
  /// Makes `tensor` pending, with a stage that copies it if it was stored.
  std::vector<PendingStage> &getPending(TensorState &tensor,
                                        mlir::Location loc);

  /// Whether the stage that stores `view` waits for its reader.
  bool isDeferred(const View &view) const {
    return view.buffer && deferred.contains(view.buffer);
  }
  /// Whether `tensor` fills a buffer that could still be placed anywhere.
  bool isMovable(const TensorState &tensor) const;
  /// Puts `tensor` at `destination`, by moving its buffer there if it can.
  void storeAt(TensorState tensor, const View &destination, mlir::Location loc);
  /// The same, but always by a stage.
  void copyTo(TensorState tensor, const View &destination, mlir::Location loc) {
    emit(std::move(getPending(tensor, loc)), destination);
  }
  /// Appends `stage`, after those that wait for it, unless it is placed
  /// already.
  void place(PendingStage &stage);

  /// The stages that are placed between these two are those of a loop.
  void startLoop(const Size &first, const Size &end, mlir::Location loc);
  void endLoop() { block = body.get(); }

  /// Replaces the body and the type of the function, which takes the values of
  /// its symbols last.
  void finish();

private:
  /// What a placeholder stands for: a weight, a part of another buffer, or else
  /// an allocation.
  struct Origin {
    mlir::ElementsAttr data;
    mlir::Value parent;
    Size start;
    Size size;
    mlir::Value materialized;
  };

  mlir::Value addPlaceholder(mlir::Type elementType, const Size &size);
  void emit(std::vector<PendingStage> stages, const View &destination);
  mlir::memref::GlobalOp getGlobal(mlir::ElementsAttr data, mlir::Location loc);
  mlir::Value materialize(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer);

  mlir::func::FuncOp function;
  mlir::SymbolTable &table;
  /// Until the end, a buffer can still be moved into another. So stages use
  /// placeholders, and the real ops are made last.
  mlir::Block placeholders;
  Symbols symbols;
  llvm::DenseMap<mlir::Value, Origin> origins;
  llvm::DenseMap<mlir::Attribute, mlir::memref::GlobalOp> globals;
  std::unique_ptr<mlir::Block> body = std::make_unique<mlir::Block>();
  /// Where stages are placed.
  mlir::Block *block = body.get();
  /// By the buffer that they write.
  llvm::DenseMap<mlir::Value, std::optional<PendingStage>> deferred;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_BUFFERBUILDER_H
