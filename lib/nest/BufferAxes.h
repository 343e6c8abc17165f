//===- BufferAxes.h - The axes behind flat addresses ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_NEST_BUFFERAXES_H
#define RELAYOUT_LIB_NEST_BUFFERAXES_H

#include "lib/nest/LoopNest.h"

#include "absl/types/span.h"

namespace relayout {

/// Where an access is along one axis of its buffer.
struct AxisIndex {
  /// `factor * index`, where `index` is from 0 to below `count` at every point
  /// at which the access happens.
  struct Summand {
    OpenLinear index;
    Size factor, count;
  };

  OpenLinear toLinear() const;
  /// The positions at which the access happens.
  OpenInterval getRange() const;
  /// Those less the share of `loop`, whose own term may reach into padding.
  OpenInterval getRangeWithout(size_t loop, const Sizes &extents) const;

  Size first;
  std::vector<Summand> terms;
};

/// A flat buffer as an array with the most axes that no access runs across, at
/// any size.
struct BufferAxes {
  /// An access, and the extents of its loops.
  using User = std::pair<const OpenAccess *, const Sizes *>;

  explicit BufferAxes(absl::Span<const User> users);

  /// From the longest, down to 1.
  Sizes strides;
  /// For each user, and each axis.
  std::vector<std::vector<AxisIndex>> indices;
};

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_BUFFERAXES_H
