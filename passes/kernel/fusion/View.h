//===- View.h - A tensor as a way to read a buffer --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_VIEW_H
#define RELAYOUT_PASSES_KERNEL_FUSION_VIEW_H

#include "lib/schedule/LoopNest.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace relayout::kernel {

using Groups = llvm::ArrayRef<mlir::ReassociationIndices>;

/// Element `x` of the tensor is `buffer[address(x)]` where all bounds hold, and
/// `fill` elsewhere. Without a buffer, every element is `fill`.
struct View {
  Shape shape;
  mlir::Value buffer;
  Linear address;
  std::vector<Bound> bounds;
  mlir::TypedAttr fill;

  static View dense(mlir::Value buffer, const Shape &shape, int64_t offset = 0);
  /// Whether it reads consecutive elements in row-major order.
  bool isDense() const;

  /// The view whose element `y` is this one's element `indices(y)`.
  View reindexed(const std::vector<Linear> &indices, Shape newShape) const;
  View sliced(llvm::ArrayRef<int64_t> starts, llvm::ArrayRef<int64_t> steps,
              const Shape &newShape) const;
  View expanded(Groups groups, const Shape &newShape) const;
  /// Fails unless the dimensions of each group are contiguous.
  std::optional<View> collapsed(Groups groups, const Shape &newShape) const;
  /// Fails if the view is already padded with another value.
  std::optional<View> padded(llvm::ArrayRef<int64_t> before,
                             const Shape &newShape,
                             mlir::TypedAttr value) const;
};

/// The index along each collapsed dimension, from `indices` along the parts.
std::vector<Linear> joinIndices(const std::vector<Linear> &indices,
                                Groups groups, const Shape &partShape);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_VIEW_H
