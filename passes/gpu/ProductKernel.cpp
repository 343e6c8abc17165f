//===- ProductKernel.cpp - A convolution as an implicit matrix product ----===//
//
// The block walks along the reduction in slabs. It copies a slab of each factor
// to shared memory, padding included, and each thread adds the outer products
// of its own rows and columns. The next slab is loaded meanwhile, into
// registers.
//
// Result `j` of thread `t` is element `j * threads + t` of the block's side, so
// that neighbouring threads store neighbouring results. In shared memory a
// thread's elements lie together, so that it reads them as vectors.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "lib/Support.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

static constexpr int64_t kVector = ProductSchedule::kVector;

namespace {
/// An element of each slab that this thread copies.
struct Copy {
  Point point;
  /// Its step within the slab, and its place in shared memory.
  Value step, slot;
  /// Null if every thread has one.
  Value exists;
};

/// One factor, as this thread sees it.
struct Factor : ProductSchedule::Side {
  /// The distance between steps in shared memory. The extra vector spreads the
  /// steps over the banks.
  int64_t getPitch() const { return span() + kVector; }

  /// The block's first element, and this thread's place among its threads.
  Value first, lane;
  Value shared;
  SmallVector<Copy, 0> copies;
};

class ProductEmitter {
public:
  ProductEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                 int64_t threads);
  void emit();

private:
  Value clamp(const Factor &factor, Value element);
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
  Point origin;
};
} // namespace

ProductEmitter::ProductEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                               int64_t threads)
    : b(b), tiled(tiled), threads(threads),
      factors{{{tiled.sides[0]}, {tiled.sides[1]}}}, origin(b.getOrigin()) {
  Value block = b.block, thread = b.thread;
  for (Factor &factor : factors) {
    int64_t blocks = divCeil(factor.group.extent, factor.span());
    factor.first = b.mul(b.rem(block, blocks), factor.span());
    factor.lane = b.rem(thread, factor.threads);
    factor.shared = b.addShared(tiled.slab * factor.getPitch(), b.getF32Type());
    block = b.div(block, blocks);
    thread = b.div(thread, factor.threads);
  }
  b.place(origin, tiled.batch.loops, block);
  for (Factor &factor : factors)
    planCopies(factor);
}

/// Elements past the edge repeat the last one, and are never stored.
Value ProductEmitter::clamp(const Factor &factor, Value element) {
  return factor.group.extent % factor.span()
             ? b.min(element, factor.group.extent - 1)
             : element;
}

void ProductEmitter::planCopies(Factor &factor) {
  // Neighbouring threads take neighbours in memory. All counts are powers of 2.
  int64_t size = factor.span() * tiled.slab;
  int64_t run = factor.runsAlongDepth ? tiled.slab : factor.span();
  Value thread = size < threads ? b.rem(b.thread, size) : b.thread;
  for (int64_t taken = 0; taken < size; taken += threads) {
    Value step = b.add(b.div(thread, run), taken / run);
    Value element = b.add(b.rem(thread, run), taken % run);
    if (factor.runsAlongDepth)
      std::swap(step, element);
    Value lane = b.rem(element, factor.threads);
    Value result = b.div(element, factor.threads);
    Value vector = b.add(b.mul(b.div(result, kVector), factor.threads), lane);
    Copy copy{origin, step,
              b.add(b.mul(step, factor.getPitch()),
                    b.add(b.mul(vector, kVector), b.rem(result, kVector))),
              size < threads ? b.isBelow(b.thread, size) : Value()};
    b.place(copy.point, factor.group.loops,
            clamp(factor, b.add(factor.first, element)));
    factor.copies.push_back(std::move(copy));
  }
}

/// Loads this thread's elements of the slab at `start`, with zeros past the end
/// of the reduction.
SmallVector<Value> ProductEmitter::fetchSlab(Value start) {
  const LoopGroup &depth = tiled.depth;
  size_t innermost = depth.loops.back();
  // A slab that stays within the innermost loop needs one division for all.
  bool isWithinLoop = b.nest.extents[innermost] % tiled.slab == 0;
  SmallVector<Value> elements;
  for (const Factor &factor : factors) {
    for (const Copy &copy : factor.copies) {
      Point point = copy.point;
      Value step = b.add(start, copy.step);
      b.place(point, depth.loops, isWithinLoop ? start : step);
      if (isWithinLoop)
        point.starts[innermost] = b.add(point.starts[innermost], copy.step);
      elements.push_back(b.load(
          factor.access, point, {},
          depth.extent % tiled.slab ? b.isBelow(step, depth.extent) : Value()));
    }
  }
  return elements;
}

void ProductEmitter::shareSlab(ValueRange elements) {
  for (const Factor &factor : factors) {
    for (const Copy &copy : factor.copies) {
      b.when(copy.exists, [&] {
        memref::StoreOp::create(b, elements.front(), factor.shared,
                                b.toIndex(copy.slot));
      });
      elements = elements.drop_front();
    }
  }
}

SmallVector<Value> ProductEmitter::readTile(const Factor &factor, Value step) {
  Value first =
      b.add(b.mul(factor.lane, kVector), b.mul(step, factor.getPitch()));
  SmallVector<Value> elements;
  for (int64_t result = 0; result < factor.tile; result += kVector) {
    auto vector = vector::LoadOp::create(
        b, VectorType::get(kVector, b.getF32Type()), factor.shared,
        b.toIndex(b.add(first, result * factor.threads)));
    vector.setAlignment(kVector * sizeof(float));
    for (int64_t lane = 0; lane < kVector; ++lane)
      elements.push_back(vector::ExtractOp::create(b, vector, lane));
  }
  return elements;
}

SmallVector<Value> ProductEmitter::multiplySlab(ValueRange sums) {
  SmallVector<Value> results = b.loop(
      b.integer(0), tiled.slab, 1, sums, [&](Value step, ValueRange carried) {
        SmallVector<Value> columns = readTile(factors[0], step), next;
        for (Value row : readTile(factors[1], step))
          for (Value column : columns)
            next.push_back(
                math::FmaOp::create(b, row, column, carried[next.size()]));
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
  forEachIndex({factors[1].tile, factors[0].tile}, [&](const Shape &results) {
    Point point = origin;
    Value isInside;
    for (auto [factor, result] : llvm::zip(llvm::reverse(factors), results)) {
      Value element =
          b.add(b.add(factor.first, factor.lane), result * factor.threads);
      if (factor.group.extent % factor.span())
        isInside = b.both(isInside, b.isBelow(element, factor.group.extent));
      b.place(point, factor.group.loops, clamp(factor, element));
    }
    Value sum = sums[results[0] * factors[0].tile + results[1]];
    if (!b.nest.isReassociable)
      sum = arith::AddFOp::create(b, sum, b.start(point)[0]);
    b.finish(point, sum, isInside);
  });
}

void ProductEmitter::emit() {
  size_t results = factors[0].tile * factors[1].tile;
  SmallVector<Value> values(results,
                            arith::ConstantOp::create(b, b.getF32FloatAttr(0)));
  values.append(fetchSlab(b.integer(0)));
  int64_t last = roundUp(tiled.depth.extent, tiled.slab) - tiled.slab;
  values = b.loop(b.integer(0), tiled.depth.extent, tiled.slab, values,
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
  finish(values);
}

void relayout::emitBody(ThreadBuilder &b, const ProductSchedule &tiled,
                        int64_t threads) {
  ProductEmitter(b, tiled, threads).emit();
}
