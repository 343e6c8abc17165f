//===- TeamKernel.cpp - Long reductions that threads share ----------------===//
//
// Member `m` of a team takes the steps, or vectors of them, `m`, `m + members`
// and so on. The team then halves its partial results in shared memory until
// one is left.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace relayout;

void relayout::emitBody(ThreadBuilder &b, const TeamSchedule &team,
                        int64_t threads) {
  LoopGroup results, steps;
  for (size_t loop = 0; loop < b.nest.extents.size(); ++loop)
    (loop < b.nest.parallelLoops ? results : steps).loops.push_back(loop);
  Size resultCount = results.getExtent(b.nest);
  int64_t teams = threads / team.members;
  int64_t memberStride = team.areMembersAdjacent ? 1 : teams;
  int64_t teamStride = team.areMembersAdjacent ? team.members : 1;
  Value member = b.rem(b.div(b.thread, memberStride), team.members);
  Value result =
      b.add(b.mul(b.block, teams), b.rem(b.div(b.thread, teamStride), teams));

  // Teams past the end repeat the last result, as they must reach the barriers.
  Point point = b.getOrigin();
  b.place(point, results.loops, b.min(result, resultCount - 1));
  SmallVector<Value> partials =
      b.loop(b.mul(member, team.lanes), steps.getExtent(b.nest),
             team.members * team.lanes, b.start(point),
             [&](Value step, ValueRange carried) {
               Point first = point;
               b.place(first, steps.loops, step);
               return b.step(listLanes(first, steps.loops.back(), team.lanes),
                             carried);
             });

  SmallVector<Value> arrays;
  Value own = b.toIndex(b.thread);
  for (Value partial : partials) {
    arrays.push_back(b.function.borrowArray(threads, partial.getType()));
    memref::StoreOp::create(b, partial, arrays.back(), own);
  }
  ValueRange updates = kernel::ReduceOp(b.stage.reduction).getUpdates();
  for (int64_t half = team.members / 2; half > 0; half /= 2) {
    gpu::BarrierOp::create(b);
    b.when(b.isBelow(member, half), [&] {
      Value other = b.toIndex(b.add(b.thread, half * memberStride));
      for (auto [shared, update] : llvm::zip(arrays, updates)) {
        SmallVector<Value> parts{memref::LoadOp::create(b, shared, own),
                                 memref::LoadOp::create(b, shared, other)};
        OperationState join(b.getLoc(), update.getDefiningOp()->getName(),
                            parts, update.getType());
        memref::StoreOp::create(b, b.OpBuilder::create(join)->getResult(0),
                                shared, own);
      }
    });
  }
  b.when(b.both(b.isBelow(member, 1), b.isBelow(result, resultCount)), [&] {
    for (auto [total, shared] : llvm::zip(partials, arrays))
      total = memref::LoadOp::create(b, shared, own);
    b.finish(point, partials, {});
  });
}
