//===- Window.h - The geometry of sliding windows ---------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_WINDOW_H
#define RELAYOUT_LIB_WINDOW_H

#include <cstdint>
#include <vector>

namespace relayout {

/// A sliding window along one spatial axis. At position `p`, tap `t` touches
/// element `p * stride + t * dilation - padBefore`. A negative pad crops.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;

  /// The distance from the first tap to the last, both included.
  int64_t span() const { return (size - 1) * dilation + 1; }
  int64_t element(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - padBefore;
  }
  /// The number of positions over `extent` elements. With `ceilMode`, a last
  /// window that overhangs counts too, unless it starts in the padding.
  int64_t positions(int64_t extent, bool ceilMode = false) const;
  /// The number of elements that `count` positions cover, padding excluded:
  /// the output extent of a transposed convolution.
  int64_t coveredExtent(int64_t count) const;

  bool operator==(const WindowAxis &) const = default;
};

using Window = std::vector<WindowAxis>;

} // namespace relayout

#endif // RELAYOUT_LIB_WINDOW_H
