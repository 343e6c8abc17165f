//===- NarrowWeights.cpp - Storing f32 weights in 16 bits -----------------===//

#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace relayout {
#define GEN_PASS_DEF_NARROWWEIGHTSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether `type` keeps `weights` to its own precision, taken as a whole.
static bool fits(Value weights, ElementType type) {
  // Below this, f16 has fewer bits than usual.
  constexpr double kLeastNormal = 0x1p-14;
  double largest = getLargestMagnitude(weights);
  return std::isfinite(roundTo(type, largest)) &&
         (type == ElementType::BF16 || largest == 0 || largest >= kLeastNormal);
}

namespace {
struct NarrowWeightsPass
    : relayout::impl::NarrowWeightsPassBase<NarrowWeightsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    if (type != "f16" && type != "bf16") {
      emitError(getOperation()->getLoc(),
                "weights can be narrowed to f16 or bf16, not to '" + type +
                    "'");
      return signalPassFailure();
    }
    ElementType narrow = type == "f16" ? ElementType::F16 : ElementType::BF16;
    ProgramOrderScope ordered(getOperation());
    Decisions decisions(getArgument());
    DenseMap<Value, Value> narrowed;
    getOperation()->walk([&](Operation *op) {
      if (!isProductOp(op) || isConstant(op->getOperand(0)) ||
          !isConstant(op->getOperand(1)) ||
          !getElementTypeOrSelf(op->getOperand(1)).isF32())
        return;
      Value weights = op->getOperand(1);
      if (op->hasAttr(kWinogradAttr))
        return decisions.declined(
            op->getLoc(), "Winograd's algorithm would magnify their rounding");
      if (!hasPlainLayouts(op))
        return decisions.declined(op->getLoc(), "it has layouts already");
      if (!fits(weights, narrow))
        return decisions.declined(
            op->getLoc(), "its weights are outside the range of " + type);
      Value &own = narrowed[weights];
      if (!own) {
        OpBuilder builder(&getContext());
        builder.setInsertionPointAfterValue(weights);
        own = GraphBuilder(builder, op->getLoc())
                  .create<CastOp>(weights, toMlirType(&getContext(), narrow));
      }
      op->setOperand(1, own);
      decisions.made(op->getLoc(), "stores its weights as " + type);
    });
  }
};
} // namespace
