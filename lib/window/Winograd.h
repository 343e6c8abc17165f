//===- Winograd.h - Minimal filtering along one axis ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_WINOGRAD_H
#define RELAYOUT_LIB_WINDOW_WINOGRAD_H

#include "absl/types/span.h"

#include <cstdint>
#include <vector>

namespace relayout {

/// Winograd's F(tile, size): `tile` outputs of a filter `g` with `size` taps
/// are `output * ((kernel * g) . (input * d))`, for `points` inputs `d`. That
/// takes `points = tile + size - 1` multiplications.
struct Winograd {
  using Matrix = std::vector<std::vector<double>>;

  /// Over all axes. More lose too much accuracy, and no longer fit in registers
  /// at all.
  static constexpr int64_t kMaxPoints = 36;

  /// Whether there are accurate matrices. F(1, 1) leaves an axis as it is.
  static bool exists(int64_t tile, int64_t size);
  /// Whether those of several axes exist in integers too, and take bytes to
  /// points of 16 bits.
  static bool isExact(absl::Span<const int64_t> tiles,
                      absl::Span<const int64_t> sizes);
  /// `inIntegers`, every entry is whole, and the outputs are `scale` times too
  /// large.
  Winograd(int64_t tile, int64_t size, bool inIntegers = false);

  /// Points by points, points by size, and tile by points.
  Matrix input, kernel, output;
  int64_t scale = 1;
};

/// Divides a multiple of `divisor` of which only the low 32 bits are left. An
/// odd factor has an inverse modulo 2^32, and a shift takes the rest:
///
///   x / 576  =  x * inverse(9) >> 6       if the quotient has 26 bits
struct ExactDivision {
  explicit ExactDivision(int64_t divisor);

  int32_t apply(int64_t multiple) const {
    return static_cast<int32_t>(multiple * static_cast<uint64_t>(inverse)) >>
           shift;
  }
  /// The quotients must be less than this in size.
  int64_t getLimit() const { return int64_t{1} << (31 - shift); }

  int shift;
  int32_t inverse;
};

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_WINOGRAD_H
