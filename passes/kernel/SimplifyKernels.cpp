//===- SimplifyKernels.cpp - One form for the loops of each stage ---------===//

#include "dialects/kernel/StageAnalysis.h"
#include "relayout/passes/Kernels.h"

#include "mlir/IR/BuiltinOps.h"

namespace relayout {
#define GEN_PASS_DEF_SIMPLIFYKERNELSPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
struct SimplifyKernelsPass
    : relayout::impl::SimplifyKernelsPassBase<SimplifyKernelsPass> {
protected:
  void runOnOperation() override {
    getOperation().walk([](StageOp op) {
      // A schedule names the loops as they are.
      if (op.getNumResults() > 0 || op.getSchedule())
        return;
      StageAnalysis stage(op);
      stage.open.simplify();
      stage.writeBack();
    });
  }
};
} // namespace
