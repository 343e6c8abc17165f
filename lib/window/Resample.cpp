//===- Resample.cpp - The taps of an interpolation ------------------------===//

#include "lib/window/Resample.h"

#include <algorithm>
#include <cmath>

using namespace relayout;
using Filter = Resampling::Filter;

/// Removes the rounding error of `origin + i * step` at the points where the
/// nearest element changes, which are the multiples of one half.
static double snapToHalves(double position) {
  double snapped = std::round(position * 2) / 2;
  return std::abs(position - snapped) < 1e-6 ? snapped : position;
}

static double nearestElement(Filter filter, double position) {
  switch (filter) {
  case Filter::Ceil:
    return std::ceil(position);
  case Filter::RoundDown:
    return std::ceil(position - 0.5);
  case Filter::RoundUp:
    return std::floor(position + 0.5);
  default:
    return std::floor(position);
  }
}

/// The triangle filter, or Keys' cubic one.
static double filterWeight(const Resampling &resampling, double distance) {
  double x = std::abs(distance);
  if (resampling.filter == Filter::Linear)
    return std::max(0.0, 1 - x);
  double a = resampling.cubicCoefficient;
  if (x <= 1)
    return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

ResampleTable relayout::makeResampleTable(const Resampling &resampling) {
  auto last = static_cast<double>(resampling.inputExtent - 1);
  bool interpolates = resampling.interpolates();
  double width = resampling.width;
  double radius = width * (resampling.filter == Filter::Cubic ? 2 : 1);

  ResampleTable table;
  if (interpolates)
    table.taps = 2 * static_cast<int64_t>(std::ceil(radius));
  auto addTap = [&](double element, double weight) {
    table.indices.push_back(
        static_cast<int64_t>(std::clamp(element, 0.0, last)));
    table.weights.push_back(weight);
  };
  for (int64_t i = 0; i < resampling.outputExtent; ++i) {
    double position = snapToHalves(resampling.origin +
                                   static_cast<double>(i) * resampling.step);
    if (!interpolates) {
      addTap(nearestElement(resampling.filter, position), 1);
      continue;
    }
    double first = std::floor(position) - std::ceil(radius) + 1;
    double total = 0;
    for (int64_t tap = 0; tap < table.taps; ++tap) {
      double element = first + static_cast<double>(tap);
      bool isDropped =
          resampling.excludeOutside && (element < 0 || element > last);
      addTap(element, isDropped ? 0
                                : filterWeight(resampling,
                                               (element - position) / width));
      total += table.weights.back();
    }
    if (total != 0)
      std::for_each(table.weights.end() - table.taps, table.weights.end(),
                    [&](double &weight) { weight /= total; });
  }
  return table;
}

std::optional<int64_t> ResampleTable::getRepeats(int64_t inputExtent) const {
  int64_t count = std::ssize(indices), repeats = count / inputExtent;
  if (taps != 1 || count % inputExtent != 0)
    return std::nullopt;
  for (int64_t i = 0; i < count; ++i)
    if (indices[i] != i / repeats)
      return std::nullopt;
  return repeats;
}
