//===- MatrixKernel.cpp - A product on tensor cores -----------------------===//
//
// Each warp keeps a tile of fragments of sums, and neighbouring warps have
// neighbouring fragments. A thread does not know which sums it holds. So at the
// end each row of fragments goes through shared memory, from which any thread
// can take results through the stage's epilogue.
//
// Both kinds of byte must have a sign here, so the data has its top bit
// flipped:
//
//   sum x w  =  sum (x - 128) w  -  sum -128 w
//
// The last term is one more product for each fragment of weights.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/Fragments.h"
#include "passes/gpu/Slabs.h"

#include "lib/machine/GpuMachine.h"

using namespace mlir;
using namespace relayout;

namespace {
class MatrixEmitter {
public:
  MatrixEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                int64_t threads);
  void emit();

private:
  /// The side of the results' rows is the left factor.
  Fragments::Role getRole(size_t side) const {
    return {side == 1, slabs.factors[side].runsAlongDepth == (side == 0)};
  }
  Value findFragment(size_t side, int64_t number);
  SmallVector<Value> load(size_t side, Value buffer, int64_t step);
  SmallVector<Value> multiplySlab(Value buffer, ValueRange sums);
  Value getSums(ValueRange all, int64_t column, int64_t row);
  void finishRows(Value staged, int64_t row);

  ThreadBuilder &b;
  const ProductSchedule &tiled;
  int64_t threads;
  Slabs slabs;
  std::unique_ptr<Fragments> fragments;
  Value elements;
  /// The number of this warp along each side.
  std::array<Value, 2> own;
  /// If the factors are bytes, the side of the weights.
  std::optional<size_t> weights;
};
} // namespace

MatrixEmitter::MatrixEmitter(ThreadBuilder &b, const ProductSchedule &tiled,
                             int64_t threads)
    : b(b), tiled(tiled), threads(threads), slabs(b, tiled, threads),
      fragments(Fragments::create(b, *tiled.instruction)),
      elements(slabs.view(slabs.type)) {
  Value warp = b.div(b.thread, kGpu.warpThreads);
  own = {b.rem(warp, tiled.sides[0].threads),
         b.div(warp, tiled.sides[0].threads)};
  if (slabs.type.isInteger())
    weights = slabs.factors[0].isData;
}

/// Where one of this warp's fragments starts within the block's side.
Value MatrixEmitter::findFragment(size_t side, int64_t number) {
  return b.add(b.mul(own[side], kFragmentSide),
               number * tiled.sides[side].threads * kFragmentSide);
}

/// This warp's fragments of one factor, from `step` of its slab.
SmallVector<Value> MatrixEmitter::load(size_t side, Value buffer,
                                       int64_t step) {
  const Slabs::Factor &factor = slabs.factors[side];
  int64_t chunk = tiled.getChunk(), pitch = factor.shape.pitch * chunk;
  int64_t alongSide = factor.runsAlongDepth ? pitch : 1,
          alongDepth = factor.runsAlongDepth ? 1 : pitch;
  Value first =
      b.add(b.mul(buffer, chunk), b.mul(findFragment(side, 0), alongSide));
  return llvm::map_to_vector(llvm::seq(factor.tile), [&](int64_t number) {
    int64_t offset = factor.start * chunk + step * alongDepth +
                     number * factor.threads * kFragmentSide * alongSide;
    return fragments->load(getRole(side),
                           {elements, b.toIndex(b.add(first, offset)), pitch});
  });
}

/// The sums are in row-major order, and those of the weights follow.
SmallVector<Value> MatrixEmitter::multiplySlab(Value buffer, ValueRange sums) {
  SmallVector<Value> next = sums;
  for (int64_t step = 0; step < tiled.slab; step += tiled.instruction->depth) {
    std::array factors{load(0, buffer, step), load(1, buffer, step)};
    Value *sum = next.begin();
    auto addProducts = [&] {
      for (Value row : factors[1])
        for (Value column : factors[0]) {
          *sum =
              fragments->multiply({getRole(1), getRole(0)}, row, column, *sum);
          ++sum;
        }
    };
    if (!weights) {
      addProducts();
      continue;
    }
    SmallVector<Value> &data = factors[1 - *weights];
    Value signs = b.integer(0x80808080);
    for (Value &fragment : data)
      fragment = mapRegisters(b, fragment, [&](ValueRange bytes) {
        return arith::XOrIOp::create(b, bytes[0], signs);
      });
    addProducts();
    data.assign(1, mapRegisters(b, data[0], [&](ValueRange) { return signs; }));
    addProducts();
  }
  return next;
}

Value MatrixEmitter::getSums(ValueRange all, int64_t column, int64_t row) {
  const auto &[x, y] = tiled.sides;
  Value sums = all[row * x.tile + column];
  if (!weights)
    return sums;
  Value ofWeights = all[x.tile * y.tile + (*weights == 0 ? column : row)];
  return mapRegisters(b, {sums, ofWeights}, [&](ValueRange terms) {
    return arith::SubIOp::create(b, terms[0], terms[1]);
  });
}

/// Takes the sums of one `row` of each warp's fragments through the epilogue.
void MatrixEmitter::finishRows(Value staged, int64_t row) {
  const auto &[x, y] = tiled.sides;
  int64_t lanes = slabs.countResultLanes(), vectors = x.span() / lanes,
          rows = y.threads * kFragmentSide;
  b.loop(
      b.integer(0), rows * vectors, threads, {}, [&](Value taken, ValueRange) {
        Value number = b.add(taken, b.thread);
        Value line = b.div(number, vectors),
              column = b.mul(b.rem(number, vectors), lanes);
        SmallVector<Value> sums = b.read(
            staged, b.add(b.mul(line, tiled.getStagingPitch()), column), lanes);
        slabs.finish(column, b.add(line, row * rows), sums);
        return SmallVector<Value>();
      });
}

void MatrixEmitter::emit() {
  const auto &[x, y] = tiled.sides;
  SmallVector<Value> sums(x.tile * y.tile +
                              (weights ? tiled.sides[*weights].tile : 0),
                          fragments->makeZeroSums());
  sums = slabs.run(sums, [&](Value buffer, ValueRange carried) {
    return multiplySlab(buffer, carried);
  });
  Value staged = slabs.view(b.stage.factors[0].getType());
  int64_t pitch = tiled.getStagingPitch();
  Value first = b.mul(findFragment(1, 0), pitch);
  for (int64_t row = 0; row < y.tile; ++row) {
    for (int64_t column = 0; column < x.tile; ++column) {
      Value index = b.toIndex(b.add(first, findFragment(0, column)));
      fragments->store(getSums(sums, column, row), {staged, index, pitch});
    }
    gpu::BarrierOp::create(b);
    finishRows(staged, row);
    gpu::BarrierOp::create(b);
  }
}

void relayout::emitOnTensorCores(ThreadBuilder &b, const ProductSchedule &tiled,
                                 int64_t threads) {
  MatrixEmitter(b, tiled, threads).emit();
}
