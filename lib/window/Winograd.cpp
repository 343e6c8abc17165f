//===- Winograd.cpp - Minimal filtering along one axis --------------------===//
//
// The matrices are those of Toom-Cook multiplication, transposed: polynomials
// are evaluated at some finite points and at infinity, then interpolated.
//
//===----------------------------------------------------------------------===//

#include "lib/window/Winograd.h"

#include <bit>
#include <cassert>
#include <cmath>

using namespace relayout;

/// Opposite points are neighbours, so that their sums can share work. Points
/// close to 1 in size keep the rounding error small.
static std::vector<double> getFinitePoints(int64_t points,
                                           bool inIntegers = false) {
  switch (points) {
  case 4:
    return {0, 1, -1};
  case 6:
    if (inIntegers)
      return {0, 1, -1, 2, -2};
    return {0, 0.625, -0.625, 1.5, -1.5};
  case 8:
    return {0, 0.5, -0.5, 1, -1, 2, -2};
  default:
    return {};
  }
}

bool Winograd::exists(int64_t tile, int64_t size) {
  if (tile <= 1 || size <= 1)
    return tile == 1 && size == 1;
  return tile <= 8 && size <= 8 && !getFinitePoints(tile + size - 1).empty();
}

bool Winograd::isExact(absl::Span<const int64_t> tiles,
                       absl::Span<const int64_t> sizes) {
  // A point is at most 10 times as large as a byte for 6 points, and 2 for 4.
  int64_t points = 1;
  for (size_t axis = 0; axis < tiles.size(); ++axis) {
    if (tiles[axis] + sizes[axis] - 1 > 6)
      return false;
    points *= tiles[axis] + sizes[axis] - 1;
  }
  return points <= kMaxPoints;
}

Winograd::Winograd(int64_t tile, int64_t size, bool inIntegers) : output(tile) {
  assert(exists(tile, size) && "no points for this filter");
  std::vector<double> roots = getFinitePoints(tile + size - 1, inIntegers);
  size_t points = roots.size() + 1;
  // The least multiple of what the polynomials below are at their own points.
  if (inIntegers && points > 1)
    scale = points == 4 ? 2 : 24;
  for (size_t point = 0; point < points; ++point) {
    bool isInfinity = point == roots.size();
    auto power = [&](int64_t exponent, int64_t count) {
      if (isInfinity)
        return exponent == count - 1 ? 1.0 : 0.0;
      return std::pow(roots[point], static_cast<double>(exponent));
    };

    // The polynomial that is 0 at every other finite point, and its value here.
    std::vector<double> &polynomial = input.emplace_back(points);
    polynomial[0] = 1;
    double value = 1;
    for (size_t other = 0; other < roots.size(); ++other) {
      if (other == point)
        continue;
      for (size_t i = points; i-- > 0;)
        polynomial[i] =
            (i ? polynomial[i - 1] : 0) - roots[other] * polynomial[i];
      value *= isInfinity ? 1 : roots[point] - roots[other];
    }

    // In the kernel, the scale of the point at infinity would outgrow 16 bits.
    auto factor = static_cast<double>(scale);
    kernel.emplace_back();
    for (int64_t tap = 0; tap < size; ++tap)
      kernel.back().push_back(power(tap, size) * (isInfinity ? 1 : factor) /
                              value);
    for (int64_t i = 0; i < tile; ++i)
      output[i].push_back(power(i, tile) * (isInfinity ? factor : 1));
  }
}

ExactDivision::ExactDivision(int64_t divisor)
    : shift(std::countr_zero<uint64_t>(divisor)) {
  // An odd number is its own inverse in 3 bits, and each of Newton's steps
  // doubles those.
  auto odd = static_cast<uint32_t>(divisor >> shift), guess = odd;
  while (guess * odd != 1)
    guess *= 2 - guess * odd;
  inverse = static_cast<int32_t>(guess);
}
