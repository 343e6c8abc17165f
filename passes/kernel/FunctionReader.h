//===- FunctionReader.h - Reading linalg into kernels -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUNCTIONREADER_H
#define RELAYOUT_PASSES_KERNEL_FUNCTIONREADER_H

#include "passes/kernel/ProgramBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <unordered_map>

namespace relayout {

/// Follows a function's ops in order, keeping the state of each tensor.
class FunctionReader {
public:
  mlir::FailureOr<Program> read(mlir::func::FuncOp function);

private:
  mlir::LogicalResult readOp(mlir::Operation *op);
  TensorState &stateOf(mlir::Value value) { return states.at(value.getImpl()); }
  void define(mlir::Value value, TensorState state) {
    states.emplace(value.getImpl(), std::move(state));
  }
  /// The state of `value` for one user to change. Pieces are handed over only
  /// if it has no other.
  TensorState take(mlir::Value value);

  // Ops that move elements.
  mlir::LogicalResult readMovement(mlir::Operation *op);
  void pad(TensorState &tensor, llvm::ArrayRef<int64_t> before,
           const Shape &shape, mlir::TypedAttr value, mlir::Location loc);
  void slice(TensorState &tensor, llvm::ArrayRef<int64_t> starts,
             llvm::ArrayRef<int64_t> steps, const Shape &shape);
  void expand(TensorState &tensor, Groups groups, const Shape &shape);
  void collapse(TensorState &tensor, Groups groups, const Shape &shape,
                mlir::Location loc);
  void transpose(TensorState &tensor, llvm::ArrayRef<int64_t> permutation,
                 mlir::Location loc);
  void broadcast(TensorState &tensor, mlir::linalg::BroadcastOp op);
  void pack(TensorState &tensor, mlir::linalg::PackOp op, mlir::TypedAttr fill);
  void unpack(TensorState &tensor, mlir::linalg::UnPackOp op);
  TensorState concat(mlir::tensor::ConcatOp op);

  // Ops that compute.
  using Group = llvm::SmallVector<mlir::linalg::LinalgOp>;
  void groupElementwiseOps(mlir::Block &block);
  mlir::LogicalResult readElementwise(const Group &group);
  mlir::LogicalResult readReduction(mlir::linalg::LinalgOp op);
  mlir::LogicalResult readJoinedResults(mlir::linalg::LinalgOp op);
  /// Adds the body of `op` to `piece`, at the given values of its loops.
  /// `known` has the scalars of the tensors that are not to be loaded.
  mlir::FailureOr<llvm::SmallVector<unsigned>>
  readBody(mlir::linalg::LinalgOp op, Piece &piece, const Strand &point,
           const llvm::DenseMap<mlir::Value, unsigned> &known);
  unsigned readExtract(mlir::tensor::ExtractOp op,
                       llvm::ArrayRef<unsigned> indices, Piece &piece,
                       const Strand &point);

  ProgramBuilder builder;
  /// References to these must survive an insertion.
  std::unordered_map<const void *, TensorState> states;
  /// Elementwise ops whose results only their group uses, by its last op.
  llvm::DenseMap<mlir::Operation *, Group> groups;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> lastOfGroup;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_FUNCTIONREADER_H
