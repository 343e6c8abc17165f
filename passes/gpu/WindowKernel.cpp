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

/// Emits the reduction from `loop` inwards, for the tile at `origin`.
static SmallVector<Value> emitReduction(ThreadBuilder &b,
                                        const WindowSchedule &window,
                                        Point origin, size_t loop,
                                        ValueRange accumulators) {
  const Shape &extents = b.nest.extents;
  if (loop < window.firstUnrolled)
    return b.loop(b.integer(0), extents[loop], 1, accumulators,
                  [&](Value index, ValueRange carried) {
                    origin.starts[loop] = index;
                    return emitReduction(b, window, origin, loop + 1, carried);
                  });
  SmallVector<Value> results = accumulators;
  forEachIndex(ArrayRef(extents).drop_front(loop), [&](const Shape &tap) {
    for (int64_t offset = 0; offset < window.tile; ++offset) {
      Point point = origin;
      llvm::copy(tap, point.shift.begin() + loop);
      if (offset)
        point.shift[window.loop] = offset;
      int64_t count = b.nest.accumulators;
      auto own = MutableArrayRef(results).slice(offset * count, count);
      llvm::copy(b.step(point, own), own.begin());
    }
  });
  return results;
}

void relayout::emitBody(ThreadBuilder &b, const WindowSchedule &window,
                        int64_t threads) {
  const LoopNest &nest = b.nest;
  Shape counts = ArrayRef(nest.extents).take_front(nest.parallelLoops);
  if (window.tile > 1)
    counts[window.loop] = divCeil(counts[window.loop], window.tile);
  Value number = b.add(b.mul(b.block, threads), b.thread);
  int64_t total = product(counts);

  b.when(total % threads ? b.isBelow(number, total) : Value(), [&] {
    Point origin = b.getOrigin();
    for (size_t loop = counts.size(); loop-- > 0;) {
      origin.starts[loop] = loop ? b.rem(number, counts[loop]) : number;
      number = b.div(number, counts[loop]);
    }
    // A last tile that would overhang moves back, and stores only what is new.
    Value repeated;
    if (window.tile > 1) {
      Value &start = origin.starts[window.loop];
      Value wanted = start = b.mul(start, window.tile);
      if (int64_t extent = nest.extents[window.loop]; extent % window.tile) {
        start = b.min(wanted, extent - window.tile);
        repeated = arith::SubIOp::create(b, wanted, start);
      }
    }
    SmallVector<Point, 4> points(window.tile, origin);
    for (int64_t offset = 1; offset < window.tile; ++offset)
      points[offset].shift[window.loop] = offset;

    SmallVector<Value> results;
    for (const Point &point : points)
      results.append(b.start(point));
    if (!results.empty())
      results = emitReduction(b, window, origin, nest.parallelLoops, results);
    size_t count = results.size() / points.size();
    for (auto [offset, point] : llvm::enumerate(points))
      b.finish(point, ArrayRef(results).slice(offset * count, count),
               repeated ? b.isBelow(repeated, offset + 1) : Value());
  });
}
