//===- SimplifyNest.cpp - The canonical form of a loop nest ---------------===//

#include "lib/nest/LoopNest.h"

using namespace relayout;

template <typename T, typename Visitor>
static void forEachLinear(BasicLoopNest<T> &nest, const Visitor &visit) {
  for (BasicAccess<T> &access : nest.accesses) {
    visit(access.address);
    for (auto *bounds : {&access.bounds, &access.guards})
      for (BasicBound<T> &bound : *bounds)
        visit(bound.index);
  }
  std::ranges::for_each(nest.indices, visit);
}

template <typename T>
static const BasicAccess<T> &getFirstStore(const BasicLoopNest<T> &nest) {
  return *std::ranges::find(nest.accesses, AccessRole::Store,
                            &BasicAccess<T>::role);
}

static std::vector<size_t> listLoops(size_t count) {
  std::vector<size_t> loops(count);
  std::iota(loops.begin(), loops.end(), 0);
  return loops;
}

/// Keeps the loops in `order`, and sets the others to 0.
template <typename T>
static void selectLoops(BasicLoopNest<T> &nest,
                        const std::vector<size_t> &order) {
  std::vector<BasicLinear<T>> oldLoops(nest.extents.size());
  std::vector<T> extents;
  for (size_t loop : order) {
    oldLoops[loop] = BasicLinear<T>::variable(extents.size());
    extents.push_back(nest.extents[loop]);
  }
  for (size_t outer = 0; outer < nest.outerExtents.size(); ++outer)
    oldLoops.push_back(BasicLinear<T>::variable(extents.size() + outer));
  nest.substituteLoops(oldLoops);
  nest.extents = extents;
  nest.parallelLoops = std::ranges::count_if(
      order, [&](size_t loop) { return loop < nest.parallelLoops; });
}

template <typename T>
static void dropUnitLoops(BasicLoopNest<T> &nest) {
  std::vector<size_t> loops = listLoops(nest.extents.size());
  std::erase_if(loops, [&](size_t loop) { return nest.extents[loop] == 1; });
  selectLoops(nest, loops);
}

/// Shortens each loop that alone decides whether the only store happens.
template <typename T>
static void cropLoops(BasicLoopNest<T> &nest) {
  if (std::ranges::count(nest.accesses, AccessRole::Store,
                         &BasicAccess<T>::role) != 1)
    return;
  for (const BasicBound<T> &guard : getFirstStore(nest).guards) {
    const std::vector<T> &strides = guard.index.strides;
    auto found = std::ranges::find_if(
        strides, [](const T &stride) { return stride != 0; });
    size_t loop = found - strides.begin();
    if (std::ranges::count(strides, T(0)) + 1 != std::ssize(strides) ||
        !Size(*found).isConstant() || !isAtMost(T(1), *found) ||
        loop >= nest.extents.size())
      continue;
    // An end that is not known to be within the loop stays where it is.
    T first = divCeil(-guard.index.offset, *found);
    T end = divCeil(guard.limit - guard.index.offset, *found);
    if (!isAtMost(T(0), first))
      first = 0;
    if (!isAtMost(end, nest.extents[loop]))
      end = nest.extents[loop];
    if (getMagnitude(end - first) <= 0)
      continue;
    nest.extents[loop] = end - first;
    forEachLinear(nest, [&](BasicLinear<T> &linear) {
      linear.offset += first * linear[loop];
    });
  }
}

/// Merges neighbouring loops that every expression sees as one.
template <typename T>
static void mergeLoops(BasicLoopNest<T> &nest) {
  for (size_t inner = 1; inner < nest.extents.size(); ++inner) {
    bool isOne = inner != nest.parallelLoops;
    forEachLinear(nest, [&](BasicLinear<T> &linear) {
      isOne &= linear[inner - 1] == linear[inner] * nest.extents[inner];
    });
    if (isOne)
      nest.extents[inner] *= std::exchange(nest.extents[inner - 1], 1);
  }
  dropUnitLoops(nest);
}

template <typename T>
void BasicLoopNest<T>::simplify() {
  dropUnitLoops(*this);
  cropLoops(*this);
  for (BasicAccess<T> &access : accesses)
    for (auto *bounds : {&access.bounds, &access.guards})
      std::erase_if(*bounds, [&](const BasicBound<T> &bound) {
        return bound.holdsFor(getRange(bound.index)) == Truth::True;
      });
  dropUnitLoops(*this);

  const BasicLinear<T> &result = getFirstStore(*this).address;
  std::vector<size_t> order = listLoops(extents.size());
  std::ranges::sort(order.begin(), order.begin() + parallelLoops, {},
                    [&](size_t loop) {
                      return std::pair(-getMagnitude(result[loop]), loop);
                    });
  selectLoops(*this, order);
  mergeLoops(*this);
}

template void BasicLoopNest<int64_t>::simplify();
template void BasicLoopNest<Size>::simplify();
