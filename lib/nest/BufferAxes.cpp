//===- BufferAxes.cpp - The axes behind flat addresses --------------------===//
//
// Cutting a buffer into tiles needs axes on which all its accesses agree. Those
// of the tensors will not do, as a reshape reads one buffer with other axes
// than it was written with. So they are taken from the strides. A padded 3x3
// window over 8 by 8 reads
//
//   8 * i0 + i1 + 8 * i2 + i3 - 9
//   where 0 <= i0 + i2 - 1 < 8 and 0 <= i1 + i3 - 1 < 8
//
// Each bound becomes a term, which leaves `8 * row + column`. A column stays
// below 8, so it never carries into the rows, and 8 is the stride of an axis.
// With an open width in place of 8, the same is proved for all its values.
//
//===----------------------------------------------------------------------===//

#include "lib/nest/BufferAxes.h"

#include "lib/Support.h"

#include <set>

using namespace relayout;

OpenLinear AxisIndex::toLinear() const {
  OpenLinear sum{first, {}};
  for (const Summand &term : terms)
    sum = sum + term.index * term.factor;
  return sum;
}

OpenInterval AxisIndex::getRange() const {
  OpenInterval range{first, first};
  for (const Summand &term : terms)
    range.most += (term.count - 1) * term.factor;
  return range;
}

OpenInterval AxisIndex::getRangeWithout(size_t loop,
                                        const Sizes &extents) const {
  OpenInterval range{first, first};
  for (Summand term : terms) {
    OpenInterval own{0, term.count - 1};
    if (term.index[loop] != 0) {
      term.index.set(loop, 0);
      own = term.index.range(extents);
    }
    range = range + own * term.factor;
  }
  return range;
}

/// How many times `index` is in `address`, if that covers all its loops, or 0.
static Size findFactor(const OpenLinear &address, const OpenLinear &index) {
  std::optional<Size> factor;
  for (size_t loop = 0; loop < index.strides.size(); ++loop) {
    if (index[loop] == 0)
      continue;
    std::optional<Size> own = divideExactly(address[loop], index[loop]);
    if (!own || own != factor.value_or(*own))
      return 0;
    factor = own;
  }
  return factor.value_or(0);
}

/// The address of `access`, with a term for each bound and each other loop.
static AxisIndex splitIntoTerms(const OpenAccess &access,
                                const Sizes &extents) {
  AxisIndex whole;
  OpenLinear rest = access.address;
  auto take = [&](OpenLinear index, const OpenInterval &range) {
    Size factor = findFactor(rest, index);
    if (factor == 0 || isAtMost(range.size(), 0))
      return;
    bool rises = getMagnitude(factor) > 0 || isAtMost(0, factor);
    index = rises ? index + -range.least : index * -1 + range.most;
    factor = rises ? factor : -factor;
    rest = rest + index * -factor;
    whole.terms.push_back({index, factor, range.size()});
  };
  for (const std::vector<OpenBound> *list : {&access.bounds, &access.guards}) {
    for (const OpenBound &bound : *list) {
      OpenInterval range = bound.index.range(extents);
      if (bound.holdsFor(range) != Truth::True)
        take(bound.index,
             {isAtMost(0, range.least) ? range.least : 0,
              isAtMost(range.most, bound.limit - 1) ? range.most
                                                    : bound.limit - 1});
    }
  }
  for (size_t loop = 0; loop < extents.size(); ++loop)
    if (extents[loop] != 1)
      take(OpenLinear::variable(loop), {0, extents[loop] - 1});
  whole.first = rest.offset;
  return whole;
}

/// Takes the multiples of `stride` out of `address`. Nothing unless what is
/// left is sure to stay below it.
static std::optional<AxisIndex> takeAxis(AxisIndex &address,
                                         const Size &stride) {
  // An open quotient is only a guess, which the end checks.
  AxisIndex axis{stride.isConstant()
                     ? divFloor(address.first, stride)
                     : divideExactly(address.first, stride)
                           .value_or(static_cast<int64_t>(std::clamp(
                               getMagnitude(address.first) /
                                   std::max(getMagnitude(stride), 1.0),
                               0.0, double{kMaxElements})))};
  address.first -= axis.first * stride;
  for (AxisIndex::Summand &term : std::exchange(address.terms, {})) {
    std::optional<Size> factor = divideExactly(term.factor, stride);
    term.factor = factor.value_or(term.factor);
    (factor ? axis : address).terms.push_back(std::move(term));
  }
  if (OpenBound{{}, stride}.holdsFor(address.getRange()) != Truth::True)
    return std::nullopt;
  return axis;
}

BufferAxes::BufferAxes(absl::Span<const User> users) : indices(users.size()) {
  std::vector<AxisIndex> rests;
  auto isLonger = [](const Size &a, const Size &b) {
    return getMagnitude(a) > getMagnitude(b);
  };
  std::set<Size, decltype(isLonger)> candidates{1};
  for (auto [access, extents] : users)
    for (const AxisIndex::Summand &term :
         rests.emplace_back(splitIntoTerms(*access, *extents)).terms)
      candidates.insert(term.factor);
  for (const Size &stride : candidates) {
    std::vector<AxisIndex> left, taken;
    for (const AxisIndex &rest : rests) {
      std::optional<AxisIndex> axis = takeAxis(left.emplace_back(rest), stride);
      if (!axis)
        break;
      taken.push_back(*std::move(axis));
    }
    if (taken.size() < users.size())
      continue;
    rests = std::move(left);
    strides.push_back(stride);
    for (size_t user = 0; user < users.size(); ++user)
      indices[user].push_back(std::move(taken[user]));
  }
}
