//===- WinogradTiles.h - One way to tile a convolution ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_ALGORITHM_WINOGRADTILES_H
#define RELAYOUT_PASSES_ALGORITHM_WINOGRADTILES_H

#include "passes/support/PlainBuilder.h"

namespace relayout {

/// Winograd's algorithm for `op`, with `tile` outputs along each axis. An axis
/// with a tile of 1 stays *direct*: its taps join the sum over the channels.
class WinogradTiles {
public:
  WinogradTiles(nn::ConvOp op, Shape tile);

  /// The tiles for which there are matrices. Unless `points` is 0, each axis
  /// has that many or is direct, and as few as possible are.
  static std::vector<Shape> list(const Window &window, int64_t points);

  const Shape &getTile() const { return tile; }
  /// The transform of the input, the products, and the transform of those.
  std::array<Workload, 3> getWorkloads() const;
  /// The bytes by which the transformed weights exceed the filter's.
  int64_t getGrowth() const;
  mlir::Value build(PlainBuilder &graph);

private:
  mlir::Value transformKernel(PlainBuilder &graph);

  nn::ConvOp op;
  Shape tile, input, kernel, result;
  /// The window's axes are divided between the transforms and the products.
  Window transformed, direct;
  int64_t points = 1;
  /// The shapes of the products' data, weights and result.
  Shape before, weights, after;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_ALGORITHM_WINOGRADTILES_H
