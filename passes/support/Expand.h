//===- Expand.h - Writing composite ops as simpler ones ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_EXPAND_H
#define RELAYOUT_PASSES_SUPPORT_EXPAND_H

#include "passes/support/Decisions.h"
#include "passes/support/PlainBuilder.h"
#include "relayout/passes/Passes.h"

namespace relayout {

struct RoundingCache;

/// Marks the convolutions that stand for a transposed one. It holds that one's
/// input channels, output channels and groups.
inline constexpr llvm::StringLiteral kTransposedAttr = "nn.transposed";

/// Marks the convolutions that stand for another under Winograd's algorithm,
/// with the same three numbers. It also marks the op that transforms a
/// filter for a faster algorithm, which is always folded.
inline constexpr llvm::StringLiteral kWinogradAttr = "nn.winograd";

/// Replaces `op` by dense convolutions, unless they would be too large.
mlir::LogicalResult decomposeConvTranspose(
    nn::ConvTransposeOp op, mlir::RewriterBase &rewriter,
    TransposeAlgorithm algorithm = TransposeAlgorithm::Auto,
    const Decisions &decisions = Decisions("nn-decompose-conv-transpose"));

/// `op` as arithmetic: one product and one sum, unless a large mean would
/// cancel in that form.
mlir::Value expandBatchNorm(PlainBuilder &graph, nn::BatchNormOp op,
                            RoundingCache *cache = nullptr);

/// Expands softmax, batch norm and group norm, in the layouts that they have.
void populateExpandNormPatterns(mlir::RewritePatternSet &patterns);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_EXPAND_H
