//===- FoldConstants.cpp - Replacing ops on constants by their values -----===//

#include "dialects/nn/GraphBuilder.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/IR/DialectResourceBlobManager.h"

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
        op->hasAttr(kWinogradAttr))
      foldable.insert(op);
    else
      decisions.declined(op->getLoc(), "folding would add " + Twine(growth) +
                                           " bytes, more than max-growth");
  });
  return foldable;
}

static AsmDialectResourceHandle getBlobOwner(Attribute attr) {
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(attr);
  return resource ? resource.getRawHandle() : AsmDialectResourceHandle();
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

  DenseMap<AsmDialectResourceHandle, unsigned> blobUses;
  if (options.freeBlobs)
    root->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](DenseResourceElementsAttr attr) {
        ++blobUses[attr.getRawHandle()];
      });
    });

  for (Operation *end : ends) {
    Value value = end->getResult(0);
    SmallVector<Operation *> chain = getChain(value);
    if (!value.use_empty()) {
      FailureOr<Tensor> tensor = evaluate(value);
      if (failed(tensor))
        return failure();
      OpBuilder builder(end);
      value.replaceAllUsesWith(
          GraphBuilder(builder, end->getLoc()).constant(*std::move(tensor)));
      decisions.made(end->getLoc(), "folded " + end->getName().getStringRef() +
                                        " of constants");
    }
    for (Operation *op : llvm::reverse(chain)) {
      if (!op->use_empty())
        continue;
      auto uses =
          blobUses.find(getBlobOwner(getConstantAttr(op->getResult(0))));
      if (uses != blobUses.end() && --uses->second == 0)
        cast<DenseResourceElementsHandle>(uses->first)
            .getResource()
            ->setBlob({});
      op->erase();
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
