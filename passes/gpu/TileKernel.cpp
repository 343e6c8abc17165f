//===- TileKernel.cpp - One kernel for the stages of a tile ---------------===//
//
// A block runs each stage in turn, with a barrier between them.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/TileKernel.h"

#include "passes/gpu/GpuSchedules.h"
#include "passes/gpu/ThreadBuilder.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

bool relayout::canImport(Value input, TilesOp tiles) {
  if (input.getParentBlock() != tiles.getBody())
    return !isBlockScratch(input);
  Operation *op = input.getDefiningOp();
  if (!op)
    return input != tiles.getSlot();
  if (isa<memref::AllocOp>(op))
    return isBlockScratch(input) && countElements(input) != kDynamic;
  return isa<arith::ArithDialect>(op->getDialect()) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return operand.getType().isIndex() && canImport(operand, tiles);
         });
}

namespace {
class TileEmitter {
public:
  TileEmitter(KernelFunction &kernel, TilesOp tiles,
              function_ref<int64_t(Value)> findAlignment);
  void emit(ArrayRef<ScheduledCall> calls);

private:
  Value buildCount(const Size &count);
  Value import(Value input);
  void emit(const ScheduledCall &call);

  KernelFunction &kernel;
  TilesOp tiles;
  function_ref<int64_t(Value)> findAlignment;
  ImplicitLocOpBuilder b;
  IRMapping mapping;
};
} // namespace

TileEmitter::TileEmitter(KernelFunction &kernel, TilesOp tiles,
                         function_ref<int64_t(Value)> findAlignment)
    : kernel(kernel), tiles(tiles), findAlignment(findAlignment),
      b(tiles.getLoc(), kernel.op.front().getTerminator()) {
  Value number = kernel.block;
  for (size_t place = getBlockCounts(tiles).size(); place-- > 0;) {
    Value extent = buildCount(tiles.getCounts()[place]);
    mapping.map(
        tiles.getIndices()[place],
        arith::IndexCastOp::create(b, b.getIndexType(),
                                   arith::RemUIOp::create(b, number, extent)));
    number = arith::DivUIOp::create(b, number, extent);
  }
  for (auto scratch : tiles.getOps<memref::AllocOp>())
    mapping.map(scratch, kernel.addArray(countElements(scratch),
                                         getElementTypeOrSelf(scratch)));
}

Value TileEmitter::buildCount(const Size &count) {
  return count.isConstant()
             ? arith::ConstantIntOp::create(b, count.getConstantPart(), 32)
             : kernel.importSize(count);
}

/// What depends on the tile is computed in the kernel, and the rest is passed.
Value TileEmitter::import(Value input) {
  if (Value own = mapping.lookupOrNull(input))
    return own;
  if (!input.getType().isIndex())
    return kernel.importBuffer(input, findAlignment(input));
  if (input.getParentBlock() != tiles.getBody() && !getConstantIntValue(input))
    return kernel.importIndex(input);
  Operation *op = input.getDefiningOp();
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value own) { return import(own); });
  Operation *copy = b.clone(*op, mapping);
  copy->setOperands(operands);
  return copy->getResult(0);
}

/// The block takes the blocks of the stage's schedule in turn.
void TileEmitter::emit(const ScheduledCall &call) {
  SmallVector<Value> operands = llvm::map_to_vector(
      call.call->getOperands(), [&](Value input) { return import(input); });
  ThreadBuilder body(kernel, call.stage, operands, b.getInsertionPoint());
  // The symbols after the function's own are what is left for this tile.
  Symbols sizes{llvm::to_vector(ArrayRef(operands).take_back(
      StageOp(call.stage.stage).getSizes().size()))};
  body.importSize = [&](const Size &size) -> Value {
    if (std::cmp_less_equal(size.countSymbols(), tiles.getSizes().size()))
      return kernel.importSize(size);
    return arith::IndexCastOp::create(body, b.getI32Type(),
                                      sizes.build(body, size));
  };
  auto emitBlock = [&](Value block, ValueRange) {
    body.block = block;
    emitBody(body, call.schedule);
    // A team may still be reading what its next round would overwrite.
    if (std::holds_alternative<TeamSchedule>(call.schedule.kind))
      gpu::BarrierOp::create(body);
    return SmallVector<Value>();
  };
  Value hasSteps;
  for (const Size &extent :
       ArrayRef(body.nest.extents).take_front(body.nest.parallelLoops))
    if (!isAtMost(1, extent))
      hasSteps = body.both(hasSteps, body.isBelow(body.integer(0), extent));
  body.when(hasSteps, [&] {
    if (Size blocks = call.schedule.countBlocks(call.stage.open); blocks == 1)
      emitBlock(body.integer(0), {});
    else
      body.loop(body.integer(0), blocks, 1, {}, emitBlock);
  });
}

void TileEmitter::emit(ArrayRef<ScheduledCall> calls) {
  auto emitEarlier = [&] {
    for (const ScheduledCall &call : calls.drop_back()) {
      emit(call);
      gpu::BarrierOp::create(b);
    }
  };
  if (!tiles->hasAttr(kInOrderAttr)) {
    emitEarlier();
    return emit(calls.back());
  }
  auto setStep = [&](Value step) {
    mapping.map(tiles.getIndices().back(),
                arith::IndexCastOp::create(b, b.getIndexType(), step));
  };
  Value first = buildCount(0), steps = buildCount(tiles.getCounts().back()),
        one = buildCount(1);
  auto loop = scf::ForOp::create(b, first, steps, one);
  IRMapping outside = mapping;
  b.setInsertionPoint(loop.getBody()->getTerminator());
  setStep(loop.getInductionVar());
  emitEarlier();
  mapping = outside;
  b.setInsertionPointAfter(loop);
  setStep(arith::SubIOp::create(b, steps, one));
  emit(calls.back());
}

/// No device takes affine ops, which sizes are built from.
static void expandAffineOps(gpu::GPUFuncOp kernel) {
  kernel.walk([](affine::AffineApplyOp op) {
    IRRewriter rewriter(op);
    rewriter.replaceOp(op,
                       *affine::expandAffineMap(rewriter, op.getLoc(),
                                                op.getMap(), op.getOperands()));
  });
}

void relayout::emitTile(KernelFunction &kernel, TilesOp tiles,
                        ArrayRef<ScheduledCall> calls,
                        function_ref<int64_t(Value)> findAlignment) {
  TileEmitter(kernel, tiles, findAlignment).emit(calls);
  expandAffineOps(kernel.op);
}
