//===- Growth.cpp - How much larger the weights may become ----------------===//

#include "passes/algorithm/Growth.h"

#include "passes/support/Expand.h"
#include "passes/support/Evaluator.h"
#include "relayout/dialects/nn/NN.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

bool relayout::isPlainProduct(Operation *op) {
  auto conv = dyn_cast<ConvOp>(op);
  return conv ? !op->hasAttr(kWinogradAttr) &&
                    llvm::all_of(conv.getWindow(),
                                 [](const WindowAxis &axis) {
                                   return axis.size == 1 || axis.stride > 1;
                                 })
              : isa<MatMulOp>(op);
}

int64_t relayout::getWinogradBudget(Operation *root, double factor) {
  constexpr double kSmallModelBytes = 256 << 20, kUnlimited = 0x1p62;
  // A weight counts as its user sees it, after any chain of ops on constants.
  DenseSet<Value> seen;
  double all = 0, ofProducts = 0;
  root->walk([&](Operation *op) {
    if (!isa<ConvOp, ConvTransposeOp, MatMulOp>(op) ||
        !isConstant(op->getOperand(1)) || !seen.insert(op->getOperand(1)).second)
      return;
    auto type = cast<ShapedType>(op->getOperand(1).getType());
    double bytes = static_cast<double>(type.getNumElements()) *
                   type.getElementTypeBitWidth() / 8;
    all += bytes;
    ofProducts += isPlainProduct(op) ? bytes : 0;
  });
  double limit = factor ? factor * all : std::max(2 * all, kSmallModelBytes);
  if (!factor || factor >= kStrassenGrowth)
    limit -= (kStrassenGrowth - 1) * ofProducts;
  return static_cast<int64_t>(std::min(limit - all, kUnlimited));
}

LogicalResult relayout::checkGrowth(Operation *root, double factor) {
  if (factor == 0 || (factor >= 1 && std::isfinite(factor)))
    return success();
  return emitError(root->getLoc(),
                   "weight-growth must be a factor of at least 1");
}
