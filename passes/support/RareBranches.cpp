//===- RareBranches.cpp - Work that is seldom needed ----------------------===//

#include "passes/support/RareBranches.h"

#include "dialects/nn/Attributes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/ControlFlowSinkUtils.h"

using namespace mlir;
using namespace relayout;
using nn::kRareAttr;

static Value holdsEverywhere(ImplicitLocOpBuilder &b, Value conditions) {
  int64_t rank = cast<ShapedType>(conditions.getType()).getRank();
  Value start = tensor::FromElementsOp::create(
      b, RankedTensorType::get({}, b.getI1Type()),
      arith::ConstantIntOp::create(b, 1, 1).getResult());
  auto all = linalg::ReduceOp::create(
      b, conditions, start, llvm::to_vector(llvm::seq(rank)),
      [](OpBuilder &body, Location loc, ValueRange bits) {
        linalg::YieldOp::create(
            body, loc, arith::AndIOp::create(body, loc, bits).getResult());
      });
  return tensor::ExtractOp::create(b, all.getResult(0), ValueRange());
}

static bool isRareSelect(linalg::GenericOp op) {
  auto select = dyn_cast<arith::SelectOp>(op.getBody()->front());
  return select && select->hasAttr(kRareAttr) && op.getNumDpsInputs() == 3 &&
         op.hasPureTensorSemantics() &&
         op.getInputs()[1].getType() == op.getType(0) &&
         !op->getParentOp()->hasAttr(kRareAttr);
}

void relayout::formRareBranches(Operation *root) {
  DominanceInfo dominance(root);
  // An op in an unreachable block may use a later value, but not from a branch.
  auto isReachable = [&](Operation *op) {
    for (; op != root; op = op->getParentOp())
      if (!dominance.isReachableFromEntry(op->getBlock()))
        return false;
    return true;
  };
  SmallVector<linalg::GenericOp> selects;
  root->walk([&](linalg::GenericOp op) {
    if (isRareSelect(op) && isReachable(op))
      selects.push_back(op);
  });
  for (linalg::GenericOp select : selects) {
    ImplicitLocOpBuilder b(select.getLoc(), select);
    auto branch = scf::IfOp::create(b, select.getResultTypes(),
                                    holdsEverywhere(b, select.getInputs()[0]),
                                    /*withElseRegion=*/true);
    branch->setDiscardableAttr(kRareAttr, b.getUnitAttr());
    select->replaceAllUsesWith(branch);
    b.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(b, select.getInputs()[1]);
    b.setInsertionPointToEnd(branch.elseBlock());
    select->moveBefore(scf::YieldOp::create(b, select.getResults()));
    controlFlowSink(
        &branch.getElseRegion(), dominance,
        [](Operation *op, Region *) {
          return isMemoryEffectFree(op) &&
                 !op->hasTrait<OpTrait::ConstantLike>();
        },
        [](Operation *op, Region *region) {
          op->moveBefore(&region->front(), region->front().begin());
        });
  }
}

/// Erases `op` if nothing uses it, and then likewise what it used.
static void eraseIfDead(Operation *op) {
  SetVector<Operation *> pending;
  for (; op; op = pending.empty() ? nullptr : pending.pop_back_val()) {
    if (!isOpTriviallyDead(op))
      continue;
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        pending.insert(producer);
    op->erase();
  }
}

void relayout::inlineRareBranches(Operation *root) {
  SmallVector<scf::IfOp> branches;
  root->walk([&](scf::IfOp branch) {
    if (branch->hasAttr(kRareAttr) && branch.elseBlock())
      branches.push_back(branch);
  });
  for (scf::IfOp branch : branches) {
    IRRewriter rewriter(branch);
    scf::YieldOp yield = branch.elseYield();
    Operation *condition = branch.getCondition().getDefiningOp();
    rewriter.inlineBlockBefore(branch.elseBlock(), branch);
    rewriter.replaceOp(branch, yield.getOperands());
    rewriter.eraseOp(yield);
    eraseIfDead(condition);
  }
}
