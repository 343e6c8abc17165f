//===- Raising.h - The nn form of linalg and tensor ops ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_RAISING_H
#define RELAYOUT_PASSES_RAISE_RAISING_H

#include "dialects/nn/GraphBuilder.h"
#include "passes/support/Decisions.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace relayout {

void populateRaiseContractionPatterns(mlir::RewritePatternSet &patterns,
                                      const Decisions &decisions);
void populateRaiseElementwisePatterns(mlir::RewritePatternSet &patterns,
                                      const Decisions &decisions);
void populateRaiseMovementPatterns(mlir::RewritePatternSet &patterns);

/// Whether `op` has one result, and all its tensors are of floats and have
/// static sizes, apart from perhaps the first.
bool hasRaisableTypes(mlir::Operation *op);
/// Whether an nn op makes an operand of `op`, or uses its result.
bool touchesNN(mlir::Operation *op);

/// The value of a float constant that has only one.
std::optional<double> getSplatValue(mlir::Value value);

/// The amounts and the value of a pad, if they are constant.
struct ConstantPad {
  static std::optional<ConstantPad> match(mlir::Operation *op);

  Shape before, after;
  double value;
};

/// An operand of a linalg op, seen through the fills, broadcasts and transposes
/// that make it.
struct LoopOperand {
  LoopOperand(mlir::Value value, mlir::AffineMap map)
      : value(value), map(map) {}
  LoopOperand(mlir::linalg::LinalgOp op, mlir::OpOperand &operand);

  /// Whether each index is a loop, or is 0 into an extent of 1.
  bool isBroadcast() const;
  /// As a tensor whose axis `i` is loop `loops[i]`, with an extent of 1 if it
  /// does not vary along that.
  mlir::Value align(nn::GraphBuilder &graph, mlir::OpBuilder &builder,
                    llvm::ArrayRef<int64_t> loops) const;

  mlir::Value value;
  mlir::AffineMap map;
};

/// The op by which a body joins its last argument with something else.
std::optional<nn::ReduceKind> getReduceKind(mlir::linalg::LinalgOp op);

/// As `GraphBuilder::reshape`, for a shape with up to one dynamic extent.
mlir::Value reshapeTo(nn::GraphBuilder &graph, mlir::Value value, Shape shape);

/// Replaces `op`, and moves its discardable attributes to `heir`'s op.
void replaceRaised(mlir::PatternRewriter &rewriter, mlir::Operation *op,
                   mlir::Value result, mlir::Value heir);

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_RAISING_H
