//===- TensorBuilder.h - Building tensor and linalg ops ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LINALG_TENSORBUILDER_H
#define RELAYOUT_PASSES_LINALG_TENSORBUILDER_H

#include "dialects/nn/OpSupport.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace relayout {

/// Builds upstream ops on physical tensors, whose extents may be dynamic. A
/// step that would change nothing builds nothing.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Sizes = llvm::SmallVector<mlir::OpFoldResult>;
  using Body =
      llvm::function_ref<mlir::Value(TensorBuilder &, mlir::ValueRange)>;

  /// An operand of a `linalg.generic`, with its index along each dimension.
  struct Indexed {
    mlir::Value value;
    llvm::SmallVector<mlir::AffineExpr> indices;
  };

  Sizes getSizes(mlir::Value tensor);
  mlir::OpFoldResult getSize(mlir::Value tensor, int64_t dim);
  /// `expr`, in terms of symbols that stand for `operands`.
  mlir::OpFoldResult compute(mlir::AffineExpr expr,
                             llvm::ArrayRef<mlir::OpFoldResult> operands);
  /// The loops from 0 to `count`.
  llvm::SmallVector<mlir::AffineExpr> getLoops(int64_t count);
  /// The indices of a tensor of `shape` that is repeated to `result`, whose
  /// dimensions are the first loops.
  llvm::SmallVector<mlir::AffineExpr> getBroadcastIndices(const Shape &shape,
                                                          const Shape &result);

  mlir::Value scalar(mlir::Type type, double value);
  mlir::Value index(int64_t value);
  mlir::Value materialize(mlir::OpFoldResult size);
  mlir::Value empty(const Sizes &sizes, mlir::Type elementType);
  mlir::Value filled(const Sizes &sizes, mlir::Value scalar);

  /// The loops of `init` are parallel and come first; any others reduce. `body`
  /// gets an element of each input, then that of `init`.
  mlir::Value generic(llvm::ArrayRef<Indexed> inputs, mlir::Value init,
                      Body body);
  /// Applies `body` to each element. By default it keeps their type.
  mlir::Value map(mlir::Value tensor, Body body, mlir::Type type = {});

  /// A negative pad crops.
  mlir::Value pad(mlir::Value tensor, Shape before, Shape after, double value);
  mlir::Value padDim(mlir::Value tensor, int64_t dim, int64_t before,
                     int64_t after);
  /// Pads the spatial dimensions as `window` says.
  mlir::Value padWindow(mlir::Value tensor, const Layout &layout,
                        const Window &window, double value);
  mlir::Value sliceDim(mlir::Value tensor, int64_t dim, int64_t start,
                       int64_t extent, int64_t step = 1);
  /// The same with a start and an extent that may be dynamic.
  mlir::Value sliceDim(mlir::Value tensor, int64_t dim,
                       mlir::OpFoldResult start, mlir::OpFoldResult extent,
                       int64_t step = 1);
  /// Splits a dimension into `factors`, of which one may be dynamic.
  mlir::Value expandDim(mlir::Value tensor, int64_t dim, const Shape &factors);
  mlir::Value collapseDims(mlir::Value tensor, int64_t first, int64_t count);
  /// The first `kept` dimensions are known to stay as they are.
  mlir::Value reshape(mlir::Value tensor, const Sizes &sizes, int64_t kept = 0);
  mlir::Value transpose(mlir::Value tensor,
                        llvm::ArrayRef<int64_t> permutation);

  /// Stores `tensor` in another layout, moving data only if it must.
  mlir::Value relayout(mlir::Value tensor, const Layout &from,
                       const Layout &to);
  /// Within a body whose first loops are the dimensions of `layout`: whether
  /// this element is a logical one of `shape` rather than an unused lane.
  mlir::Value isUsedLane(const Layout &layout, const Shape &shape);
  mlir::Value zeroUnusedLanes(mlir::Value tensor, const Layout &layout);

private:
  mlir::Value unblock(mlir::Value tensor, Layout &layout, const Layout &goal);
};

} // namespace relayout

#endif // RELAYOUT_PASSES_LINALG_TENSORBUILDER_H
