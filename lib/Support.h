//===- Support.h - Shape arithmetic and error helpers -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_SUPPORT_H
#define RELAYOUT_LIB_SUPPORT_H

#include "relayout/lib/Layout.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace relayout {

/// The most elements that one tensor may have. It also bounds every window
/// parameter, so that products of two of them fit in 64 bits.
inline constexpr int64_t kMaxElements = (int64_t{1} << 31) - 1;

template <typename... Parts>
absl::Status invalid(const Parts &...parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

inline std::string messageOf(const absl::Status &status) {
  return std::string(status.message());
}

/// Division by a positive number, rounding down or up for either sign of `a`.
inline int64_t divFloor(int64_t a, int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}
inline int64_t divCeil(int64_t a, int64_t b) { return -divFloor(-a, b); }
inline int64_t roundUp(int64_t a, int64_t b) { return divCeil(a, b) * b; }

inline bool isStatic(const Shape &shape) {
  return std::ranges::find(shape, kDynamic) == shape.end();
}

template <typename Range>
auto product(const Range &extents) {
  using Number = std::common_type_t<decltype(*extents.begin()), int64_t>;
  return std::accumulate(extents.begin(), extents.end(), Number{1},
                         std::multiplies<>());
}

/// Whether the static extents are valid and within `kMaxElements` together.
inline bool isWithinLimit(const Shape &shape) {
  int64_t count = 1;
  for (int64_t extent : shape) {
    if (extent == kDynamic || extent == 0)
      continue;
    if (extent < 0 || extent > kMaxElements / count)
      return false;
    count *= extent;
  }
  return true;
}

template <typename T>
std::vector<T> rowMajorStrides(const std::vector<T> &shape) {
  std::vector<T> strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i)
    strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

/// Writes a shape as `[1, 3, ?, ?]`.
inline std::string toString(const Shape &shape) {
  std::string text = "[";
  for (size_t i = 0; i < shape.size(); ++i)
    absl::StrAppend(&text, i ? ", " : "",
                    shape[i] == kDynamic ? "?" : absl::StrCat(shape[i]));
  return text + "]";
}

/// Fails unless a tensor can have this shape.
inline absl::Status checkShape(const Shape &shape) {
  if (shape.size() > Layout::kMaxRank)
    return invalid("a shape of ", shape.size(), " axes is past the limit of ",
                   Layout::kMaxRank);
  if (std::ranges::any_of(shape,
                          [](int64_t n) { return n < 0 && n != kDynamic; }))
    return invalid("shape ", toString(shape), " has a negative size");
  if (!isWithinLimit(shape))
    return invalid("shape ", toString(shape), " is past the limit of ",
                   kMaxElements, " elements");
  return absl::OkStatus();
}

/// Calls `visit` with each index of `shape`, in row-major order.
template <typename Visitor>
void forEachIndex(const Shape &shape, const Visitor &visit) {
  Shape index(shape.size(), 0);
  for (int64_t left = product(shape); left > 0; --left) {
    visit(static_cast<const Shape &>(index));
    for (size_t i = shape.size(); i-- > 0;) {
      if (++index[i] < shape[i])
        break;
      index[i] = 0;
    }
  }
}

} // namespace relayout

#endif // RELAYOUT_LIB_SUPPORT_H
