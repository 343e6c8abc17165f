//===- SimplifyNest.cpp - The canonical form of a loop nest ---------------===//

#include "lib/Support.h"
#include "lib/schedule/LoopNest.h"

using namespace relayout;

static void forEachLinear(LoopNest &nest,
                          const std::function<void(Linear &)> &visit) {
  for (Access &access : nest.accesses) {
    visit(access.address);
    for (std::vector<Bound> *bounds : {&access.bounds, &access.guards})
      for (Bound &bound : *bounds)
        visit(bound.index);
  }
  std::ranges::for_each(nest.indices, visit);
}

static const Access &getFirstStore(const LoopNest &nest) {
  return *std::ranges::find(nest.accesses, Access::Role::Store, &Access::role);
}

static std::vector<size_t> listLoops(const LoopNest &nest) {
  std::vector<size_t> loops(nest.extents.size());
  std::iota(loops.begin(), loops.end(), 0);
  return loops;
}

/// Keeps the loops in `order`, and sets the others to 0.
static void selectLoops(LoopNest &nest, const std::vector<size_t> &order) {
  std::vector<Linear> oldLoops(nest.extents.size());
  Shape extents;
  for (size_t loop : order) {
    oldLoops[loop] = Linear::variable(extents.size());
    extents.push_back(nest.extents[loop]);
  }
  for (size_t outer = 0; outer < nest.outerExtents.size(); ++outer)
    oldLoops.push_back(Linear::variable(extents.size() + outer));
  nest.substituteLoops(oldLoops);
  nest.extents = extents;
  nest.parallelLoops = std::ranges::count_if(
      order, [&](size_t loop) { return loop < nest.parallelLoops; });
}

static void dropUnitLoops(LoopNest &nest) {
  std::vector<size_t> loops = listLoops(nest);
  std::erase_if(loops, [&](size_t loop) { return nest.extents[loop] == 1; });
  selectLoops(nest, loops);
}

/// Shortens each loop that alone decides whether the only store happens.
static void cropLoops(LoopNest &nest) {
  if (std::ranges::count(nest.accesses, Access::Role::Store, &Access::role) !=
      1)
    return;
  for (const Bound &guard : getFirstStore(nest).guards) {
    const Shape &strides = guard.index.strides;
    auto found =
        std::ranges::find_if(strides, [](int64_t stride) { return stride; });
    size_t loop = found - strides.begin();
    if (std::ranges::count(strides, 0) + 1 != std::ssize(strides) ||
        *found < 0 || loop >= nest.extents.size())
      continue;
    int64_t offset = guard.index.offset;
    int64_t first = std::max<int64_t>(divCeil(-offset, *found), 0);
    int64_t end =
        std::min(divCeil(guard.limit - offset, *found), nest.extents[loop]);
    if (first >= end)
      continue;
    nest.extents[loop] = end - first;
    forEachLinear(
        nest, [&](Linear &linear) { linear.offset += first * linear[loop]; });
  }
}

/// Merges neighbouring loops that every expression sees as one.
static void mergeLoops(LoopNest &nest) {
  for (size_t inner = 1; inner < nest.extents.size(); ++inner) {
    bool isOne = inner != nest.parallelLoops;
    forEachLinear(nest, [&](Linear &linear) {
      isOne &= linear[inner - 1] == linear[inner] * nest.extents[inner];
    });
    if (isOne)
      nest.extents[inner] *= std::exchange(nest.extents[inner - 1], 1);
  }
  dropUnitLoops(nest);
}

void LoopNest::simplify() {
  dropUnitLoops(*this);
  cropLoops(*this);
  for (Access &access : accesses)
    for (std::vector<Bound> *bounds : {&access.bounds, &access.guards})
      std::erase_if(*bounds, [&](const Bound &bound) {
        return bound.holdsFor(getRange(bound.index)) == Truth::True;
      });
  dropUnitLoops(*this);

  const Linear &result = getFirstStore(*this).address;
  std::vector<size_t> order = listLoops(*this);
  std::ranges::sort(
      order.begin(), order.begin() + parallelLoops, {},
      [&](size_t loop) { return std::pair(-result[loop], loop); });
  selectLoops(*this, order);
  mergeLoops(*this);
}
