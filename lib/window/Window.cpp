//===- Window.cpp - The geometry of sliding windows -----------------------===//

#include "lib/window/Padding.h"

using namespace relayout;

Size relayout::countPositions(const WindowAxis &axis, const Size &extent,
                              bool ceilMode) {
  int64_t overhang = axis.padAfter - axis.span() + axis.stride;
  if (!ceilMode)
    return divFloor(extent + axis.padBefore + overhang, axis.stride);
  return divCeil(extent + axis.padBefore + std::min<int64_t>(overhang, 0),
                 axis.stride);
}

Size relayout::countCovered(const WindowAxis &axis, const Size &positions) {
  return (positions - 1) * axis.stride + axis.span() - axis.padBefore -
         axis.padAfter;
}

int64_t WindowAxis::positions(int64_t extent, bool ceilMode) const {
  return extent == kDynamic
             ? kDynamic
             : countPositions(*this, extent, ceilMode).toExtent();
}

int64_t WindowAxis::coveredExtent(int64_t count) const {
  return count == kDynamic ? kDynamic : countCovered(*this, count).toExtent();
}

static absl::Status checkList(const char *name, absl::Span<const int64_t> list,
                              size_t length, int64_t least) {
  Shape values(list.begin(), list.end());
  if (!list.empty() && list.size() != length)
    return invalid(name, " ", toString(values), " must have ", length,
                   " entries");
  for (int64_t value : list)
    if (value < least || value > kMaxElements)
      return invalid(name, " ", toString(values), " must be from ", least,
                     " to ", kMaxElements);
  return absl::OkStatus();
}

absl::StatusOr<Window> relayout::makeWindow(absl::Span<const int64_t> sizes,
                                            absl::Span<const int64_t> strides,
                                            absl::Span<const int64_t> dilations,
                                            absl::Span<const int64_t> pads) {
  size_t rank = sizes.size();
  absl::Status status = checkList("window sizes", sizes, rank, 1);
  status.Update(checkList("strides", strides, rank, 1));
  status.Update(checkList("dilations", dilations, rank, 1));
  status.Update(checkList("pads", pads, 2 * rank, -kMaxElements));
  if (!status.ok())
    return status;
  Window window;
  for (size_t i = 0; i < rank; ++i) {
    window.push_back({.size = sizes[i],
                      .stride = strides.empty() ? 1 : strides[i],
                      .dilation = dilations.empty() ? 1 : dilations[i],
                      .padBefore = pads.empty() ? 0 : pads[i],
                      .padAfter = pads.empty() ? 0 : pads[rank + i]});
    if (window.back().span() > kMaxElements)
      return invalid("a window of ", window.back().span(),
                     " elements is larger than ", kMaxElements);
  }
  return window;
}

static std::pair<Size, Size> splitPadding(const Size &total, OddPad odd) {
  Size before = odd == OddPad::After ? divFloor(total, 2) : divCeil(total, 2);
  return {before, total - before};
}

std::pair<Size, Size> relayout::getSamePads(const WindowAxis &axis,
                                            const Size &extent, OddPad odd) {
  Size total =
      (divCeil(extent, axis.stride) - 1) * axis.stride + axis.span() - extent;
  return splitPadding(axis.span() < axis.stride ? getMaximum(total, 0) : total,
                      odd);
}

void relayout::padToSame(WindowAxis &axis, int64_t extent, OddPad odd) {
  auto [before, after] = getSamePads(axis, extent, odd);
  axis.padBefore = before.getConstantPart();
  axis.padAfter = after.getConstantPart();
}

void relayout::padToCover(WindowAxis &axis, int64_t positions, int64_t extent,
                          int64_t outputPadding, OddPad odd) {
  int64_t full = (positions - 1) * axis.stride + axis.span();
  axis.padBefore =
      splitPadding(std::max<int64_t>(full + outputPadding - extent, 0), odd)
          .first.getConstantPart();
  axis.padAfter = full - axis.padBefore - extent;
}

bool relayout::hasPadding(const Window &window) {
  return std::ranges::any_of(window, [](const WindowAxis &axis) {
    return axis.padBefore > 0 || axis.padAfter > 0;
  });
}
