//===- Expand.h - Writing composite ops as simpler ones ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GRAPH_EXPAND_H
#define RELAYOUT_PASSES_GRAPH_EXPAND_H

#include "dialects/nn/GraphBuilder.h"
#include "passes/graph/Decisions.h"
#include "relayout/passes/Passes.h"

namespace relayout {

/// Marks the convolutions that stand for a transposed one. It holds that one's
/// input channels, output channels and groups.
inline constexpr llvm::StringLiteral kTransposedAttr = "nn.transposed";

/// Marks the convolutions that stand for another under Winograd's algorithm,
/// with the same three numbers. It also marks the op that transforms their
/// weights, which is always folded.
inline constexpr llvm::StringLiteral kWinogradAttr = "nn.winograd";

/// The plain `[1, C, 1, ...]` factors for which `op` is `x * scale + shift`.
std::pair<mlir::Value, mlir::Value> getScaleAndShift(nn::GraphBuilder &graph,
                                                     nn::BatchNormOp op);

/// Expands softmax, batch norm and group norm, in the layouts that they have.
void populateExpandNormPatterns(mlir::RewritePatternSet &patterns);

} // namespace relayout

#endif // RELAYOUT_PASSES_GRAPH_EXPAND_H
