//===- WindowKernel.cpp - Depthwise, pooling and elementwise kernels ------===//
//
// Neighbouring threads take neighbouring results, so their loads coalesce. Each
// slides its window over a few results with the taps unrolled, and CSE then
// leaves one load for each element and each weight.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "lib/Support.h"

using namespace mlir;
using namespace relayout;

/// The lanes of the `offset`th vector of the tile at `origin`.
static SmallVector<Point, kGpuLanes> listResults(ThreadBuilder &b,
                                                 const WindowSchedule &window,
                                                 Point origin, int64_t offset) {
  if (offset)
    origin.shift[window.loop] = offset;
  return listLanes(origin, b.nest.parallelLoops - 1, window.lanes);
}

/// Emits the reduction from `loop` inwards, for the tile at `origin`.
static SmallVector<Value> emitReduction(ThreadBuilder &b,
                                        const WindowSchedule &window,
                                        Point origin, size_t loop,
                                        ValueRange accumulators) {
  if (loop < window.firstUnrolled)
    return b.loop(b.integer(0), b.nest.extents[loop], 1, accumulators,
                  [&](Value index, ValueRange carried) {
                    origin.starts[loop] = index;
                    return emitReduction(b, window, origin, loop + 1, carried);
                  });
  SmallVector<Value> results = accumulators;
  Shape taps = toShape(ArrayRef(b.nest.extents).drop_front(loop));
  forEachIndex(taps, [&](const Shape &tap) {
    llvm::copy(tap, origin.shift.begin() + loop);
    Value *own = results.begin();
    for (int64_t offset = 0; offset < window.tile; ++offset)
      for (const Point &point : listResults(b, window, origin, offset))
        own =
            llvm::copy(b.step(point, ArrayRef(own, b.nest.accumulators)), own);
  });
  return results;
}

/// Whether any result of the tile at `origin` is needed. Null if all are.
static Value findNeed(ThreadBuilder &b, const WindowSchedule &window,
                      const Point &origin) {
  kernel::NeedOp need = b.stage.need;
  if (!need)
    return {};
  Value isNone;
  for (int64_t offset = 0; offset < window.tile; ++offset)
    for (const Point &point : listResults(b, window, origin, offset))
      isNone = b.both(isNone, b.evaluate(need->getOperands(), point)[0]);
  return arith::XOrIOp::create(b, isNone,
                               arith::ConstantIntOp::create(b, 1, 1));
}

/// The first `repeated` results of the tile are not stored, if that is given.
static void emitWindowTile(ThreadBuilder &b, const WindowSchedule &window,
                           const Point &origin, Value repeated) {
  if (b.stage.isSequential())
    return b.runSequentially(origin);
  SmallVector<Value> results;
  for (int64_t offset = 0; offset < window.tile; ++offset)
    for (const Point &point : listResults(b, window, origin, offset))
      results.append(b.start(point));
  if (!results.empty())
    results = emitReduction(b, window, origin, b.nest.parallelLoops, results);
  size_t count = results.size() / window.tile;
  for (int64_t offset = 0; offset < window.tile; ++offset)
    b.finish(listResults(b, window, origin, offset),
             ArrayRef(results).slice(offset * count, count),
             repeated ? b.isBelow(repeated, offset + 1) : Value());
}

void relayout::emitBody(ThreadBuilder &b, const WindowSchedule &window,
                        int64_t threads) {
  const OpenNest &nest = b.nest;
  Sizes counts = ArrayRef(nest.extents).take_front(nest.parallelLoops);
  if (window.lanes > 1)
    counts.back() = divFloor(counts.back(), window.lanes);
  if (window.tile > 1)
    counts[window.loop] = divCeil(counts[window.loop], window.tile);
  Value number = b.add(b.mul(b.block, threads), b.thread);
  Size total = product(counts);

  b.when(isMultiple(total, threads) ? Value() : b.isBelow(number, total), [&] {
    Point origin = b.getOrigin();
    for (size_t loop = counts.size(); loop-- > 0;) {
      origin.starts[loop] = loop ? b.rem(number, counts[loop]) : number;
      number = b.div(number, counts[loop]);
    }
    if (window.lanes > 1) {
      Value &start = origin.starts[counts.size() - 1];
      start = b.mul(start, window.lanes);
    }
    // A last tile that would overhang moves back, and stores only what is new.
    Value repeated;
    if (window.tile > 1) {
      Value &start = origin.starts[window.loop];
      Value wanted = start = b.mul(start, window.tile);
      if (const Size &extent = nest.extents[window.loop];
          !isMultiple(extent, window.tile)) {
        start = b.min(wanted, extent - window.tile);
        repeated = arith::SubIOp::create(b, wanted, start);
      }
    }

    b.when(findNeed(b, window, origin),
           [&] { emitWindowTile(b, window, origin, repeated); });
  });
}
