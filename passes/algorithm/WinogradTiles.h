//===- WinogradTiles.h - One way to tile a convolution ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_ALGORITHM_WINOGRADTILES_H
#define RELAYOUT_PASSES_ALGORITHM_WINOGRADTILES_H

#include "passes/support/PlainBuilder.h"

namespace relayout {

/// Winograd's algorithm for a convolution, with `tile` outputs along each axis.
/// An axis with a tile of 1 stays *direct*: its taps join the sum over the
/// channels. Any other that has a stride is first split into its *phases*,
/// which become channels.
class WinogradTiles {
public:
  WinogradTiles(const Workload &conv, Shape tile);

  /// The tiles for which there are matrices. Unless `points` is 0, each axis
  /// has that many or is direct, and as few as possible are.
  static std::vector<Shape> list(const Workload &conv, int64_t points);

  /// For bytes: the sums must be less than this in size.
  int64_t getLargestSum() const;
  /// Infinity if a tensor would be too large.
  double estimate(const Target &target) const;
  /// The bytes of the transformed weights, which are kept beside the filter.
  int64_t getGrowth() const;
  mlir::Value build(PlainBuilder &graph, nn::ConvOp op, const Sizes &sizes,
                    const Target &target) const;

private:
  mlir::Value buildTiles(PlainBuilder &graph, nn::ConvOp op, const Sizes &sizes,
                         mlir::Value isSmall) const;
  /// Whether a run has too few results to gain. Null if their count is fixed.
  mlir::Value buildIsSmall(PlainBuilder &graph, const Sizes &sizes,
                           const Target &target) const;
  mlir::Value readData(PlainBuilder &graph, nn::ConvOp op,
                       const Sizes &sizes) const;
  mlir::Value splitPhases(PlainBuilder &graph, mlir::Value value,
                          const Sizes &positions) const;
  mlir::Value transformKernel(PlainBuilder &graph, mlir::Value kernel) const;

  Workload conv;
  /// Whether it is of bytes, and so exact.
  bool inIntegers;
  Shape tile, phases;
  /// The window's axes are divided between the transforms and the products.
  Window transformed, direct;
  int64_t points = 1;
  /// The shapes of the products' data, weights and result.
  Shape before, weights, after;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_ALGORITHM_WINOGRADTILES_H
