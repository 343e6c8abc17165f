//===- SizeValues.h - Sizes as the ops that compute them --------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_SIZEVALUES_H
#define RELAYOUT_DIALECTS_NN_SIZEVALUES_H

#include "lib/size/Size.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace relayout {

/// Builds each call in `size` that is not affine, and adds its value to
/// `symbols`. The result is a map from all of those to `size`.
mlir::AffineMap buildCalls(mlir::ImplicitLocOpBuilder &b, const Size &size,
                           llvm::SmallVectorImpl<mlir::OpFoldResult> &symbols);

/// The call that gives `value`, if `buildCalls` may have built that. `getIndex`
/// gives the sizes of the indices that it starts from.
std::optional<Size>
readCall(mlir::Value value,
         llvm::function_ref<std::optional<Size>(mlir::Value)> getIndex);

} // namespace relayout

#endif // RELAYOUT_DIALECTS_NN_SIZEVALUES_H
