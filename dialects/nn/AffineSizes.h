//===- AffineSizes.h - Sizes as affine expressions --------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_AFFINESIZES_H
#define RELAYOUT_DIALECTS_NN_AFFINESIZES_H

#include "lib/size/Size.h"

#include "mlir/IR/AffineMap.h"

namespace relayout {

/// An expression with the same symbols. Requires an affine size.
mlir::AffineExpr toAffine(const Size &size, mlir::MLIRContext *context);

/// The value of `expr`, given those of its symbols and dimensions. Nothing if
/// it has another, may divide by a number below 1, or is too large to follow.
std::optional<Size> toSize(mlir::AffineExpr expr, llvm::ArrayRef<Size> symbols,
                           llvm::ArrayRef<Size> dims = {});

/// The same for each result. `operands` has the dimensions first.
std::optional<Sizes> applyMap(mlir::AffineMap map,
                              llvm::ArrayRef<Size> operands);

/// The symbols from 0 to `count`.
Sizes getSymbols(unsigned count);

} // namespace relayout

#endif // RELAYOUT_DIALECTS_NN_AFFINESIZES_H
