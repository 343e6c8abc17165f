//===- Slabs.cpp - The factors of a product, in shared memory -------------===//
//
// The block walks along the reduction in slabs. Each factor's slab, padding
// included, lies in shared memory as lines that run the same way as in the
// device's memory. So a thread copies whole chunks of 16 bytes, and from sm_80
// they need not pass through its registers.
//
// With two buffers, a round has one barrier:
//
//   wait for this slab, and for all threads to be done with the one before
//   start to copy the next slab, into the other buffer
//   multiply this slab
//   store those chunks of the next slab that came through registers
//
// With one, a second barrier comes before the stores.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/Slabs.h"

#include "lib/Support.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

Slabs::Slabs(ThreadBuilder &b, const ProductSchedule &tiled, int64_t threads)
    : factors{{{tiled.sides[0]}, {tiled.sides[1]}}}, b(b), tiled(tiled),
      threads(threads), depth(tiled.depth.getExtent(b.nest)),
      origin(b.getOrigin()),
      bytes(b.function.borrowArray(tiled.countSharedBytes(), b.getI8Type())) {
  Value block = b.block;
  int64_t start = 0;
  for (Factor &factor : factors) {
    factor.shape = tiled.getShape(factor);
    factor.isData = factor.access == b.nest.contraction->data;
    factor.scalar = b.stage.factors[!factor.isData];
    if (tiled.getChunk() > kGpuLanes)
      factor.scalar = kernel::findLoad(factor.scalar);
    factor.extent = factor.group.getExtent(b.nest);
    Size blocks = divCeil(factor.extent, factor.span());
    factor.first = b.mul(b.rem(block, blocks), factor.span());
    factor.start = std::exchange(start, start + factor.shape.getSize());
    block = b.div(block, blocks);
  }
  type = factors[0].scalar.getType();
  elements = view(type);
  b.place(origin, tiled.batch.loops, block);
  for (const Factor &factor : factors)
    planCopies(factor);
}

Value Slabs::view(Type element) {
  auto whole = cast<MemRefType>(bytes.getType());
  int64_t count =
      tiled.countSharedBytes() * 8 / element.getIntOrFloatBitWidth();
  return memref::ViewOp::create(
      b, cast<MemRefType>(whole.clone({count}, element)), bytes,
      arith::ConstantIndexOp::create(b, 0), ValueRange());
}

/// Elements past the edge repeat the last ones, and are never stored.
Value Slabs::clamp(const Factor &factor, Value element, int64_t lanes) {
  return isMultiple(factor.extent, factor.span())
             ? element
             : b.min(element, factor.extent - lanes);
}

/// Which element of the side a line along the depth holds. Neighbouring threads
/// read neighbouring lines, but each has a run of neighbouring results.
Value Slabs::findElement(const Factor &factor, Value line) {
  if (tiled.usesTensorCores())
    return line;
  int64_t run = factor.getRun();
  Value thread = b.rem(line, factor.threads),
        result = b.div(line, factor.threads);
  Value runs = b.add(b.mul(b.div(result, run), factor.threads), thread);
  return b.add(b.mul(runs, run), b.rem(result, run));
}

/// Neighbouring threads take the chunks of a line. All counts are powers of 2.
void Slabs::planCopies(const Factor &factor) {
  auto [lines, chunks, pitch] = factor.shape;
  int64_t size = lines * chunks;
  Value thread = size < threads ? b.rem(b.thread, size) : b.thread;
  Value firstLine = b.div(thread, chunks);
  // The banks serve 8 threads at once, which may have several short lines. With
  // an odd pitch, lines that are `chunks` apart lie side by side in the banks.
  if (pitch > chunks && chunks < kLongestLine && lines >= kLongestLine) {
    int64_t together = kLongestLine / chunks;
    Value own = b.rem(firstLine, kLongestLine);
    firstLine =
        b.add(b.mul(b.div(firstLine, kLongestLine), kLongestLine),
              b.add(b.mul(b.rem(own, together), chunks), b.div(own, together)));
  }
  for (int64_t taken = 0; taken < size; taken += threads) {
    Value line = b.add(firstLine, taken / chunks),
          chunk = b.add(b.rem(thread, chunks), taken % chunks);
    Value along = b.mul(chunk, tiled.getChunk());
    copies.push_back(
        {&factor,
         b.add(factor.first,
               factor.runsAlongDepth ? findElement(factor, line) : along),
         factor.runsAlongDepth ? along : line,
         b.add(b.add(b.mul(line, pitch), chunk), factor.start),
         size < threads ? b.isBelow(b.thread, size) : Value()});
  }
}

/// The first of `lanes` elements, from `lane` of the copy of the slab at
/// `start`.
Point Slabs::locate(const Copy &copy, Value start, int64_t lane,
                    int64_t lanes) {
  const Factor &factor = *copy.factor;
  Point point = origin;
  b.place(point, factor.group.loops,
          factor.runsAlongDepth
              ? clamp(factor, copy.element, 1)
              : clamp(factor, b.add(copy.element, lane), lanes));
  Value own = b.add(copy.step, factor.runsAlongDepth ? lane : 0),
        step = b.add(start, own);
  // A slab that stays within the innermost loop needs one division for all.
  size_t innermost = tiled.depth.loops.back();
  bool isWithinLoop = isMultiple(b.nest.extents[innermost], tiled.slab);
  b.place(point, tiled.depth.loops, isWithinLoop ? start : step);
  if (isWithinLoop)
    point.starts[innermost] = b.add(point.starts[innermost], own);
  if (!isMultiple(depth, tiled.slab))
    point.isInside = b.isBelow(step, depth);
  return point;
}

/// The factor's load, if that can read each chunk just as it is.
kernel::LoadOp Slabs::findWholeLoad(const Factor &factor) const {
  auto load = factor.scalar.getDefiningOp<kernel::LoadOp>();
  return load && b.isWide(load, tiled.getLineLoops(factor).loops.back(),
                          tiled.getChunk())
             ? load
             : nullptr;
}

/// Such a copy pads with zeros.
bool Slabs::isAsynchronous(const Factor &factor) const {
  kernel::LoadOp load = findWholeLoad(factor);
  return load && b.device.copiesAsynchronously() &&
         !kernel::isBlockScratch(load.getSource()) &&
         (tiled.buffers == 2 || isOneSlab()) &&
         (!load.getFill() || load.getFillAttr() == b.getZeroAttr(type));
}

/// Loads a chunk, with zeros past the end of the reduction.
Value Slabs::fetch(const Copy &copy, Value start) {
  const Factor &factor = *copy.factor;
  int64_t count = tiled.getChunk();
  auto chunk = VectorType::get(count, type);
  auto choose = [&](Value condition, Value value,
                    TypedAttr otherwise) -> Value {
    if (!condition)
      return value;
    Value other = arith::ConstantOp::create(b, otherwise);
    if (value.getType() == chunk)
      other = vector::BroadcastOp::create(b, chunk, other);
    return arith::SelectOp::create(b, condition, value, other);
  };
  TypedAttr zero = b.getZeroAttr(type);
  if (kernel::LoadOp load = findWholeLoad(factor)) {
    Point point = locate(copy, start, 0, count);
    auto [buffer, address, condition] = b.locate(load, point);
    auto whole = vector::LoadOp::create(b, chunk, buffer, b.toIndex(address));
    whole.setAlignment(kChunkBytes);
    TypedAttr fill = load.getFill().value_or(zero);
    return choose(fill == zero ? Value() : point.isInside,
                  choose(condition, whole, fill), zero);
  }
  // Elements that stay within the innermost loop share most of their address.
  size_t along = tiled.getLineLoops(factor).loops.back();
  int64_t lanes = std::gcd(b.nest.extents[along].getKnownDivisor(), count);
  // Past the end, a load itself gives its padding.
  auto load = factor.scalar.getDefiningOp<kernel::LoadOp>();
  bool givesZero = load && load.getFill().value_or(zero) == zero;
  SmallVector<Value> parts;
  for (int64_t first = 0; first < count; first += lanes)
    for (const Point &point :
         listLanes(locate(copy, start, first, lanes), along, lanes))
      parts.push_back(choose(givesZero ? Value() : point.isInside,
                             b.evaluate(factor.scalar, point)[0], zero));
  return vector::FromElementsOp::create(b, chunk, parts);
}

/// Gives the chunks that wait in registers, and null for the others.
SmallVector<Value> Slabs::startCopies(Value start, Value buffer) {
  int64_t count = tiled.getChunk();
  return llvm::map_to_vector(copies, [&](const Copy &copy) -> Value {
    if (!isAsynchronous(*copy.factor))
      return fetch(copy, start);
    ThreadBuilder::Source from =
        b.locate(findWholeLoad(*copy.factor), locate(copy, start, 0, count));
    Value read;
    if (from.condition)
      read = b.toIndex(b.mul(
          arith::ExtUIOp::create(b, b.getI32Type(), from.condition), count));
    Value to = b.toIndex(b.mul(b.add(buffer, copy.slot), count));
    b.when(copy.exists, [&] {
      nvgpu::DeviceAsyncCopyOp::create(
          b, b.getType<nvgpu::DeviceAsyncTokenType>(), elements, to,
          from.buffer, b.toIndex(from.address), b.getIndexAttr(count), read,
          /*bypassL1=*/b.getUnitAttr());
    });
    return {};
  });
}

void Slabs::finishCopies(ArrayRef<Value> chunks, Value buffer) {
  for (auto [copy, chunk] : llvm::zip(copies, chunks)) {
    if (!chunk)
      continue;
    Value to = b.toIndex(b.mul(b.add(buffer, copy.slot), tiled.getChunk()));
    b.when(copy.exists, [&] {
      vector::StoreOp::create(b, chunk, elements, to).setAlignment(kChunkBytes);
    });
  }
}

/// Waits for all that the block has copied and read.
void Slabs::wait() {
  if (isAsynchronous(factors[0]) || isAsynchronous(factors[1]))
    nvgpu::DeviceAsyncWaitOp::create(
        b,
        nvgpu::DeviceAsyncCreateGroupOp::create(
            b, b.getType<nvgpu::DeviceAsyncTokenType>(), ValueRange()),
        /*numGroups=*/nullptr);
  gpu::BarrierOp::create(b);
}

SmallVector<Value> Slabs::run(ValueRange sums, Multiply multiply) {
  Value zero = b.integer(0);
  // An empty sum has no first slab.
  b.when(isAtMost(1, depth) ? Value() : b.isBelow(zero, depth),
         [&] { finishCopies(startCopies(zero, zero), zero); });
  if (isOneSlab()) {
    wait();
    SmallVector<Value> results = multiply(zero, sums);
    gpu::BarrierOp::create(b);
    return results;
  }
  Size rounds = divCeil(depth, tiled.slab);
  auto getBuffer = [&](Value round) {
    return b.mul(b.rem(round, tiled.buffers),
                 tiled.countSlabBytes() / kChunkBytes);
  };
  SmallVector<Value> results =
      b.loop(zero, rounds, 1, sums, [&](Value round, ValueRange carried) {
        wait();
        // The last round fetches its own slab again, unused.
        Value next = b.add(round, 1), other = getBuffer(next);
        SmallVector<Value> chunks =
            startCopies(b.mul(b.min(next, rounds - 1), tiled.slab), other);
        SmallVector<Value> added = multiply(getBuffer(round), carried);
        if (tiled.buffers == 1)
          gpu::BarrierOp::create(b);
        finishCopies(chunks, other);
        return added;
      });
  // Unrolled, ptxas would start the loads of several rounds, and spill them.
  unrollWholeOrNot(results[0].getDefiningOp(), /*isWhole=*/false);
  wait();
  return results;
}

int64_t Slabs::countResultLanes() const {
  return isMultiple(b.nest.extents[factors[0].group.loops.back()], kGpuLanes)
             ? kGpuLanes
             : 1;
}

void Slabs::finish(Value column, Value row, ValueRange sums) {
  int64_t lanes = std::ssize(sums);
  Point first = origin;
  Value isInside;
  auto place = [&](const Factor &factor, Value offset, int64_t width) {
    Value element = b.add(factor.first, offset);
    if (!isMultiple(factor.extent, factor.span()))
      isInside = b.both(isInside, b.isBelow(element, factor.extent));
    b.place(first, factor.group.loops, clamp(factor, element, width));
  };
  place(factors[1], row, 1);
  place(factors[0], column, lanes);
  SmallVector<Point, kGpuLanes> points =
      listLanes(first, factors[0].group.loops.back(), lanes);
  SmallVector<Value> totals = sums;
  if (!b.nest.isReassociable)
    for (auto [sum, point] : llvm::zip(totals, points))
      sum = sum.getType().isF32()
                ? arith::AddFOp::create(b, sum, b.start(point)[0])
                : b.add(sum, b.start(point)[0]);
  b.finish(points, totals, isInside);
}
