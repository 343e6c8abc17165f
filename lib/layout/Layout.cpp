//===- Layout.cpp - Deriving layouts and shapes ---------------------------===//

#include "relayout/lib/Layout.h"

#include "lib/Support.h"

#include <cassert>

using namespace relayout;

Layout Layout::plain(int rank, Notation notation) {
  Layout layout;
  layout.dimensions.resize(rank);
  for (int axis = 0; axis < rank; ++axis)
    layout.dimensions[axis].axis = axis;
  layout.paddings.resize(rank);
  layout.letters = notation;
  return layout;
}

Layout Layout::ordered(const std::vector<int> &order, Notation notation) {
  Layout layout = plain(static_cast<int>(order.size()), notation);
  for (size_t dim = 0; dim < order.size(); ++dim)
    layout.dimensions[dim].axis = order[dim];
  return layout;
}

Layout Layout::channelsLast(int rank) {
  assert(rank >= 2 && "no channel axis");
  Layout layout = plain(rank);
  std::rotate(layout.dimensions.begin() + 1, layout.dimensions.begin() + 2,
              layout.dimensions.end());
  return layout;
}

int Layout::outerDim(int axis) const {
  return static_cast<int>(std::ranges::find(dimensions, Dim{axis, 0}) -
                          dimensions.begin());
}

std::optional<int> Layout::innerDim(int axis) const {
  for (int dim = 0; dim < physicalRank(); ++dim)
    if (dimensions[dim].axis == axis && dimensions[dim].block)
      return dim;
  return std::nullopt;
}

std::optional<int> Layout::secondInnerDim(int axis) const {
  for (int dim = innerDim(axis).value_or(physicalRank()) + 1;
       dim < physicalRank(); ++dim)
    if (dimensions[dim].axis == axis)
      return dim;
  return std::nullopt;
}

bool Layout::hasDoubleBlocks() const {
  return std::ranges::any_of(dimensions, [&](Dim dim) {
    return dim.block && secondInnerDim(dim.axis);
  });
}

/// How far one step along `dim` moves along its axis.
static int64_t getStep(const Layout &layout, int dim) {
  int64_t step = 1;
  for (int inner = dim + 1; inner < layout.physicalRank(); ++inner)
    if (layout.dims()[inner].axis == layout.dims()[dim].axis)
      step *= layout.dims()[inner].block;
  return step;
}

int64_t Layout::block(int axis) const {
  std::optional<int> dim = innerDim(axis);
  return dim ? dimensions[*dim].block * getStep(*this, *dim) : 0;
}

bool Layout::hasPadding() const {
  return std::ranges::any_of(paddings, [](int64_t pad) { return pad != 0; });
}

Layout Layout::withBlock(int axis, int64_t size) const {
  Layout layout = *this;
  if (std::optional<int> dim = secondInnerDim(axis))
    layout.dimensions.erase(layout.dimensions.begin() + *dim);
  if (std::optional<int> dim = innerDim(axis))
    layout.dimensions[*dim].block = size;
  else
    layout.dimensions.push_back({axis, size});
  layout.paddings[axis] = 0;
  return layout;
}

Layout Layout::withBlockInPlace(int axis, int64_t size) const {
  assert(!isBlocked(axis) && "the axis has a block already");
  Layout layout = *this;
  layout.dimensions.insert(layout.dimensions.begin() + outerDim(axis) + 1,
                           {axis, size});
  return layout;
}

Layout Layout::withSecondBlock(int axis, int64_t size) const {
  assert(isBlocked(axis) && block(axis) % size == 0 && "no block to cut");
  Layout layout = withBlock(axis, block(axis) / size);
  layout.dimensions.push_back({axis, size});
  layout.paddings = paddings;
  return layout;
}

Layout Layout::withoutBlock(int axis) const {
  Layout layout = *this;
  std::erase_if(layout.dimensions,
                [&](Dim dim) { return dim.axis == axis && dim.block; });
  layout.paddings[axis] = 0;
  return layout;
}

Layout Layout::withNotation(Notation notation) const {
  Layout layout = *this;
  layout.letters = notation;
  return layout;
}

std::optional<Layout> Layout::fitTo(const Shape &logical) const {
  if (std::ssize(logical) != rank())
    return std::nullopt;
  Layout layout = *this;
  for (auto [axis, size] : dimensions) {
    if (!size)
      continue;
    if (logical[axis] == kDynamic)
      return std::nullopt;
    layout.paddings[axis] = roundUp(logical[axis], block(axis)) - logical[axis];
  }
  return layout;
}

Layout Layout::transposed(const std::vector<int64_t> &permutation) const {
  Layout layout = withNotation(Notation::Data);
  for (int axis = 0; axis < rank(); ++axis) {
    layout.paddings[axis] = paddings[permutation[axis]];
    for (int dim = 0; dim < physicalRank(); ++dim)
      if (dimensions[dim].axis == permutation[axis])
        layout.dimensions[dim].axis = axis;
  }
  return layout;
}

std::optional<Layout> Layout::splitAxis(int axis, int64_t groupSize) const {
  int64_t size = block(axis);
  bool blockHoldsGroups = size && size % groupSize == 0;
  if (secondInnerDim(axis) ||
      (size && !blockHoldsGroups && groupSize % size != 0))
    return std::nullopt;
  // Where a block is exactly one group, it is the group's members that it
  // holds, unless there is only one of them.
  if (size == groupSize && size > 1)
    blockHoldsGroups = false;

  Layout layout;
  layout.letters =
      letters == Notation::Kernel ? Notation::GroupedKernel : Notation::Data;
  layout.paddings = paddings;
  layout.paddings[axis] /= groupSize;
  layout.paddings.insert(layout.paddings.begin() + axis + 1, 0);
  std::vector<Dim> &dims = layout.dimensions;
  for (Dim dim : dimensions) {
    if (dim.axis != axis)
      dims.push_back({dim.axis + (dim.axis > axis ? 1 : 0), dim.block});
    else if (blockHoldsGroups && dim.block)
      dims.insert(dims.end(), {{axis, size / groupSize}, {axis + 1, 0}});
    else if (blockHoldsGroups)
      dims.push_back({axis, 0});
    else if (dim.block)
      dims.push_back({axis + 1, size});
    else
      dims.insert(dims.end(), {{axis, 0}, {axis + 1, 0}});
  }
  return layout;
}

std::optional<Layout> Layout::withRank(int newRank) const {
  if (newRank == rank())
    return *this;
  int firstSpatial = letters == Notation::GroupedKernel ? 3 : 2;
  if (std::min(rank(), newRank) <= firstSpatial || newRank > kMaxRank)
    return std::nullopt;
  int start = outerDim(firstSpatial);
  for (int axis = firstSpatial; axis < rank(); ++axis)
    if (isBlocked(axis) || outerDim(axis) != start + axis - firstSpatial)
      return std::nullopt;

  Layout layout = *this;
  std::erase_if(layout.dimensions,
                [&](Dim dim) { return dim.axis >= firstSpatial; });
  for (int axis = newRank - 1; axis >= firstSpatial; --axis)
    layout.dimensions.insert(layout.dimensions.begin() + start, {axis, 0});
  layout.paddings.resize(newRank, 0);
  return layout;
}

Shape Layout::physicalShape(const Shape &logical) const {
  assert(fitTo(logical) == *this && "the layout does not fit the shape");
  Shape physical;
  for (auto [axis, size] : dimensions) {
    if (size)
      physical.push_back(size);
    else if (isBlocked(axis))
      physical.push_back(divCeil(logical[axis], block(axis)));
    else
      physical.push_back(logical[axis]);
  }
  return physical;
}

absl::StatusOr<Shape> Layout::logicalShape(const Shape &physical) const {
  if (std::ssize(physical) != physicalRank())
    return invalid("layout ", name(), " has ", physicalRank(),
                   " dimensions, but shape ", toString(physical), " has ",
                   physical.size());
  Shape logical(rank());
  for (int axis = 0; axis < rank(); ++axis) {
    int64_t outer = logical[axis] = physical[outerDim(axis)];
    std::optional<int> inner = innerDim(axis);
    if (!inner)
      continue;
    std::string axisName(1, letter(axis));
    if (int last = secondInnerDim(axis).value_or(*inner);
        physical[*inner] != dimensions[*inner].block ||
        physical[last] != dimensions[last].block)
      return invalid("layout ", name(), " blocks axis ", axisName, " by ",
                     block(axis), ", which shape ", toString(physical),
                     " does not");
    if (outer == kDynamic)
      return invalid("blocked axis ", axisName, " must be static in shape ",
                     toString(physical));
    if (outer < 1 || outer > kMaxElements)
      return invalid("blocked axis ", axisName, " cannot have ", outer,
                     " blocks, as in shape ", toString(physical));
    logical[axis] = outer * block(axis) - padding(axis);
  }
  return logical;
}

std::vector<std::vector<int64_t>>
Layout::offsetTables(const Shape &logical) const {
  Shape strides = rowMajorStrides(physicalShape(logical));
  std::vector<std::vector<int64_t>> tables(rank());
  for (int dim = 0; dim < physicalRank(); ++dim) {
    auto [axis, size] = dimensions[dim];
    int64_t step = getStep(*this, dim);
    tables[axis].resize(logical[axis]);
    for (int64_t i = 0; i < logical[axis]; ++i)
      tables[axis][i] += (size ? i / step % size : i / step) * strides[dim];
  }
  return tables;
}

namespace {
/// A part of the order of memory that steps through one axis.
struct AxisStretch {
  int axis;
  int64_t step;
  int64_t extent;
  bool operator==(const AxisStretch &) const = default;
};
} // namespace

/// The dimensions that order memory, without unit ones and with neighbours
/// merged.
static std::vector<AxisStretch> getStretches(const Layout &layout,
                                             const Shape &logical) {
  Shape physical = layout.physicalShape(logical);
  std::vector<AxisStretch> stretches;
  for (int dim = 0; dim < layout.physicalRank(); ++dim) {
    auto [axis, size] = layout.dims()[dim];
    int64_t extent = physical[dim];
    int64_t step = getStep(layout, dim);
    if (extent == 1)
      continue;
    if (size && !stretches.empty() && stretches.back().axis == axis)
      stretches.back() = {axis, step, stretches.back().extent * extent};
    else
      stretches.push_back({axis, step, extent});
  }
  return stretches;
}

bool Layout::sameBytesAs(const Layout &other, const Shape &logical) const {
  return getStretches(*this, logical) == getStretches(other, logical);
}
