//===- ProductKernel.cpp - A convolution as an implicit matrix product ----===//
//
// The block walks along the reduction in slabs. It copies a slab of each factor
// to shared memory, padding included, and each thread adds the outer products
// of its own rows and columns. The next slab is loaded meanwhile, into
// registers.
//
// A thread's results along a side come in runs of up to 4, which it reads from
// shared memory and stores as vectors. Neighbouring threads have neighbouring
// runs.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "lib/Support.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace relayout;

namespace {
/// An element, or a vector, of each slab that this thread copies.
struct Copy {
  Point point;
  /// Its step within the slab, and its place in shared memory.
  Value step, slot;
  /// Null if every thread has one.
  Value exists;
};

/// One factor, as this thread sees it.
struct Factor : ProductSchedule::Side {
  int64_t getRun() const { return std::min(tile, kGpuLanes); }

  /// What the stage multiplies by.
  Value scalar;
  Size extent;
  /// The block's first element, and this thread's first within the block.
  Value first, own;
  Value shared;
  SmallVector<Copy, 0> copies;
};

class ProductEmitter {
public:
  ProductEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                 int64_t threads);
  void emit();

private:
  Value clamp(const Factor &factor, Value element, int64_t lanes);
  Value add(Value sum, Value term);
  void planCopies(Factor &factor);
  SmallVector<Value> fetchSlab(Value start);
  void shareSlab(ValueRange elements);
  SmallVector<Value> readTile(const Factor &factor, Value step);
  SmallVector<Value> multiplySlab(ValueRange sums);
  void finish(ValueRange sums);

  ThreadBuilder &b;
  const ProductSchedule &tiled;
  int64_t threads;
  std::array<Factor, 2> factors;
  Size depth;
  Type type;
  Point origin;
};
} // namespace

ProductEmitter::ProductEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                               int64_t threads)
    : b(b), tiled(tiled), threads(threads),
      factors{{{tiled.sides[0]}, {tiled.sides[1]}}},
      depth(tiled.depth.getExtent(b.nest)), origin(b.getOrigin()) {
  std::array<Value, 2> scalars = b.stage.factors;
  if (b.nest.contraction->data != factors[0].access)
    std::swap(scalars[0], scalars[1]);
  type = scalars[0].getType();
  Value block = b.block, thread = b.thread;
  for (auto [factor, scalar] : llvm::zip(factors, scalars)) {
    factor.scalar = scalar;
    factor.extent = factor.group.getExtent(b.nest);
    Size blocks = divCeil(factor.extent, factor.span());
    factor.first = b.mul(b.rem(block, blocks), factor.span());
    factor.own = b.mul(b.rem(thread, factor.threads), factor.getRun());
    factor.shared =
        b.function.borrowArray(tiled.slab * factor.getPitch(), type);
    block = b.div(block, blocks);
    thread = b.div(thread, factor.threads);
  }
  b.place(origin, tiled.batch.loops, block);
  for (Factor &factor : factors)
    planCopies(factor);
}

/// Elements past the edge repeat the last ones, and are never stored.
Value ProductEmitter::clamp(const Factor &factor, Value element,
                            int64_t lanes) {
  return isMultiple(factor.extent, factor.span())
             ? element
             : b.min(element, factor.extent - lanes);
}

Value ProductEmitter::add(Value sum, Value term) {
  return type.isF32() ? arith::AddFOp::create(b, sum, term) : b.add(sum, term);
}

void ProductEmitter::planCopies(Factor &factor) {
  // Neighbouring threads take neighbours in memory. All counts are powers of 2.
  int64_t size = factor.span() * tiled.slab / factor.lanes;
  int64_t run =
      (factor.runsAlongDepth ? tiled.slab : factor.span()) / factor.lanes;
  Value thread = size < threads ? b.rem(b.thread, size) : b.thread;
  for (int64_t taken = 0; taken < size; taken += threads) {
    Value step = b.add(b.div(thread, run), taken / run);
    Value element = b.mul(b.add(b.rem(thread, run), taken % run), factor.lanes);
    if (factor.runsAlongDepth)
      std::swap(step, element);
    Copy copy{origin, step, b.add(b.mul(step, factor.getPitch()), element),
              size < threads ? b.isBelow(b.thread, size) : Value()};
    b.place(copy.point, factor.group.loops,
            clamp(factor, b.add(factor.first, element),
                  factor.runsAlongDepth ? 1 : factor.lanes));
    factor.copies.push_back(std::move(copy));
  }
}

/// Loads this thread's elements of the slab at `start`, with zeros past the end
/// of the reduction.
SmallVector<Value> ProductEmitter::fetchSlab(Value start) {
  size_t innermost = tiled.depth.loops.back();
  // A slab that stays within the innermost loop needs one division for all.
  bool isWithinLoop = isMultiple(b.nest.extents[innermost], tiled.slab);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
  SmallVector<Value> elements;
  for (const Factor &factor : factors) {
    size_t along =
        factor.runsAlongDepth ? innermost : factor.group.loops.back();
    for (const Copy &copy : factor.copies) {
      Point point = copy.point;
      Value step = b.add(start, copy.step);
      b.place(point, tiled.depth.loops, isWithinLoop ? start : step);
      if (isWithinLoop)
        point.starts[innermost] = b.add(point.starts[innermost], copy.step);
      if (!isMultiple(depth, tiled.slab))
        point.isInside = b.isBelow(step, depth);
      for (const Point &lane : listLanes(point, along, factor.lanes)) {
        Value element = b.evaluate(factor.scalar, lane)[0];
        elements.push_back(
            point.isInside
                ? arith::SelectOp::create(b, point.isInside, element, zero)
                : element);
      }
    }
  }
  return elements;
}

void ProductEmitter::shareSlab(ValueRange elements) {
  for (const Factor &factor : factors) {
    int64_t width = factor.runsAlongDepth ? 1 : factor.lanes;
    for (const Copy &copy : factor.copies) {
      b.when(copy.exists, [&] {
        for (int64_t lane = 0; lane < factor.lanes; lane += width)
          b.write(factor.shared, b.add(copy.slot, lane * factor.getPitch()),
                  elements.slice(lane, width));
      });
      elements = elements.drop_front(factor.lanes);
    }
  }
}

SmallVector<Value> ProductEmitter::readTile(const Factor &factor, Value step) {
  Value first = b.add(factor.own, b.mul(step, factor.getPitch()));
  SmallVector<Value> elements;
  for (int64_t result = 0; result < factor.tile; result += kGpuLanes)
    elements.append(b.read(factor.shared, b.add(first, result * factor.threads),
                           factor.getRun()));
  return elements;
}

SmallVector<Value> ProductEmitter::multiplySlab(ValueRange sums) {
  SmallVector<Value> results = b.loop(
      b.integer(0), tiled.slab, 1, sums, [&](Value step, ValueRange carried) {
        SmallVector<Value> columns = readTile(factors[0], step), next;
        for (Value row : readTile(factors[1], step))
          for (Value column : columns) {
            Value sum = carried[next.size()];
            next.push_back(
                type.isF32()
                    ? math::FmaOp::create(b, row, column, sum)
                    : b.add(sum, arith::MulIOp::create(b, row, column)));
          }
        return next;
      });
  // Unrolled, the reads of one step overlap with the arithmetic of the last.
  auto unroll =
      LLVM::LoopUnrollAttr::get(b.getContext(), {}, {}, {},
                                /*full=*/b.getBoolAttr(true), {}, {}, {});
  results[0].getDefiningOp()->setDiscardableAttr(
      "loop_annotation",
      LLVM::LoopAnnotationAttr::get(b.getContext(), {}, {}, {}, unroll, {}, {},
                                    {}, {}, {}, {}, {}, {}, {}, {}, {}));
  return results;
}

void ProductEmitter::finish(ValueRange sums) {
  size_t along = factors[0].group.loops.back();
  int64_t lanes = factors[0].getRun() == kGpuLanes &&
                          isMultiple(b.nest.extents[along], kGpuLanes)
                      ? kGpuLanes
                      : 1;
  auto locate = [&](const Factor &factor, int64_t result, int64_t width,
                    Point &point, Value &isInside) {
    int64_t lane = result % kGpuLanes;
    Value element = b.add(b.add(factor.first, factor.own),
                          (result - lane) * factor.threads + lane);
    if (!isMultiple(factor.extent, factor.span()))
      isInside = b.both(isInside, b.isBelow(element, factor.extent));
    b.place(point, factor.group.loops, clamp(factor, element, width));
  };
  forEachIndex(
      {factors[1].tile, factors[0].tile / lanes}, [&](const Shape &at) {
        Point first = origin;
        Value isInside;
        locate(factors[1], at[0], 1, first, isInside);
        locate(factors[0], at[1] * lanes, lanes, first, isInside);
        SmallVector<Point, kGpuLanes> points = listLanes(first, along, lanes);
        SmallVector<Value> own = sums.take_front(lanes);
        sums = sums.drop_front(lanes);
        if (!b.nest.isReassociable)
          for (auto [sum, point] : llvm::zip(own, points))
            sum = add(sum, b.start(point)[0]);
        b.finish(points, own, isInside);
      });
}

void ProductEmitter::emit() {
  size_t results = factors[0].tile * factors[1].tile;
  SmallVector<Value> values(results,
                            arith::ConstantOp::create(b, b.getZeroAttr(type)));
  values.append(fetchSlab(b.integer(0)));
  Size last = (divCeil(depth, tiled.slab) - 1) * tiled.slab;
  values = b.loop(b.integer(0), depth, tiled.slab, values,
                  [&](Value start, ValueRange carried) {
                    shareSlab(carried.drop_front(results));
                    gpu::BarrierOp::create(b);
                    // The last round fetches its own slab again, unused.
                    SmallVector<Value> next =
                        fetchSlab(b.min(b.add(start, tiled.slab), last));
                    SmallVector<Value> sums =
                        multiplySlab(carried.take_front(results));
                    gpu::BarrierOp::create(b);
                    sums.append(next);
                    return sums;
                  });
  finish(ValueRange(values).take_front(results));
}

void relayout::emitBody(ThreadBuilder &b, const ProductSchedule &tiled,
                        int64_t threads) {
  ProductEmitter(b, tiled, threads).emit();
}
