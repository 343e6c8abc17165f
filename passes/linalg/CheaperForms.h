//===- CheaperForms.h - Elementwise ops as kernels want them ----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LINALG_CHEAPERFORMS_H
#define RELAYOUT_PASSES_LINALG_CHEAPERFORMS_H

#include "passes/support/Decisions.h"

namespace relayout {

/// Rewrites the ops within `root` that are about to be lowered into forms that
/// take fewer instructions, or less memory, but that would hide what they are
/// from the passes on `nn`.
void useCheaperForms(mlir::Operation *root,
                     llvm::function_ref<bool(mlir::Operation *)> isKept,
                     const Decisions &decisions);

} // namespace relayout

#endif // RELAYOUT_PASSES_LINALG_CHEAPERFORMS_H
