//===- Phases.h - Stride phases of a transposed convolution -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_PHASES_H
#define RELAYOUT_LIB_WINDOW_PHASES_H

#include "relayout/lib/Window.h"

#include <optional>

namespace relayout {

/// Consecutive phases that one stride-1 convolution computes together, because
/// they read the same input elements.
struct PhaseRun {
  /// The window of that convolution over the input.
  WindowAxis window;
  /// For each phase, the original kernel's tap behind each tap of `window`.
  std::vector<std::vector<int64_t>> taps;
};

/// One axis of a transposed convolution, split so that output element
/// `q * stride + phase` is a dense convolution at position `q`.
struct Phases {
  /// All the phases, in order.
  std::vector<PhaseRun> runs;
  /// The window that interleaves the phases and crops the result.
  WindowAxis interleave;
};

/// Fails if some phase has no tap. With `mergeRuns` off, each phase is a run.
std::optional<Phases> splitIntoPhases(const WindowAxis &axis, bool mergeRuns);

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_PHASES_H
