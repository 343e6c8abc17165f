//===- FuseLoops.cpp - Loops that fill a tensor slice by slice ------------===//
//
// What a loop carries is one buffer, into which each step stores its slice. To
// the stages within, the number of the step is one more open size.
//
//===----------------------------------------------------------------------===//

#include "passes/kernel/fusion/Fuser.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

LogicalResult Fuser::visitLoop(scf::ForOp loop) {
  std::optional<Size> end = sizes.find(loop.getUpperBound());
  if (!end)
    return loop.emitOpError("must have a trip count that only sizes decide");
  for (auto [init, carried, result] : llvm::zip(
           loop.getInitArgs(), loop.getRegionIterArgs(), loop.getResults())) {
    View view =
        builder.addTemporary(getElementTypeOrSelf(init), sizes.getShape(init));
    builder.storeAt(take(init), view, loop.getLoc());
    define(carried, view);
    define(result, view);
  }
  // What is the same in all steps is computed before the first.
  visitUsedValuesDefinedAbove(loop->getRegions(), [&](OpOperand *use) {
    if (isa<TensorType>(use->get().getType()))
      builder.getView(stateOf(use->get()));
  });
  builder.startLoop(*sizes.find(loop.getLowerBound()), *end, loop.getLoc());
  if (failed(visit(*loop.getBody())))
    return failure();
  builder.endLoop();
  return success();
}

LogicalResult Fuser::visitInsertion(tensor::InsertSliceOp op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  std::optional<Sizes> starts = sizes.find(op.getMixedOffsets());
  Sizes shape = sizes.getShape(op.getSource());
  if (!loop || !llvm::is_contained(loop.getYieldedValues(), op.getResult()) ||
      !starts || !op.hasUnitStride() || shape.size() != starts->size())
    return op.emitOpError("cannot be part of a kernel");

  // A stage may read the old tensor as it stores, so the two must not meet.
  for (OpOperand &use : op.getDest().getUses()) {
    if (&use == &op.getDestMutable())
      continue;
    auto read = dyn_cast<tensor::ExtractSliceOp>(use.getOwner());
    std::optional<Sizes> first, extents;
    if (read && read.hasUnitStride()) {
      first = sizes.find(read.getMixedOffsets());
      extents = sizes.find(read.getMixedSizes());
    }
    if (!first || !extents ||
        llvm::none_of(llvm::seq(shape.size()), [&](size_t dim) {
          return isAtMost((*first)[dim] + (*extents)[dim], (*starts)[dim]) ||
                 isAtMost((*starts)[dim] + shape[dim], (*first)[dim]);
        }))
      return use.getOwner()->emitOpError(
          "may read the slice that its step inserts");
  }
  builder.copyTo(take(op.getSource()),
                 stateOf(op.getDest())
                     .view->sliced(*starts, Sizes(shape.size(), 1), shape),
                 op.getLoc());
  return success();
}
