//===- FoldConstants.cpp - Replacing ops on constants by their values -----===//

#include "dialects/nn/GraphBuilder.h"
#include "passes/support/ConstantEraser.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/IR/Threading.h"

namespace relayout {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The ops to evaluate, producers first.
static SetVector<Operation *> findFoldable(Operation *root, int64_t maxGrowth,
                                           const Decisions &decisions) {
  SetVector<Operation *> foldable;
  root->walk([&](Operation *op) {
    if (!isNNOp(op) || !llvm::all_of(op->getOperands(), [&](Value operand) {
          return getConstantAttr(operand) ||
                 foldable.contains(operand.getDefiningOp());
        }))
      return;
    for (Value operand : op->getOperands())
      if (ElementsAttr attr = getConstantAttr(operand))
        if (absl::Status status = checkReadable(attr); !status.ok())
          return decisions.declined(op->getLoc(), messageOf(status));
    int64_t growth = getByteSize(op->getResult(0));
    for (Value operand : op->getOperands())
      growth -= getByteSize(operand);
    if (growth <= maxGrowth || isa<DequantizeOp, LayoutTransformOp>(op) ||
        op->hasAttr(kWinogradAttr) ||
        (isa<CastOp>(op) &&
         getElementTypeOrSelf(op->getResult(0)).isInteger(16)))
      foldable.insert(op);
    else
      decisions.declined(op->getLoc(), "folding would add " + Twine(growth) +
                                           " bytes, more than max-growth");
  });
  return foldable;
}

/// Takes the first of `ends` that may be evaluated at once: none depends on
/// another, and together they are small beside a large model.
static ArrayRef<Operation *> takeBatch(ArrayRef<Operation *> &ends) {
  constexpr int64_t kMostBytes = 96 << 20;
  constexpr size_t kMostOps = 256;
  DenseSet<Operation *> taken;
  int64_t bytes = 0;
  for (Operation *end : ends.take_front(kMostOps)) {
    bytes += getByteSize(end->getResult(0));
    if (!taken.empty() &&
        (bytes > kMostBytes ||
         llvm::any_of(getChain(end->getResult(0)),
                      [&](Operation *op) { return taken.contains(op); })))
      break;
    taken.insert(end);
  }
  return std::exchange(ends, ends.drop_front(taken.size()))
      .take_front(taken.size());
}

LogicalResult relayout::foldConstants(Operation *root,
                                      const FoldConstantsPassOptions &options) {
  Decisions decisions("nn-fold-constants");
  SetVector<Operation *> foldable =
      findFoldable(root, options.maxGrowth, decisions);
  SmallVector<Operation *> ends =
      llvm::filter_to_vector(foldable, [&](Operation *op) {
        return op->use_empty() ||
               llvm::any_of(op->getUsers(), [&](Operation *user) {
                 return !foldable.contains(user);
               });
      });

  ConstantEraser eraser(root, options.freeBlobs);
  for (ArrayRef<Operation *> rest = ends; !rest.empty();) {
    ArrayRef<Operation *> batch = takeBatch(rest);
    std::vector<FailureOr<Tensor>> tensors(batch.size());
    if (failed(failableParallelForEachN(
            root->getContext(), 0, batch.size(), [&](size_t i) {
              return success(
                  batch[i]->use_empty() ||
                  succeeded(tensors[i] = evaluate(batch[i]->getResult(0))));
            })))
      return failure();
    for (auto [end, tensor] : llvm::zip(batch, tensors)) {
      Value value = end->getResult(0);
      if (!value.use_empty()) {
        OpBuilder builder(end);
        value.replaceAllUsesWith(
            GraphBuilder(builder, end->getLoc()).constant(*std::move(tensor)));
        decisions.made(end->getLoc(), "folded " +
                                          end->getName().getStringRef() +
                                          " of constants");
      }
      eraser.eraseUnused(value);
    }
  }
  return success();
}

namespace {
struct FoldConstantsPass
    : relayout::impl::FoldConstantsPassBase<FoldConstantsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ProgramOrderScope ordered(getOperation());
    if (failed(foldConstants(getOperation(), {maxGrowth, freeBlobs})))
      signalPassFailure();
  }
};
} // namespace
