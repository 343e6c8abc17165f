//===- Rounding.h - Where a rewrite may change the last bit -----*- C++ -*-===//
//
// Most rewrites of floats change their last bit, which is harmless until it
// meets an op that magnifies it:
//
//   floor(41 / 41) is 1, but floor(41 * (1 / 41)) is 0.
//   A convolution of squares is never negative, but by Winograd's algorithm it
//   may be, and its root is then NaN.
//   x / max(|x|, 1e-12) is 0 in a region of zeros, but has length 1 if any
//   noise got there.
//
// Such a rewrite first asks whether its result reaches one.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SUPPORT_ROUNDING_H
#define RELAYOUT_PASSES_SUPPORT_ROUNDING_H

#include "relayout/dialects/nn/NN.h"

#include "mlir/IR/PatternMatch.h"

#include <optional>
#include <string>

namespace relayout {

/// What is known of the values that earlier questions have followed. With it,
/// asking about every op of a long run of sums takes linear time. It must
/// listen to any rewriter that erases ops meanwhile.
struct RoundingCache : mlir::RewriterBase::Listener {
  void notifyOperationErased(mlir::Operation *op) override;

  /// By a value and what has become of an error on the way there.
  llvm::DenseMap<std::pair<mlir::Value, unsigned>, std::optional<std::string>>
      reasons;
};

/// Why a rewrite must keep the rounding of `value`, or nothing if it need not.
///
/// It must if `value` reaches a comparison, a rounding, a cast to integers, a
/// root, a logarithm or a divisor, through ops that keep elements apart or
/// only pool them. A comparison does not count if it steers selects that are
/// continuous, nor do the last three if their operand stays clear of zero.
/// A sum of squares passes rounding on unless a bias keeps its terms from all
/// being zero, so a norm counts if its epsilon is under 1e-6.
std::optional<std::string>
findReasonToKeepRounding(mlir::Value value, RoundingCache *cache = nullptr);

/// Why the larger errors of Winograd's algorithm would matter in `conv`, beyond
/// that, or nothing.
///
/// They spread into regions of zeros, so are followed up to the first bias,
/// through products too. There a norm of part of an image needs an epsilon of
/// 1e-4. They also matter if the weights are so large that they are worth a
/// thousandth, and the result reaches an exponential, which makes a relative
/// error of an absolute one, or if both the data and the result are quantized.
std::optional<std::string> findReasonToKeepSmallErrors(nn::ConvOp conv);

/// Whether `value` reaches an exponential with no product on the way. Its
/// absolute error then matters, however large it is itself.
bool feedsExponential(mlir::Value value);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_ROUNDING_H
