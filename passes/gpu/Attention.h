//===- Attention.h - Stages that are a softmax between products -*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_ATTENTION_H
#define RELAYOUT_PASSES_GPU_ATTENTION_H

#include "dialects/kernel/StageAnalysis.h"
#include "passes/support/Decisions.h"

namespace relayout::kernel {

/// Stages that compute `softmax(scores) * values`. The parallel
/// loops of the first and the last are the *lines* of the scores, of which the
/// last loop is the *rows*, and then the keys or the values' columns.
struct Attention {
  /// The product that gives the scores, the softmax, and the second product.
  llvm::SmallVector<StageOp> stages;
  /// That product's load of the softmax.
  LoadOp weights;
};

/// Those whose scores and softmax nothing else needs, and that have enough rows
/// to share their keys.
std::vector<Attention> findAttentions(mlir::func::FuncOp function);

/// Replaces the stages by tiles with scratch in `space`.
void useOnlineSoftmax(const Attention &attention, mlir::Attribute space,
                      const Decisions &decisions);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_GPU_ATTENTION_H
