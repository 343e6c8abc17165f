//===- Decisions.cpp - Explaining what a pass does and declines -----------===//

#include "passes/support/Decisions.h"

#include "dialects/nn/OpSupport.h"

#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <mutex>

using namespace mlir;
using namespace relayout;

/// MLIR's remark engine has no lock of its own, and passes run in parallel.
static std::unique_lock<std::mutex> lockRemarks() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

void Decisions::made(Location loc, const Twine &what) const {
  if (!loc.getContext()->getRemarkEngine())
    return;
  auto lock = lockRemarks();
  remark::passed(loc, remark::RemarkOpts::name("Rewritten").category(passName))
      << what.str();
}

void Decisions::declined(Location loc, const Twine &why) const {
  MLIRContext *context = loc.getContext();
  if (!context->getRemarkEngine())
    return;
  auto lock = lockRemarks();
  if (reported->insert({loc, StringAttr::get(context, why)}).second)
    remark::missed(loc, remark::RemarkOpts::name("Declined").category(passName))
        << why.str();
}

LogicalResult Decisions::declined(RewriterBase &rewriter, Operation *op,
                                  const Twine &why) const {
  declined(op->getLoc(), why);
  return rewriter.notifyMatchFailure(op, why);
}

LogicalResult
relayout::applyPatterns(Operation *root, RewritePatternSet &&patterns,
                        function_ref<bool(Operation *)> isCandidate,
                        RewriterBase::Listener *listener) {
  constexpr int kMaxRounds = 16;
  FrozenRewritePatternSet frozen(std::move(patterns));
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  config.setListener(listener);
  auto isOurs = [&](Operation *op) {
    return nn::isNNOp(op) || (isCandidate && isCandidate(op));
  };
  for (int round = 0; round < kMaxRounds; ++round) {
    SmallVector<Operation *> ops;
    root->walk([&](Operation *op) {
      if (op != root && (isOurs(op) || (op->hasTrait<OpTrait::ConstantLike>() &&
                                        llvm::any_of(op->getUsers(), isOurs))))
        ops.push_back(op);
    });
    // The driver starts from the end of the list.
    std::ranges::reverse(ops);
    bool changed = false;
    if (failed(applyOpPatternsGreedily(ops, frozen, config, &changed)))
      break;
    if (!changed)
      return success();
  }
  return root->emitError("rewriting did not converge");
}

void relayout::inheritAttributes(Operation *from, Operation *to) {
  for (NamedAttribute attr : from->getDiscardableAttrs())
    if (!attr.getName().strref().starts_with("nn.") &&
        !attr.getName().strref().starts_with("linalg.") &&
        !to->hasAttr(attr.getName()))
      to->setDiscardableAttr(attr.getName(), attr.getValue());
}

std::string relayout::getNodeName(Location loc) {
  if (auto name = dyn_cast<NameLoc>(loc))
    return name.getName().str();
  if (auto place = dyn_cast<FileLineColLoc>(loc))
    return "line " + std::to_string(place.getLine());
  if (auto fused = dyn_cast<FusedLoc>(loc))
    return llvm::join(llvm::map_to_vector(fused.getLocations(), getNodeName),
                      "+");
  return "unnamed";
}
