//===- RoundActivations.cpp - Keeping 16-bit models in 16 bits ------------===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/GraphBuilder.h"
#include "dialects/nn/OpSupport.h"
#include "lib/gpu/GpuSchedule.h"
#include "relayout/passes/Gpu.h"

#include "mlir/IR/TypeUtilities.h"

namespace relayout {
#define GEN_PASS_DEF_ROUNDACTIVATIONSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

static Value buildRounded(nn::GraphBuilder &graph, Value value, Type narrow) {
  if (auto cast = value.getDefiningOp<nn::CastOp>();
      cast && getElementTypeOrSelf(cast->getOperand(0)) == narrow)
    return value;
  return graph.create<nn::CastOp>(graph.create<nn::CastOp>(value, narrow),
                                  getElementTypeOrSelf(value));
}

/// Whether `op` is a product with too few rows for tensor cores. Rounding its
/// data would cost accuracy, and save next to nothing.
static bool hasFewRows(Operation *op) {
  if (!isa<nn::MatMulOp>(op))
    return false;
  Shape rows = nn::getShape(op->getResult(0));
  rows.pop_back();
  return isStatic(rows) && product(rows) < kFragmentSide;
}

static void round(Operation *op, Type narrow) {
  OpBuilder b(op);
  nn::GraphBuilder graph(b, op->getLoc());
  // A concat needs no kernel if its parts can be stored in their places.
  if (isa<nn::ConcatOp>(op)) {
    for (OpOperand &part : op->getOpOperands())
      part.set(buildRounded(graph, part.get(), narrow));
    return;
  }
  b.setInsertionPointAfter(op);
  auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
  Value rounded = buildRounded(graph, op->getResult(0), narrow);
  // Along a chain of residual sums, the errors would add up.
  for (OpOperand *use : uses)
    if (!isa<nn::AddOp>(use->getOwner()))
      use->set(rounded);
}

namespace {
struct RoundActivationsPass
    : relayout::impl::RoundActivationsPassBase<RoundActivationsPass> {
protected:
  void runOnOperation() override {
    getOperation().walk([](nn::LayoutOpInterface op) {
      auto narrow = op->getAttrOfType<TypeAttr>(nn::kNarrowAttr);
      if (!narrow || !isa<Float16Type, BFloat16Type>(narrow.getValue()) ||
          !nn::isNNOp(op) || op->getNumResults() != 1 ||
          !getElementTypeOrSelf(op->getResult(0)).isF32() ||
          !nn::hasPlainLayouts(op))
        return;
      op->removeAttr(nn::kNarrowAttr);
      if (!llvm::all_of(op->getUsers(), hasFewRows))
        round(op, narrow.getValue());
    });
  }
};
} // namespace
