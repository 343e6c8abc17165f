//===- Growth.cpp - How much larger the weights may become ----------------===//

#include "passes/algorithm/Growth.h"

#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

int64_t relayout::getFilterBudget(Operation *root, double factor) {
  constexpr double kSmallModelBytes = 256 << 20, kUnlimited = 0x1p62;
  // A weight counts as its user sees it, after any chain of ops on constants.
  DenseSet<Value> seen;
  int64_t now = 0, added = 0;
  root->walk([&](Operation *op) {
    if (isa<MatMulOp>(op) && op->hasAttr(kWinogradAttr))
      added += getByteSize(op->getResult(0)) -
               std::max(getByteSize(op->getOperand(0)),
                        getByteSize(op->getOperand(1)));
    if (!isProductOp(op) || isConstant(op->getOperand(0)) ||
        !isConstant(op->getOperand(1)) ||
        !seen.insert(op->getOperand(1)).second)
      return;
    now += getByteSize(op->getOperand(1));
  });
  auto all = static_cast<double>(now - added);
  double limit = factor ? factor * all : std::max(2 * all, kSmallModelBytes);
  return static_cast<int64_t>(
      std::clamp(limit - static_cast<double>(now), 0.0, kUnlimited));
}

LogicalResult relayout::checkGrowth(Operation *root, double factor) {
  if (factor == 0 || (factor >= 1 && std::isfinite(factor)))
    return success();
  return emitError(root->getLoc(),
                   "weight-growth must be a factor of at least 1");
}
