//===- WinogradGuard.h - Keeping Winograd's errors local --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_ALGORITHM_WINOGRADGUARD_H
#define RELAYOUT_PASSES_ALGORITHM_WINOGRADGUARD_H

#include "passes/support/PlainBuilder.h"

namespace relayout {

/// Finds the outputs of a convolution that Winograd's algorithm may have
/// spoiled, and sums those directly.
class WinogradGuard {
public:
  /// `tile` has the outputs of a tile along each axis.
  WinogradGuard(const Workload &conv, const Shape &tile);

  /// What it costs while nothing is spoiled.
  double estimate(const Target &target) const;
  /// `fast` builds the result of `op` by Winograd's algorithm. It is not used
  /// where `isSmall` holds, which may be null.
  mlir::Value build(PlainBuilder &graph, nn::ConvOp op, mlir::Value isSmall,
                    llvm::function_ref<mlir::Value()> fast) const;

private:
  /// Adds up the channels of each group.
  Workload getChannelSum() const;
  mlir::Value findEnergy(PlainBuilder &graph, mlir::Value data,
                         mlir::Value filter) const;

  /// Sums the energy along one axis: over an output's reach in even channels,
  /// and over its window in odd ones. The last gives their excess instead.
  struct Sum {
    Tensor makeStencil(int64_t groups) const;

    Workload conv;
    /// The taps of the reach before those of the window, and the window's.
    int64_t lead, size;
  };

  Workload conv;
  std::vector<Sum> sums;
};

/// What `fast` builds where `isSound` holds, and seldom the direct sum of `op`.
mlir::Value buildFallback(PlainBuilder &graph, nn::ConvOp op,
                          mlir::Value isSound,
                          llvm::function_ref<mlir::Value()> fast);

/// Gives the op that defines `value` the unit attribute `name`.
mlir::Value mark(mlir::Value value, llvm::StringRef name);

} // namespace relayout

#endif // RELAYOUT_PASSES_ALGORITHM_WINOGRADGUARD_H
