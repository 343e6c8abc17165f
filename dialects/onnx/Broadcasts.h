//===- Broadcasts.h - Dropping the broadcasts that cannot occur -*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_BROADCASTS_H
#define RELAYOUT_DIALECTS_ONNX_BROADCASTS_H

#include "dialects/nn/SizeAnalysis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout::nn::importer {

/// Where two open axes meet, either may be 1, so both get an `nn.stretch`. That
/// costs a pass over each. But later ops often show that one of them has the
/// result's size, and so needs none:
///
///   scores [past + new] + mask [total]    has broadcast(past + new, total)
///   times values [past + new, 64]         requires that to be past + new
///
/// Only the mask is then stretched, which in turn requires what the product
/// did. `analysis` must have seen all of `function`, and is out of date after.
void resolveBroadcasts(mlir::func::FuncOp function, SizeAnalysis &analysis);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_BROADCASTS_H
