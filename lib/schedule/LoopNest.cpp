//===- LoopNest.cpp - Linear expressions over loops -----------------------===//

#include "lib/schedule/LoopNest.h"

using namespace relayout;

template <typename T>
BasicLinear<T> BasicLinear<T>::variable(size_t index) {
  BasicLinear linear;
  linear.set(index, 1);
  return linear;
}

template <typename T>
std::vector<BasicLinear<T>> BasicLinear<T>::variables(size_t count) {
  std::vector<BasicLinear> all(count);
  for (size_t i = 0; i < count; ++i)
    all[i] = variable(i);
  return all;
}

template <typename T>
void BasicLinear<T>::set(size_t index, const T &stride) {
  if (index >= strides.size())
    strides.resize(index + 1);
  strides[index] = stride;
}

template <typename T>
bool BasicLinear<T>::isConstant() const {
  return std::ranges::count(strides, T(0)) == std::ssize(strides);
}

template <typename T>
BasicLinear<T> BasicLinear<T>::operator+(const BasicLinear &other) const {
  BasicLinear sum = *this + other.offset;
  for (size_t i = 0; i < other.strides.size(); ++i)
    sum.set(i, sum[i] + other[i]);
  return sum;
}

template <typename T>
BasicLinear<T> BasicLinear<T>::operator*(const T &factor) const {
  BasicLinear scaled{offset * factor, strides};
  for (T &stride : scaled.strides)
    stride *= factor;
  return scaled;
}

template <typename T>
BasicLinear<T>
BasicLinear<T>::compose(const std::vector<BasicLinear> &values) const {
  BasicLinear composed{offset, {}};
  for (size_t i = 0; i < strides.size(); ++i)
    if (strides[i] != 0)
      composed = composed + values[i] * strides[i];
  return composed;
}

template <typename T>
T BasicLinear<T>::change(const Shape &step) const {
  T total = 0;
  for (size_t i = 0; i < std::min(step.size(), strides.size()); ++i)
    if (step[i])
      total += strides[i] * step[i];
  return total;
}

template <typename T>
BasicInterval<T> BasicLinear<T>::range(const std::vector<T> &extents) const {
  BasicInterval<T> values{offset, offset};
  for (size_t i = 0; i < std::min(extents.size(), strides.size()); ++i)
    if (strides[i] != 0)
      values = values + BasicInterval<T>{0, extents[i] - 1} * strides[i];
  return values;
}

template <typename T>
std::string BasicLinear<T>::str() const {
  auto write = [](const Size &size) {
    return size.isConstant() ? size.str() : "(" + size.str() + ")";
  };
  std::string text = write(offset);
  for (size_t i = 0; i < strides.size(); ++i)
    if (strides[i] != 0)
      absl::StrAppend(&text, getMagnitude(strides[i]) > 0 ? "+" : "",
                      write(strides[i]), "*i", i);
  return text;
}

template <typename T>
Truth BasicBound<T>::holdsFor(const BasicInterval<T> &values) const {
  if (isAtMost(values.most, T(-1)) || isAtMost(limit, values.least))
    return Truth::False;
  return isAtMost(T(0), values.least) && isAtMost(values.most + 1, limit)
             ? Truth::True
             : Truth::Unknown;
}

template <typename T>
void BasicAccess<T>::substituteLoops(
    const std::vector<BasicLinear<T>> &oldLoops) {
  address = address.compose(oldLoops);
  for (std::vector<BasicBound<T>> *list : {&bounds, &guards})
    for (BasicBound<T> &bound : *list)
      bound.index = bound.index.compose(oldLoops);
  if (!indirect)
    return;
  std::vector<bool> varies;
  for (size_t old = 0; old < indirect->size(); ++old) {
    const std::vector<T> &strides = oldLoops[old].strides;
    varies.resize(std::max(varies.size(), strides.size()));
    for (size_t loop = 0; loop < strides.size(); ++loop)
      varies[loop] = varies[loop] || (strides[loop] != 0 && (*indirect)[old]);
  }
  indirect = std::move(varies);
}

template <typename T>
bool BasicAccess<T>::variesAlong(size_t loop) const {
  auto uses = [&](const BasicBound<T> &bound) {
    return bound.index[loop] != 0;
  };
  return dependsOn(loop) || std::ranges::any_of(bounds, uses) ||
         std::ranges::any_of(guards, uses);
}

template <typename T>
BasicInterval<T>
BasicLoopNest<T>::getRange(const BasicLinear<T> &linear) const {
  std::vector<T> all = extents;
  all.insert(all.end(), outerExtents.begin(), outerExtents.end());
  return linear.range(all);
}

template <typename T>
void BasicLoopNest<T>::substituteLoops(
    const std::vector<BasicLinear<T>> &oldLoops) {
  for (BasicAccess<T> &access : accesses)
    access.substituteLoops(oldLoops);
  for (BasicLinear<T> &index : indices)
    index = index.compose(oldLoops);
}

template struct relayout::BasicLinear<int64_t>;
template struct relayout::BasicBound<int64_t>;
template struct relayout::BasicAccess<int64_t>;
template struct relayout::BasicLoopNest<int64_t>;
template struct relayout::BasicLinear<Size>;
template struct relayout::BasicBound<Size>;
template struct relayout::BasicAccess<Size>;
template struct relayout::BasicLoopNest<Size>;
