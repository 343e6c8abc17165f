//===- EmptyOps.h - Doing without ops on empty tensors ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_EMPTYOPS_H
#define RELAYOUT_DIALECTS_NN_EMPTYOPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::nn {

/// Rewrites each op that reads or gives a tensor with an extent that is always
/// 0. No pass then needs a rule for those, and the verifier refuses them.
///
/// An empty result becomes a constant, which `nn.dynamic_reshape` gives any
/// open sizes. Other results no longer depend on their empty operands: a sum of
/// nothing is zeros, and a concat has fewer parts.
mlir::LogicalResult removeEmptyOps(mlir::func::FuncOp function);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_EMPTYOPS_H
