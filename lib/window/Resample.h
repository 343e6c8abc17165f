//===- Resample.h - The taps of an interpolation ----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_RESAMPLE_H
#define RELAYOUT_LIB_WINDOW_RESAMPLE_H

#include <cstdint>
#include <optional>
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

  bool interpolates() const {
    return filter == Filter::Linear || filter == Filter::Cubic;
  }

  int64_t inputExtent;
  int64_t outputExtent;
  Filter filter;
  /// Output `i` samples the input at `origin + i * step`.
  double origin;
  double step;
  double cubicCoefficient;
  /// Drops taps outside the input, instead of repeating the edge for them.
  bool excludeOutside;
  /// How many times wider than usual the filter is, against aliasing.
  double width = 1;
};

/// `output[i]` is the sum over `t < taps` of `weights[i * taps + t] *
/// input[indices[i * taps + t]]`.
struct ResampleTable {
  /// How often it repeats each element, if that is all it does.
  std::optional<int64_t> getRepeats(int64_t inputExtent) const;

  int64_t taps = 1;
  std::vector<int64_t> indices;
  std::vector<double> weights;
};

ResampleTable makeResampleTable(const Resampling &resampling);

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_RESAMPLE_H
