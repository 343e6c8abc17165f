//===- Resample.h - The taps of an interpolation ----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_RESAMPLE_H
#define RELAYOUT_LIB_WINDOW_RESAMPLE_H

#include <cstdint>
#include <vector>

namespace relayout {

/// How one axis is resized.
struct Resampling {
  enum class Filter : uint8_t {
    Floor,
    Ceil,
    RoundDown,
    RoundUp,
    Linear,
    Cubic
  };

  int64_t inputExtent;
  int64_t outputExtent;
  Filter filter;
  /// Output `i` samples the input at `origin + i * step`.
  double origin;
  double step;
  double cubicCoefficient;
  /// Drops taps outside the input, instead of repeating the edge for them.
  bool excludeOutside;
  /// Widens the filter by `step` when shrinking.
  bool antialias;
};

/// `output[i]` is the sum over `t < taps` of `weights[i * taps + t] *
/// input[indices[i * taps + t]]`.
struct ResampleTable {
  int64_t taps = 1;
  std::vector<int64_t> indices;
  std::vector<double> weights;
};

ResampleTable makeResampleTable(const Resampling &resampling);

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_RESAMPLE_H
