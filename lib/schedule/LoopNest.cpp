//===- LoopNest.cpp - Linear expressions over loops -----------------------===//

#include "lib/schedule/LoopNest.h"

#include "lib/Support.h"

using namespace relayout;

Linear Linear::variable(size_t index) {
  Linear linear;
  linear.set(index, 1);
  return linear;
}

void Linear::set(size_t index, int64_t stride) {
  if (index >= strides.size())
    strides.resize(index + 1);
  strides[index] = stride;
}

bool Linear::isConstant() const {
  return std::ranges::count(strides, 0) == std::ssize(strides);
}

Linear Linear::operator+(const Linear &other) const {
  Linear sum = *this + other.offset;
  for (size_t i = 0; i < other.strides.size(); ++i)
    sum.set(i, sum[i] + other[i]);
  return sum;
}

Linear Linear::operator*(int64_t factor) const {
  Linear scaled{offset * factor, strides};
  for (int64_t &stride : scaled.strides)
    stride *= factor;
  return scaled;
}

Linear Linear::compose(const std::vector<Linear> &values) const {
  Linear composed{offset, {}};
  for (size_t i = 0; i < strides.size(); ++i)
    if (strides[i])
      composed = composed + values[i] * strides[i];
  return composed;
}

int64_t Linear::change(const Shape &step) const {
  int64_t total = 0;
  for (size_t i = 0; i < step.size(); ++i)
    total += (*this)[i] * step[i];
  return total;
}

Interval Linear::range(const Shape &extents) const {
  Interval values{offset, offset};
  for (size_t i = 0; i < extents.size(); ++i)
    values = values + Interval{0, extents[i] - 1} * (*this)[i];
  return values;
}

std::string Linear::str() const {
  std::string text = absl::StrCat(offset);
  for (size_t i = 0; i < strides.size(); ++i)
    if (strides[i])
      absl::StrAppend(&text, strides[i] > 0 ? "+" : "", strides[i], "*i", i);
  return text;
}

std::vector<Linear> relayout::getVariables(size_t count) {
  std::vector<Linear> variables(count);
  for (size_t i = 0; i < count; ++i)
    variables[i] = Linear::variable(i);
  return variables;
}

Truth Bound::holdsFor(Interval values) const {
  if (values.most < 0 || values.least >= limit)
    return Truth::False;
  return values.least >= 0 && values.most < limit ? Truth::True
                                                  : Truth::Unknown;
}

void Access::substituteLoops(const std::vector<Linear> &oldLoops) {
  address = address.compose(oldLoops);
  for (std::vector<Bound> *list : {&bounds, &guards})
    for (Bound &bound : *list)
      bound.index = bound.index.compose(oldLoops);
  if (!indirect)
    return;
  std::vector<bool> varies;
  for (size_t old = 0; old < indirect->size(); ++old) {
    const Shape &strides = oldLoops[old].strides;
    varies.resize(std::max(varies.size(), strides.size()));
    for (size_t loop = 0; loop < strides.size(); ++loop)
      varies[loop] = varies[loop] || (strides[loop] && (*indirect)[old]);
  }
  indirect = std::move(varies);
}

bool Access::variesAlong(size_t loop) const {
  auto uses = [&](const Bound &bound) { return bound.index[loop] != 0; };
  return dependsOn(loop) || std::ranges::any_of(bounds, uses) ||
         std::ranges::any_of(guards, uses);
}

Interval LoopNest::getRange(const Linear &linear) const {
  Shape all = extents;
  all.insert(all.end(), outerExtents.begin(), outerExtents.end());
  return linear.range(all);
}

void LoopNest::substituteLoops(const std::vector<Linear> &oldLoops) {
  for (Access &access : accesses)
    access.substituteLoops(oldLoops);
  for (Linear &index : indices)
    index = index.compose(oldLoops);
}
