//===- Factor.h - A constant scale or shift along one axis ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SIMPLIFY_FACTOR_H
#define RELAYOUT_PASSES_SIMPLIFY_FACTOR_H

#include "dialects/nn/GraphBuilder.h"

namespace relayout {

/// A shift up to this size may be reordered with other sums. Where it cancels
/// data whose spread is about 1, a sum of thousands of terms then stays within
/// 1e-4.
inline constexpr double kLargestMovableShift = 16;

/// The constant operand of a binary op on floats whose other one is not.
struct Factor {
  static std::optional<Factor> match(mlir::Operation *op);

  /// Why it cannot be moved or merged, or null if it can.
  const char *findObstacle() const;
  bool allElements(llvm::function_ref<bool(double)> holds) const;
  /// As a constant of the given shape, which has as many elements.
  mlir::Value materialize(nn::GraphBuilder &graph, const Shape &shape) const;

  mlir::Operation *op;
  unsigned dataIndex;
  mlir::Value getData() const { return op->getOperand(dataIndex); }
  /// The elements, in a logical shape of the result's rank.
  Tensor values;
  /// The last axis that it varies along, if any.
  std::optional<int64_t> axis;
};

/// `kernel`, the plain second operand of a convolution or matrix product `op`,
/// with each of its input or output channels scaled.
mlir::Value scaleKernel(nn::GraphBuilder &graph, mlir::Operation *op,
                        mlir::Value kernel, const Factor &scale,
                        bool scalesInputs);

} // namespace relayout

#endif // RELAYOUT_PASSES_SIMPLIFY_FACTOR_H
