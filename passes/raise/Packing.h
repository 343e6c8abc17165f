//===- Packing.h - A layout, spelled out in plain ops -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_PACKING_H
#define RELAYOUT_PASSES_RAISE_PACKING_H

#include "dialects/nn/GraphBuilder.h"

#include "mlir/IR/PatternMatch.h"

namespace relayout {

Shape invert(llvm::ArrayRef<int64_t> permutation);

/// Pads, splits and transposes a plain tensor, until its axes are the physical
/// dimensions that it would have in `layout`. Unused lanes hold `fill`.
mlir::Value buildPack(nn::GraphBuilder &graph, mlir::Value logical,
                      const Layout &layout, double fill = 0);
/// The reverse.
mlir::Value buildUnpack(nn::GraphBuilder &graph, mlir::Value physical,
                        const Layout &layout);

/// Whether an op with layouts is at one end of `use`, and has another than the
/// plain one, of which the other end knows nothing.
bool hidesLayout(mlir::OpOperand &use);
/// Puts ops between those ends, so that what the other one sees is plain.
void exposeLayout(mlir::RewriterBase &rewriter, mlir::OpOperand &use);
/// Does the work of `--nn-expose-layouts` on the ops within `root`.
void exposeLayouts(mlir::Operation *root);
/// The same for only those uses whose two ends name different layouts. They do
/// not verify, and arise where the ops between two such ends are removed.
void reconcileLayouts(mlir::Operation *root);

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_PACKING_H
