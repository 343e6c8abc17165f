//===- SequentialKernel.cpp - A sequential stage on a GPU -----------------===//
//
// Each point of the stage is one thread, whose code is the stage's own body.
//
//===----------------------------------------------------------------------===//

#include "passes/gpu/ThreadBuilder.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

void ThreadBuilder::runSequentially(const Point &point) {
  InsertionGuard restore(*this);
  IRMapping copies;
  Block *body = StageOp(stage.stage).getBody();
  for (Operation &op : body->without_terminator())
    clone(op, copies);
  body->walk([&](Operation *op) {
    if (!isa<IndexOp, LoadOp, StoreOp>(op))
      return;
    Operation *copy = copies.lookup(op);
    setInsertionPoint(copy);
    if (auto index = dyn_cast<IndexOp>(copy)) {
      index.replaceAllUsesWith(
          toIndex(compute(index.getIndex().getValue(), point)));
    } else if (auto source = dyn_cast<LoadOp>(copy)) {
      source.replaceAllUsesWith(
          load(cast<LoadOp>(op), point, source.getOffset()));
    } else {
      auto store = cast<StoreOp>(copy);
      const OpenAccess &access = stage.getOpenAccess(op);
      Value address = compute(access.address, point);
      if (store.getOffset())
        address = add(address, arith::IndexCastOp::create(*this, getI32Type(),
                                                          store.getOffset()));
      write(getBuffer(access), address, store.getValue());
    }
    copy->erase();
  });
}
