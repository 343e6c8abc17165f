//===- Phases.cpp - Stride phases of a transposed convolution -------------===//

#include "lib/window/Phases.h"

#include "lib/Support.h"

using namespace relayout;

std::optional<Phases> relayout::splitIntoPhases(const WindowAxis &axis,
                                                bool mergeRuns) {
  int64_t stride = axis.stride;
  if (axis.size < stride || std::gcd(stride, axis.dilation) != 1)
    return std::nullopt;

  // Before cropping, input x and tap t meet at x * stride + t * dilation. That
  // is phase (t * dilation) mod stride at position x + (t * dilation) / stride.
  std::vector<std::vector<int64_t>> tapsOfPhase(stride);
  for (int64_t tap = axis.size - 1; tap >= 0; --tap)
    tapsOfPhase[tap * axis.dilation % stride].push_back(tap);

  // The kept outputs lie at positions from `first` to (extent - 1) + `beyond`.
  int64_t first = divFloor(axis.padBefore, stride);
  int64_t lastOutput = axis.span() - 1 - axis.padAfter;
  int64_t beyond = divFloor(lastOutput, stride);

  Phases phases;
  phases.interleave = {.size = stride,
                       .stride = stride,
                       .padBefore = axis.padBefore - first * stride,
                       .padAfter = (beyond + 1) * stride - 1 - lastOutput};
  for (const std::vector<int64_t> &taps : tapsOfPhase) {
    WindowAxis window{
        .size = std::ssize(taps),
        .dilation = taps.size() > 1 ? axis.dilation : 1,
        .padBefore = taps.front() * axis.dilation / stride - first,
        .padAfter = beyond - taps.back() * axis.dilation / stride};
    if (!mergeRuns || phases.runs.empty() ||
        phases.runs.back().window != window)
      phases.runs.push_back({window, {}});
    phases.runs.back().taps.push_back(taps);
  }
  return phases;
}
