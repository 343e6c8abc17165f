//===- UnrollLoops.cpp - Straight-line code from counted loops ------------===//

#include "passes/raise/Packing.h"
#include "passes/support/Decisions.h"
#include "passes/support/Sequential.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

namespace relayout {
#define GEN_PASS_DEF_UNROLLLOOPSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

/// Whether `loop` gives a tensor, or computes the elements of one.
static bool computesTensors(Operation *loop) {
  auto structured = loop->getParentOfType<linalg::LinalgOp>();
  return llvm::any_of(loop->getResultTypes(), llvm::IsaPred<TensorType>) ||
         (structured && structured.hasPureTensorSemantics());
}

namespace {
struct UnrollLoopsPass : relayout::impl::UnrollLoopsPassBase<UnrollLoopsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    Decisions decisions(getArgument());
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](scf::WhileOp loop) {
      rewriter.setInsertionPoint(loop);
      if (computesTensors(loop) && !isInSequentialRegion(loop))
        std::ignore = scf::upliftWhileToForLoop(rewriter, loop);
    });
    getOperation()->walk([&](scf::ForOp loop) {
      if (isInSequentialRegion(loop))
        return decisions.declined(loop.getLoc(),
                                  "it is part of a sequential stage");
      if (!computesTensors(loop))
        return decisions.declined(loop.getLoc(), "it computes no tensor");
      std::optional<APInt> trips = loop.getStaticTripCount();
      uint64_t ops = 0;
      loop.getBody()->walk([&](Operation *) { ++ops; });
      if (!trips)
        return decisions.declined(loop.getLoc(),
                                  "its trip count is not constant");
      if (trips->getLimitedValue() > maxOps / ops)
        return decisions.declined(loop.getLoc(),
                                  "it would become more than max-ops ops");
      Location loc = loop.getLoc();
      if (succeeded(loopUnrollFull(loop)))
        decisions.made(loc,
                       "unrolled " + Twine(trips->getZExtValue()) + " trips");
    });
    reconcileLayouts(getOperation());
  }
};
} // namespace
