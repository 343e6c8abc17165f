//===- OpenTiling.cpp - Cutting a loop of open extent into tiles ----------===//

#include "passes/cpu/OpenTiling.h"

using namespace mlir;
using namespace relayout;

/// Adds `limit` to a list of which only the largest counts.
static void keepLargest(Sizes &limits, const Size &limit) {
  if (llvm::any_of(limits,
                   [&](const Size &other) { return isAtMost(limit, other); }))
    return;
  llvm::erase_if(limits,
                 [&](const Size &other) { return isAtMost(other, limit); });
  limits.push_back(limit);
}

OpenTiling::OpenTiling(Invariants &invariants, const OpenNest &nest,
                       size_t loop, int64_t lanes, ArrayRef<int64_t> steps,
                       ArrayRef<const OpenBound *> candidates) {
  // The interior starts at the largest of one list, and ends at the negative of
  // the largest of the other. Both count steps.
  Size total = divCeil(nest.extents[loop], lanes);
  Sizes starts{0}, ends{-divFloor(nest.extents[loop], lanes)};
  for (const OpenBound *bound : candidates) {
    OpenLinear others = bound->index;
    Size stride = others[loop];
    if (stride == 0 || !stride.isConstant())
      continue;
    others.set(loop, 0);
    OpenInterval rest = nest.getRange(others);
    OpenInterval allowed{-rest.least, bound->limit - 1 - rest.most};
    if (isAtMost(stride, 0))
      std::tie(allowed, stride) = std::pair(allowed * -1, -stride);
    keepLargest(starts, divCeil(allowed.least, stride * lanes));
    keepLargest(ends, -divFloor(divFloor(allowed.most, stride) + 1, lanes));
    bounds.push_back(bound);
  }

  ImplicitLocOpBuilder &b = invariants.b;
  Value next = count = invariants.getValue(0);
  auto addRun = [&](Value end, int64_t size, bool isInterior) {
    Value width = invariants.getValue(size);
    Value tiles = b.createOrFold<arith::DivUIOp>(
        b.createOrFold<arith::SubIOp>(end, next), width);
    Value first =
        std::exchange(count, b.createOrFold<arith::AddIOp>(count, tiles));
    runs.push_back({invariants.getExpr(first), invariants.getExpr(count),
                    invariants.getExpr(next), size, isInterior});
    next = b.createOrFold<arith::AddIOp>(
        next, b.createOrFold<arith::MulIOp>(tiles, width));
  };
  Value last = invariants.getValue(total), start = next, end = last;
  for (const Size &limit : starts)
    start = b.createOrFold<arith::MaxSIOp>(start, invariants.getValue(limit));
  if (starts != Sizes{0})
    addRun(b.createOrFold<arith::MinSIOp>(start, last), 1, false);
  for (const Size &limit : ends)
    end = b.createOrFold<arith::MinSIOp>(end, invariants.getValue(-limit));
  end = b.createOrFold<arith::MaxSIOp>(end, next);
  for (int64_t size : steps)
    addRun(end, size, true);
  if (steps.back() > 1 || ends != Sizes{-total})
    addRun(last, 1, false);
}
