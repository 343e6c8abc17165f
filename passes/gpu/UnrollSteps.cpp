//===- UnrollSteps.cpp - The steps of a loop as launches ------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace relayout {
#define GEN_PASS_DEF_UNROLLSTEPSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static void unroll(scf::ForOp loop) {
  std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound()),
                         end = getConstantIntValue(loop.getUpperBound());
  auto dependsOnlyOnStep = [&](Operation &op) {
    return isa<StageOp>(op) && op.getNumResults() == 0 &&
           llvm::count(op.getOperands(), loop.getInductionVar()) ==
               op.getNumOperands();
  };
  if (!first || !end || getConstantIntValue(loop.getStep()) != 1 ||
      loop.getNumResults() > 0 ||
      !llvm::all_of(loop.getBody()->without_terminator(), dependsOnlyOnStep))
    return;
  OpBuilder b(loop);
  for (int64_t step = *first; step < *end; ++step) {
    for (StageOp stage : loop.getOps<StageOp>()) {
      auto copy = cast<StageOp>(b.clone(*stage));
      changeSizes(copy,
                  [&](const Size &size) { return size.evaluate({step}); });
      copy.setSymbols({}, {});
    }
  }
  loop.erase();
}

namespace {
struct UnrollStepsPass : relayout::impl::UnrollStepsPassBase<UnrollStepsPass> {
protected:
  void runOnOperation() override { getOperation().walk(unroll); }
};
} // namespace
