//===- Winograd.h - Minimal filtering along one axis ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_WINOGRAD_H
#define RELAYOUT_LIB_WINDOW_WINOGRAD_H

#include <cstdint>
#include <vector>

namespace relayout {

/// Winograd's F(tile, size): `tile` outputs of a filter `g` with `size` taps
/// are `output * ((kernel * g) . (input * d))`, for `points` inputs `d`. That
/// takes `points = tile + size - 1` multiplications.
struct Winograd {
  using Matrix = std::vector<std::vector<double>>;

  /// Whether there are accurate matrices. F(1, 1) leaves an axis as it is.
  static bool exists(int64_t tile, int64_t size);
  Winograd(int64_t tile, int64_t size);

  /// Points by points, points by size, and tile by points.
  Matrix input, kernel, output;
};

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_WINOGRAD_H
