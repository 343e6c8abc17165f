//===- BufferAxes.cpp - The axes behind flat addresses --------------------===//
//
// Fusion leaves each access one address, but cutting a buffer into tiles needs
// its axes. They follow from the strides. A padded 3x3 window over 8 by 8 reads
//
//   8 * i0 + i1 + 8 * i2 + i3 - 9
//   where 0 <= i0 + i2 - 1 < 8 and 0 <= i1 + i3 - 1 < 8
//
// Each bound becomes a term, which leaves `8 * row + column`. A column stays
// below 8, so it never carries into the rows, and 8 is the stride of an axis.
//
//===----------------------------------------------------------------------===//

#include "lib/nest/BufferAxes.h"

#include "lib/Support.h"

#include <set>

using namespace relayout;

Linear AxisIndex::toLinear() const {
  Linear sum{first, {}};
  for (const Summand &term : terms)
    sum = sum + term.index * term.factor;
  return sum;
}

Interval AxisIndex::getRange() const {
  Interval range{first, first};
  for (const Summand &term : terms)
    range.most += (term.count - 1) * term.factor;
  return range;
}

Interval AxisIndex::getRangeWithout(size_t loop, const Shape &extents) const {
  Interval range{first, first};
  for (Summand term : terms) {
    Interval own{0, term.count - 1};
    if (term.index[loop]) {
      term.index.set(loop, 0);
      own = term.index.range(extents);
    }
    range = range + own * term.factor;
  }
  return range;
}

/// How many times `index` is in `address`, if that covers all its loops, or 0.
static int64_t findFactor(const Linear &address, const Linear &index) {
  auto found = std::ranges::find_if(index.strides, std::identity());
  if (found == index.strides.end())
    return 0;
  int64_t factor = address[found - index.strides.begin()] / *found;
  for (size_t loop = 0; loop < index.strides.size(); ++loop)
    if (index[loop] && address[loop] != factor * index[loop])
      return 0;
  return factor;
}

/// The address of `access`, with a term for each bound and each other loop.
static AxisIndex splitIntoTerms(const Access &access, const Shape &extents) {
  AxisIndex whole;
  Linear rest = access.address;
  auto take = [&](Linear index, Interval range) {
    int64_t factor = findFactor(rest, index);
    if (!factor || range.least > range.most)
      return;
    index = factor > 0 ? index + -range.least : index * -1 + range.most;
    rest = rest + index * -std::abs(factor);
    whole.terms.push_back(
        {index, std::abs(factor), range.most - range.least + 1});
  };
  for (const std::vector<Bound> *list : {&access.bounds, &access.guards}) {
    for (const Bound &bound : *list) {
      Interval range = bound.index.range(extents);
      if (bound.holdsFor(range) != Truth::True)
        take(bound.index, {std::max<int64_t>(range.least, 0),
                           std::min(range.most, bound.limit - 1)});
    }
  }
  for (size_t loop = 0; loop < extents.size(); ++loop)
    if (extents[loop] > 1)
      take(Linear::variable(loop), {0, extents[loop] - 1});
  whole.first = rest.offset;
  return whole;
}

/// Whether `address` is a multiple of `stride`, plus a rest that stays below.
static bool splitsAt(const AxisIndex &address, int64_t stride) {
  int64_t reach = address.first - divFloor(address.first, stride) * stride;
  for (const AxisIndex::Summand &term : address.terms)
    if (term.factor % stride != 0)
      reach += (term.count - 1) * term.factor;
  return reach < stride;
}

/// Takes the multiples of `stride` out of `address`.
static AxisIndex takeAxis(AxisIndex &address, int64_t stride) {
  AxisIndex axis{divFloor(address.first, stride), {}};
  address.first -= axis.first * stride;
  for (AxisIndex::Summand &term : std::exchange(address.terms, {})) {
    bool belongs = term.factor % stride == 0;
    term.factor /= belongs ? stride : 1;
    (belongs ? axis : address).terms.push_back(std::move(term));
  }
  return axis;
}

BufferAxes::BufferAxes(absl::Span<const User> users) : indices(users.size()) {
  std::vector<AxisIndex> rests;
  std::set<int64_t, std::greater<>> candidates{1};
  for (auto [access, extents] : users)
    for (const AxisIndex::Summand &term :
         rests.emplace_back(splitIntoTerms(*access, *extents)).terms)
      candidates.insert(term.factor);
  for (int64_t stride : candidates) {
    if (!std::ranges::all_of(rests, [&](const AxisIndex &rest) {
          return splitsAt(rest, stride);
        }))
      continue;
    strides.push_back(stride);
    for (size_t user = 0; user < users.size(); ++user)
      indices[user].push_back(takeAxis(rests[user], stride));
  }
}
