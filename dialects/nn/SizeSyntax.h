//===- SizeSyntax.h - Reading sizes in MLIR text ----------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_SIZESYNTAX_H
#define RELAYOUT_DIALECTS_NN_SIZESYNTAX_H

#include "lib/size/Size.h"

#include "mlir/IR/OpImplementation.h"

namespace relayout {

/// More than the open sizes of a model's inputs.
inline constexpr unsigned kMaxSymbols = 256;

/// Reads what `Size::str` writes, and any affine expression. The names `i0` to
/// before `i<loops>` become the symbols from `kMaxSymbols` on.
mlir::ParseResult parseSizeExpression(mlir::AsmParser &parser, Size &size,
                                      unsigned loops = 0);

} // namespace relayout

#endif // RELAYOUT_DIALECTS_NN_SIZESYNTAX_H
