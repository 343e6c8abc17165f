//===- View.h - A tensor as a way to read a buffer --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_VIEW_H
#define RELAYOUT_PASSES_KERNEL_FUSION_VIEW_H

#include "lib/nest/LoopNest.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace relayout::kernel {

using Groups = llvm::ArrayRef<mlir::ReassociationIndices>;

/// Element `x` of the tensor is `buffer[address(x)]` where all bounds hold, and
/// `fill` elsewhere. Without a buffer, every element is `fill`.
struct View {
  Sizes shape;
  mlir::Value buffer;
  OpenLinear address;
  std::vector<OpenBound> bounds;
  mlir::TypedAttr fill;

  static View dense(mlir::Value buffer, const Sizes &shape,
                    const Size &offset = 0);
  /// Whether it reads consecutive elements in row-major order.
  bool isDense() const;

  /// The view whose element `y` is this one's element `indices(y)`.
  View reindexed(const std::vector<OpenLinear> &indices, Sizes newShape) const;
  View sliced(llvm::ArrayRef<Size> starts, llvm::ArrayRef<Size> steps,
              const Sizes &newShape) const;
  View expanded(Groups groups, const Sizes &newShape) const;
  /// Fails unless the dimensions of each group are contiguous.
  std::optional<View> collapsed(Groups groups, const Sizes &newShape) const;
  /// Fails if the view is already padded with another value.
  std::optional<View> padded(llvm::ArrayRef<Size> before, const Sizes &newShape,
                             mlir::TypedAttr value) const;
};

/// The index along each collapsed dimension, from `indices` along the parts.
std::vector<OpenLinear> joinIndices(const std::vector<OpenLinear> &indices,
                                    Groups groups, const Sizes &partShape);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_VIEW_H
