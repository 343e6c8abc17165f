//===- ScaleMotion.h - Moving a scale into weights --------------*- C++ -*-===//
//
// A scale moves away from its product, in one direction, until every path ends
// in weights. Backward, it multiplies the constants that it passes:
//
//   (relu(conv(x, v) + b) + conv(y, w)) * s
//     =>  relu(conv(x, v * s) + b * s) + conv(y, w * s)
//
// Forward, it divides them:
//
//   t = relu(x * s) + b;  conv(t, v), conv(t, w)
//     =>  t = relu(x) + b / s;  conv(t, v * s), conv(t, w * s)
//
// The whole move is planned first, so that it is made either whole or not at
// all.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SIMPLIFY_SCALEMOTION_H
#define RELAYOUT_PASSES_SIMPLIFY_SCALEMOTION_H

#include "passes/simplify/Factor.h"
#include "passes/support/Rounding.h"

#include "mlir/IR/PatternMatch.h"

namespace relayout {

class ScaleMotion {
public:
  enum class Direction : uint8_t { Backward, Forward };

  /// Plans the move. `maxGrowth` bounds the bytes of each copied constant.
  ScaleMotion(const Factor &scale, Direction direction, int64_t maxGrowth,
              RoundingCache *cache);

  /// The convolutions and matrix products that the scale can reach.
  llvm::SmallVector<mlir::Operation *> getDestinations() const;
  /// Why the move cannot be made, or nothing if it can.
  const std::optional<std::string> &getObstacle() const { return obstacle; }

  /// Makes the move, and erases the product.
  void apply(mlir::RewriterBase &rewriter) const;

private:
  using Axis = std::optional<int64_t>;
  /// An operand that takes up the scale, along an axis of its op's result.
  struct Edit {
    mlir::Operation *op;
    unsigned operand;
    Axis axis;
  };

  void visitProducer(mlir::Value value, Axis axis);
  void visitUse(mlir::OpOperand &use, Axis axis);
  bool cross(mlir::Operation *op, Axis &axis);
  void editWeights(mlir::Operation *op, Axis axis);
  void editConstant(mlir::Operation *op, unsigned operand, Axis axis);
  void decline(std::string reason);

  const Factor &scale;
  bool isForward;
  int64_t maxGrowth;
  /// The values that are yet to be followed.
  llvm::SmallVector<std::pair<mlir::Value, Axis>> pending;
  llvm::SmallVector<Edit> edits;
  /// The elements of weights that the move would scale at run time.
  int64_t runTimeElements = 0;
  std::optional<std::string> obstacle;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_SIMPLIFY_SCALEMOTION_H
