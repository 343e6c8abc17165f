//===- AllowStrassen.cpp - Products whose rows may be mixed ---------------===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/TypicalShapes.h"
#include "lib/Support.h"
#include "passes/algorithm/Growth.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Rounding.h"
#include "relayout/passes/Passes.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace relayout {
#define GEN_PASS_DEF_ALLOWSTRASSENPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Below this, the extra sums cost more than the products save.
static constexpr int64_t kLeastSize = 64;

/// Whether every input of the function around `op` has one sample.
static bool hasOneSample(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  return function && llvm::all_of(function.getArgumentTypes(), [](Type type) {
           auto tensor = dyn_cast<RankedTensorType>(type);
           return tensor &&
                  (tensor.getRank() == 0 || tensor.getDimSize(0) == 1);
         });
}

/// The least of a product's three sizes: the rows of one sample, the columns,
/// and the length of the sums.
static int64_t getLeastSize(Operation *op) {
  Workload workload = cast<LayoutOpInterface>(op).getWorkload();
  ArrayRef<int64_t> weights = workload.shapes[1], result = workload.shapes[2];
  if (isa<ConvOp>(op))
    return std::min({product(result.drop_front(kFirstSpatialAxis)),
                     weights[0] / workload.groups,
                     product(weights.drop_front())});
  return std::min({product(result.drop_back().drop_front(!hasOneSample(op))),
                   weights.back(), weights.end()[-2]});
}

namespace {
struct AllowStrassenPass
    : relayout::impl::AllowStrassenPassBase<AllowStrassenPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    if (failed(checkGrowth(getOperation(), weightGrowth)))
      return signalPassFailure();
    Decisions decisions(getArgument());
    TypicalShapesScope typical(getOperation());
    getOperation()->walk([&](Operation *op) {
      if (!isPlainProduct(op) ||
          !getElementTypeOrSelf(op->getOperand(1)).isF32() ||
          !isConstant(op->getOperand(1)) ||
          llvm::is_contained(llvm::drop_begin(getResultShape(op)), kDynamic) ||
          getLeastSize(op) < (always ? 2 : kLeastSize))
        return;
      if (weightGrowth && weightGrowth < kStrassenGrowth)
        decisions.declined(op->getLoc(),
                           "its weights would grow by more than weight-growth");
      else if (auto reason = findReasonToKeepRounding(op->getResult(0)))
        decisions.declined(op->getLoc(), *reason);
      else
        op->setDiscardableAttr(kStrassenAttr,
                               BoolAttr::get(&getContext(), always));
    });
  }
};
} // namespace
