//===- Fuser.h - Fusing the stages of a function ----------------*- C++ -*-===//
//
// The fuser follows a function's ops in order. Each tensor is in one of two
// states: *stored*, with a view through which to read it, or *pending*, with
// the stages that compute it but have no stores yet.
//
//   op               state of its result
//   conv             pending: a stage, whose output is at [i0, i1, i2]
//   relu             pending: the same stage, with one more op
//   transpose        pending: the same stage, with its output at [i1, i2, i0]
//   pad              stored: the stage gets its store, and the view gets bounds
//   conv             pending: a new stage, which loads through that view
//
// So five ops become two stages, and no copy. A tensor with several users is
// stored at the first of them, unless all take slices of it.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_FUSER_H
#define RELAYOUT_PASSES_KERNEL_FUSION_FUSER_H

#include "passes/kernel/fusion/BufferBuilder.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

#include <unordered_map>

namespace relayout::kernel {

class Fuser {
public:
  Fuser(mlir::func::FuncOp function, mlir::SymbolTable &symbols,
        const FunctionSizes &sizes)
      : function(function), sizes(sizes),
        builder(function, symbols, sizes.getTypical()) {}

  /// Leaves the function as it was if it fails.
  mlir::LogicalResult run();

private:
  mlir::LogicalResult visit(mlir::Block &block);
  mlir::LogicalResult visit(mlir::Operation *op);
  TensorState &stateOf(mlir::Value value) { return states.at(value.getImpl()); }
  void define(mlir::Value value, TensorState state) {
    states.emplace(value.getImpl(), std::move(state));
  }
  void define(mlir::Value value, View view);
  void define(mlir::Value value, PendingStage stage);
  /// The state of `value` for one user to change. A pending stage is handed
  /// over if it has no other, or forked if all take slices.
  TensorState take(mlir::Value value);

  // Ops that move elements.
  mlir::LogicalResult visitMovement(mlir::Operation *op);
  void pad(TensorState &tensor, llvm::ArrayRef<Size> before, const Sizes &shape,
           mlir::TypedAttr value, mlir::Location loc);
  void surround(TensorState &tensor, llvm::ArrayRef<Size> before,
                const Sizes &shape, mlir::TypedAttr value, mlir::Location loc);
  void slice(TensorState &tensor, llvm::ArrayRef<Size> starts,
             llvm::ArrayRef<Size> steps, const Sizes &shape);
  void expand(TensorState &tensor, Groups groups, const Sizes &shape);
  void collapse(TensorState &tensor, Groups groups, const Sizes &shape,
                mlir::Location loc);
  void reorder(TensorState &tensor, ReorderOp op);
  void repeat(TensorState &tensor, ReorderOp op);
  TensorState concat(mlir::tensor::ConcatOp op);

  // Loops.
  mlir::LogicalResult visitLoop(mlir::scf::ForOp loop);
  mlir::LogicalResult visitInsertion(mlir::tensor::InsertSliceOp op);
  mlir::LogicalResult visitSequential(mlir::Operation *region);

  // Stages.
  using Chain = llvm::SmallVector<StageOp>;
  void findChains(mlir::Block &block);
  bool isReadOnlyBy(mlir::Value tensor, mlir::Operation *lastOfChain) const;
  void storeRareOperand(mlir::Operation *select);
  mlir::Value findHost(const Chain &chain);
  void visitChain(const Chain &chain);
  /// Adds the ops of `chain` to `target`, and returns its result at `point`.
  mlir::Value inlineChain(const mlir::ImplicitLocOpBuilder &b,
                          const Chain &chain, PendingStage &target,
                          const Output &point, mlir::IRMapping known);
  void visitStage(StageOp stage);
  /// Adds the ops of `block` to `target`, with its loops at `point`, and
  /// returns what it yields. `known` has the scalars of the tensors that are
  /// not to be loaded, and gains those of `block`.
  llvm::SmallVector<mlir::Value> inlineBlock(mlir::ImplicitLocOpBuilder b,
                                             mlir::Block &block,
                                             PendingStage &target,
                                             const Output &point,
                                             mlir::IRMapping &known);
  mlir::Value inlineLoad(mlir::ImplicitLocOpBuilder &b, LoadOp load,
                         PendingStage &target, const Output &point);
  mlir::Value inlineExtract(mlir::ImplicitLocOpBuilder &b,
                            mlir::tensor::ExtractOp op,
                            mlir::ValueRange indices, PendingStage &target,
                            const Output &point);

  mlir::func::FuncOp function;
  const FunctionSizes &sizes;
  BufferBuilder builder;
  /// References to these must survive an insertion.
  std::unordered_map<const void *, TensorState> states;
  /// Elementwise stages whose results only their chain uses, by its last stage.
  llvm::DenseMap<mlir::Operation *, Chain> chains;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> lastOfChain;
  /// Results of chains that the reduction which reads them computes itself.
  llvm::DenseSet<mlir::Value> unstored;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_FUSER_H
