//===- RareBranches.h - Work that is seldom needed --------------*- C++ -*-===//
//
// A select with `nn.rare` seldom takes its last operand. Linalg can skip that
// only for a whole tensor, by a branch:
//
//   %y = scf.if %all_conditions_hold {
//     scf.yield %usual
//   } else {
//     %rare = ...
//     %selected = linalg.generic ins(%conditions, %usual, %rare) ...
//     scf.yield %selected
//   } {nn.rare}
//
// Kernels skip it element by element, and so take that branch apart again.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SUPPORT_RAREBRANCHES_H
#define RELAYOUT_PASSES_SUPPORT_RAREBRANCHES_H

#include "mlir/IR/Operation.h"

namespace relayout {

void formRareBranches(mlir::Operation *root);
void inlineRareBranches(mlir::Operation *root);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_RAREBRANCHES_H
