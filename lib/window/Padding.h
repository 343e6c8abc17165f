//===- Padding.h - Checking windows and resolving their pads ----*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_PADDING_H
#define RELAYOUT_LIB_WINDOW_PADDING_H

#include "lib/size/Size.h"
#include "relayout/lib/Layout.h"
#include "relayout/lib/Window.h"

#include "absl/types/span.h"

namespace relayout {

/// Builds a window from lists with one entry for each axis. `pads` has all the
/// leading pads, then all the trailing ones. An empty list means the default.
absl::StatusOr<Window> makeWindow(absl::Span<const int64_t> sizes,
                                  absl::Span<const int64_t> strides,
                                  absl::Span<const int64_t> dilations,
                                  absl::Span<const int64_t> pads);

/// `WindowAxis::positions` and `coveredExtent`, for sizes that may be open.
Size countPositions(const WindowAxis &axis, const Size &extent,
                    bool ceilMode = false);
Size countCovered(const WindowAxis &axis, const Size &positions);

/// Which end gets the extra element of an odd amount of padding.
enum class OddPad : uint8_t { After, Before };

/// Pads so that there are `ceil(extent / stride)` positions.
void padToSame(WindowAxis &axis, int64_t extent, OddPad odd);
/// The same pads, for an extent that may be open if the window spans its
/// stride.
std::pair<Size, Size> getSamePads(const WindowAxis &axis, const Size &extent,
                                  OddPad odd);

/// Pads so that `positions` cover `extent` elements, of which the last
/// `outputPadding` are added after the pads are split between the ends.
void padToCover(WindowAxis &axis, int64_t positions, int64_t extent,
                int64_t outputPadding, OddPad odd);

bool hasPadding(const Window &window);

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_PADDING_H
