//===- LoopNest.cpp - Linear expressions over loops -----------------------===//

#include "lib/nest/LoopNest.h"

#include "lib/machine/DotInstructions.h"

#include "absl/container/inlined_vector.h"

#include <bit>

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
bool BasicAccess<T>::isCutAlong(size_t loop) const {
  auto uses = [&](const BasicBound<T> &bound) {
    return bound.index[loop] != 0;
  };
  return std::ranges::any_of(bounds, uses) || std::ranges::any_of(guards, uses);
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

template <typename T>
Contraction::Axis BasicLoopNest<T>::getAxis(size_t loop) const {
  using enum Contraction::Axis;
  if (loop >= parallelLoops)
    return Depth;
  const BasicAccess<T> &data = accesses[contraction->data];
  auto movesScale = [&](const BasicAccess<T> &access) {
    return &access != &data && access.role == BasicAccess<T>::Role::Step &&
           access.variesAlong(loop);
  };
  auto movesField = [&](const BasicLinear<T> &index) {
    return index[loop] != 0;
  };
  bool movesData = data.variesAlong(loop),
       movesWeights = accesses[contraction->weights].variesAlong(loop) ||
                      (contraction->unpackWork &&
                       (std::ranges::any_of(accesses, movesScale) ||
                        std::ranges::any_of(indices, movesField)));
  if (movesData == movesWeights)
    return Batch;
  return movesData ? Row : Column;
}

template <typename T>
void BasicLoopNest<T>::setInstruction(const DotInstruction &instruction) {
  contraction->instruction = &instruction;
  stepWork = instruction.work;
  scratchRegisters = instruction.scratchRegisters;
}

LoopNest relayout::toTypical(const OpenNest &nest,
                             absl::Span<const int64_t> symbols) {
  LoopNest typical = toPlain(nest, symbols);
  for (int64_t &extent : typical.extents)
    extent = std::clamp<int64_t>(extent, 1, kMaxElements);
  return typical;
}

bool relayout::isFixed(const OpenNest &nest) {
  bool all = true;
  mapSizes(nest, [&](const Size &size) {
    all &= size.isConstant();
    return size;
  });
  return all;
}

OpenInterval relayout::getHull(const OpenInterval &a, const OpenInterval &b) {
  auto larger = [](const Size &x, const Size &y, int64_t otherwise) {
    if (isAtMost(y, x))
      return x;
    return isAtMost(x, y) ? y : otherwise;
  };
  return {-larger(-a.least, -b.least, kMaxElements),
          larger(a.most, b.most, kMaxElements)};
}

int64_t relayout::estimateFootprint(const Access &access,
                                    absl::Span<const int64_t> spans) {
  // From the shortest stride up, a loop either extends the touched run or
  // repeats it elsewhere.
  absl::InlinedVector<std::pair<int64_t, int64_t>, 16> loops;
  for (size_t loop = spans.size(); loop-- > 0;)
    if (spans[loop] > 1 && access.address[loop])
      loops.emplace_back(std::abs(access.address[loop]), spans[loop]);
  if (!std::ranges::is_sorted(loops))
    std::ranges::sort(loops);
  int64_t reach = 1;
  double elements = 1;
  for (auto [stride, span] : loops) {
    int64_t extended = reach + stride * (span - 1);
    elements *=
        std::min(static_cast<double>(span),
                 static_cast<double>(extended) / static_cast<double>(reach));
    reach = extended;
  }
  return static_cast<int64_t>(elements *
                              static_cast<double>(access.elementBytes));
}

bool relayout::hasPartner(const LoopNest &nest, const Access &store) {
  return store.role == AccessRole::Store &&
         std::ranges::any_of(nest.accesses, [&](const Access &other) {
           return other.role == store.role && other.buffer == store.buffer &&
                  other.address.strides == store.address.strides &&
                  std::abs(other.address.offset - store.address.offset) == 1;
         });
}

Shape relayout::getScheduleKey(const LoopNest &nest) {
  // A field that is added makes these bindings fail to compile, until it is in
  // the key or is known not to matter.
  const auto &[extents, parallelLoops, accesses, indices, accumulators,
               stepWork, finishWork, isReassociable, outerExtents,
               scratchRegisters, isRare, contraction] = nest;
  Shape key{std::ssize(extents),
            static_cast<int64_t>(parallelLoops),
            accumulators,
            std::bit_cast<int64_t>(stepWork),
            std::bit_cast<int64_t>(finishWork),
            isReassociable,
            scratchRegisters,
            isRare,
            contraction.has_value()};
  key.insert(key.end(), extents.begin(), extents.end());
  if (contraction)
    key.insert(key.end(), {contraction->data, contraction->weights,
                           contraction->instruction->getNumber(),
                           contraction->unpackWork});
  auto addStrides = [&](const Linear &linear) {
    for (size_t loop = 0; loop < extents.size(); ++loop)
      key.push_back(linear[loop]);
  };
  for (const auto &access : accesses) {
    const auto &[role, buffer, address, bounds, guards, isSkippable, indirect,
                 readable, elementBytes, isSeldomRead] = access;
    key.insert(key.end(),
               {static_cast<int64_t>(role), isSkippable, indirect.has_value(),
                isSeldomRead, elementBytes, std::ssize(bounds)});
    addStrides(address);
    key.push_back(hasPartner(nest, access));
    for (size_t loop = 0; loop < extents.size(); ++loop)
      key.push_back(access.dependsOn(loop) + access.variesAlong(loop));
    for (const auto &[index, limit] : bounds) {
      auto [least, most] = nest.getRange(index);
      key.insert(key.end(), {index.offset, limit, least, most});
      addStrides(index);
    }
  }
  return key;
}

template struct relayout::BasicLinear<int64_t>;
template struct relayout::BasicBound<int64_t>;
template struct relayout::BasicAccess<int64_t>;
template struct relayout::BasicLoopNest<int64_t>;
template struct relayout::BasicLinear<Size>;
template struct relayout::BasicBound<Size>;
template struct relayout::BasicAccess<Size>;
template struct relayout::BasicLoopNest<Size>;
