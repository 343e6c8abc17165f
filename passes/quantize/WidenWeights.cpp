//===- WidenWeights.cpp - Storing 16-bit filters in f32 -------------------===//

#include "dialects/nn/TypicalShapes.h"
#include "passes/support/ConstantEraser.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/IR/TypeUtilities.h"

namespace relayout {
#define GEN_PASS_DEF_WIDENWEIGHTSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static bool hasShortFilter(Operation *op) {
  return isa<ConvOp, ConvTransposeOp>(op) &&
         getElementTypeOrSelf(op->getOperand(0)).isF32() &&
         holdsShortFloats(op->getOperand(1)) && hasPlainLayouts(op) &&
         isConstant(op->getOperand(1));
}

namespace {
struct WidenWeightsPass
    : relayout::impl::WidenWeightsPassBase<WidenWeightsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    Operation *root = getOperation();
    std::shared_ptr<const Target> machine = findTarget(root, target);
    if (!machine)
      return signalPassFailure();
    SmallVector<Operation *> convs;
    root->walk([&](Operation *op) {
      if (hasShortFilter(op))
        convs.push_back(op);
    });
    if (convs.empty() || !machine->allows(Algorithm::WidenedWeights))
      return markAllAnalysesPreserved();

    ProgramOrderScope ordered(root);
    TypicalShapesScope typical(root);
    Decisions decisions(getArgument());
    ConstantEraser eraser(root, freeBlobs);
    DenseMap<Value, Value> widened;
    for (Operation *op : convs) {
      if (countTypicalRows(op) <= kFewRows) {
        decisions.declined(op->getLoc(), "keeps its weights in 16 bits, as it "
                                         "waits for them");
        continue;
      }
      Value weights = op->getOperand(1), &own = widened[weights];
      if (!own) {
        OpBuilder builder(&getContext());
        builder.setInsertionPointAfterValue(weights);
        FailureOr<Tensor> tensor = evaluate(weights);
        if (failed(tensor))
          return signalPassFailure();
        own = GraphBuilder(builder, op->getLoc())
                  .constant(tensor->convertedTo(ElementType::F32));
      }
      op->setOperand(1, own);
      if (weights.use_empty())
        widened.erase(weights);
      eraser.eraseUnused(weights);
      decisions.made(op->getLoc(), "stores its weights as f32");
    }
  }
};
} // namespace
