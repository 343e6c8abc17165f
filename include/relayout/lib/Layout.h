//===- Layout.h - The algebra of tensor layouts -----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_LAYOUT_H
#define RELAYOUT_LIB_LAYOUT_H

#include "absl/status/statusor.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace relayout {

/// The extents of a tensor.
using Shape = std::vector<int64_t>;

/// An extent that is known only at run time. Equal to MLIR's marker.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

/// Says how the logical axes of a tensor map to its physical dimensions.
///
/// Each axis has one outer dimension. A blocked axis also has an inner one, and
/// its logical index is `outer * block + inner`. The last block may be partial:
/// `logical extent = blocks * block - padding`. A block may itself be cut in
/// two, as that of 16 input channels is in `OIHW4i16o4i`.
class Layout {
public:
  /// The most logical axes that a layout can name.
  static constexpr int kMaxRank = 8;

  /// The letters of the axes, in logical order: `NCHW`, `OIHW` or `GOIHW`. The
  /// notation affects only how a layout is written, not what it equals.
  enum class Notation : uint8_t { Data, Kernel, GroupedKernel };

  /// A physical dimension.
  struct Dim {
    int axis;
    /// The extent of an inner dimension, and 0 for an outer one.
    int64_t block;
    bool operator==(const Dim &) const = default;
  };

  /// The layout of a scalar.
  Layout() = default;

  /// The layout whose dimensions are the logical axes in order.
  static Layout plain(int rank, Notation notation = Notation::Data);
  /// The unblocked layout whose dimensions are the axes in `order`.
  static Layout ordered(const std::vector<int> &order,
                        Notation notation = Notation::Data);
  /// `NWC`, `NHWC` and so on. Needs a rank of at least 2.
  static Layout channelsLast(int rank);
  /// Reads `NHWC`, `OIHW16i16o` or `NCHW16c, pad C = 8`.
  static absl::StatusOr<Layout> parse(std::string_view text);

  /// The order and blocks alone, such as `NCHW16c`.
  std::string name() const;
  /// The text that `parse` reads back, padding included.
  std::string str() const;
  char letter(int axis) const;

  int rank() const { return static_cast<int>(paddings.size()); }
  int physicalRank() const { return static_cast<int>(dimensions.size()); }
  const std::vector<Dim> &dims() const { return dimensions; }
  Notation notation() const { return letters; }

  int outerDim(int axis) const;
  /// The first, if the axis is blocked twice.
  std::optional<int> innerDim(int axis) const;
  /// The last inner dimension of an axis that is blocked twice.
  std::optional<int> secondInnerDim(int axis) const;
  bool hasDoubleBlocks() const;
  /// The block size of `axis`, or 0 if it is not blocked.
  int64_t block(int axis) const;
  int64_t padding(int axis) const { return paddings[axis]; }
  bool isBlocked(int axis) const { return block(axis) != 0; }
  bool isPlain() const { return *this == plain(rank()); }
  bool hasPadding() const;

  /// Blocks `axis` by `size`. A new inner dimension goes last; an existing one
  /// keeps its place, and a second one goes.
  Layout withBlock(int axis, int64_t size) const;
  /// Blocks an unblocked `axis` without moving data: the inner dimension comes
  /// right after the outer one.
  Layout withBlockInPlace(int axis, int64_t size) const;
  /// Cuts the block of `axis`, which `size` divides, in two. The new dimension
  /// goes last.
  Layout withSecondBlock(int axis, int64_t size) const;
  Layout withoutBlock(int axis) const;
  Layout withNotation(Notation notation) const;
  /// Sets the padding that a tensor of shape `logical` needs. Fails if a
  /// blocked axis is dynamic.
  std::optional<Layout> fitTo(const Shape &logical) const;
  /// The layout of the same memory once the axes are transposed, so that new
  /// axis `i` is old axis `permutation[i]`.
  Layout transposed(const std::vector<int64_t> &permutation) const;
  /// The layout of the same memory once `axis` is read as the two axes
  /// `(groups, groupSize)`. Fails if a block would straddle a group's edge, or
  /// is cut in two.
  std::optional<Layout> splitAxis(int axis, int64_t groupSize) const;
  /// The same pattern for another number of spatial axes, so that `NHWC` gives
  /// `NWC` for rank 3. Fails unless the spatial axes are adjacent, in order and
  /// unblocked.
  std::optional<Layout> withRank(int newRank) const;

  /// Requires a layout that fits `logical`.
  Shape physicalShape(const Shape &logical) const;
  /// Fails, with the offending numbers, if no tensor in this layout has the
  /// shape `physical`.
  absl::StatusOr<Shape> logicalShape(const Shape &physical) const;
  /// For each axis and logical index, its share of the element's row-major
  /// offset. The offset of an element is the sum over its axes.
  std::vector<std::vector<int64_t>> offsetTables(const Shape &logical) const;
  /// Whether a tensor of shape `logical` has the same bytes in both layouts.
  bool sameBytesAs(const Layout &other, const Shape &logical) const;

  bool operator==(const Layout &other) const {
    return dimensions == other.dimensions && paddings == other.paddings;
  }

private:
  std::vector<Dim> dimensions;
  std::vector<int64_t> paddings;
  Notation letters = Notation::Data;
};

/// The layouts of an op: one for each operand, then one for each result.
using Layouts = std::vector<Layout>;

} // namespace relayout

#endif // RELAYOUT_LIB_LAYOUT_H
