//===- ProductKernel.cpp - A convolution as an implicit matrix product ----===//
//
// Each thread adds the outer products of its own rows and columns of the slabs.
// It reads *words* of 32 bits, four at a time: an f32, an i32, or four bytes.
//
// A thread's results along a side come in runs of up to 4, which it stores as
// vectors. Neighbouring threads have neighbouring runs.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/Slabs.h"

#include "lib/Support.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace relayout;

namespace {
class ProductEmitter {
public:
  ProductEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                 int64_t threads);
  void emit();

private:
  /// The words of a thread's tile along one side, for each of four steps.
  using Words = std::array<SmallVector<Value>, kGpuLanes>;

  Words readWords(size_t side, Value buffer, Value chunk);
  Value multiplyAdd(Value column, Value row, Value sum);
  SmallVector<Value> multiplySlab(Value buffer, ValueRange sums);
  Value findResult(size_t side, int64_t result);

  ThreadBuilder &b;
  const ProductSchedule &tiled;
  Slabs slabs;
  /// That of the words, and of the sums.
  Type type;
  Value words;
  /// The number of this thread along each side.
  std::array<Value, 2> own;
};
} // namespace

ProductEmitter::ProductEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                               int64_t threads)
    : b(b), tiled(tiled), slabs(b, tiled, threads),
      type(b.stage.factors[0].getType()), words(slabs.view(type)),
      own{b.rem(b.thread, tiled.sides[0].threads),
          b.div(b.thread, tiled.sides[0].threads)} {}

/// Where one of this thread's results lies within the block's side.
Value ProductEmitter::findResult(size_t side, int64_t result) {
  const Slabs::Factor &factor = slabs.factors[side];
  int64_t lane = result % kGpuLanes;
  return b.add(b.mul(own[side], factor.getRun()),
               (result - lane) * factor.threads + lane);
}

/// `chunk` counts fours of steps.
ProductEmitter::Words ProductEmitter::readWords(size_t side, Value buffer,
                                                Value chunk) {
  const Slabs::Factor &factor = slabs.factors[side];
  Value start = b.mul(b.add(buffer, factor.start), kGpuLanes),
        step = b.mul(chunk, kGpuLanes);
  int64_t pitch = factor.shape.pitch * kGpuLanes;
  Words read;
  if (factor.runsAlongDepth) {
    Value first = b.add(b.add(start, b.mul(own[side], pitch)), step);
    for (int64_t result = 0; result < factor.tile; ++result) {
      Value address = b.add(first, result * factor.threads * pitch);
      for (auto [all, word] :
           llvm::zip(read, b.read(words, address, kGpuLanes)))
        all.push_back(word);
    }
    return read;
  }
  Value first = b.add(b.add(start, findResult(side, 0)), b.mul(step, pitch));
  for (int64_t line = 0; line < kGpuLanes; ++line)
    for (int64_t result = 0; result < factor.tile; result += kGpuLanes)
      read[line].append(
          b.read(words, b.add(first, line * pitch + result * factor.threads),
                 factor.getRun()));
  return read;
}

Value ProductEmitter::multiplyAdd(Value column, Value row, Value sum) {
  if (type.isF32())
    return math::FmaOp::create(b, row, column, sum);
  if (tiled.instruction->depth == 1)
    return b.add(sum, arith::MulIOp::create(b, row, column));
  return slabs.factors[0].isData ? b.multiplyWords(column, row, sum)
                                 : b.multiplyWords(row, column, sum);
}

SmallVector<Value> ProductEmitter::multiplySlab(Value buffer, ValueRange sums) {
  SmallVector<Value> results =
      b.loop(b.integer(0), tiled.slab / tiled.getChunk(), 1, sums,
             [&](Value chunk, ValueRange carried) {
               Words columns = readWords(0, buffer, chunk),
                     rows = readWords(1, buffer, chunk);
               SmallVector<Value> next = carried;
               for (int64_t step = 0; step < kGpuLanes; ++step) {
                 Value *sum = next.begin();
                 for (Value row : rows[step])
                   for (Value column : columns[step]) {
                     *sum = multiplyAdd(column, row, *sum);
                     ++sum;
                   }
               }
               return next;
             });
  // Unrolled, the reads of one step overlap with the arithmetic of the last.
  unrollWholeOrNot(results[0].getDefiningOp(), /*isWhole=*/true);
  for (Value sum : results)
    b.computeHere(sum);
  return results;
}

void ProductEmitter::emit() {
  const auto &[x, y] = slabs.factors;
  SmallVector<Value> sums(x.tile * y.tile,
                          arith::ConstantOp::create(b, b.getZeroAttr(type)));
  sums = slabs.run(sums, [&](Value buffer, ValueRange carried) {
    return multiplySlab(buffer, carried);
  });
  int64_t lanes = x.getRun() == kGpuLanes ? slabs.countResultLanes() : 1;
  for (int64_t first = 0; first < std::ssize(sums); first += lanes) {
    Value column = findResult(0, first % x.tile);
    slabs.finish(column, findResult(1, first / x.tile),
                 ArrayRef(sums).slice(first, lanes));
  }
}

void relayout::emitBody(ThreadBuilder &b, const ProductSchedule &tiled,
                        int64_t threads) {
  if (tiled.usesTensorCores())
    emitOnTensorCores(b, tiled, threads);
  else
    ProductEmitter(b, tiled, threads).emit();
}
