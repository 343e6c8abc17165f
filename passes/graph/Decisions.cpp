//===- Decisions.cpp - Explaining what a pass does and declines -----------===//

#include "passes/graph/Decisions.h"

#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace relayout;

void Decisions::made(Location loc, const Twine &what) const {
  remark::passed(loc, remark::RemarkOpts::name("Rewritten").category(passName))
      << what.str();
}

void Decisions::declined(Location loc, const Twine &why) {
  MLIRContext *context = loc.getContext();
  if (context->getRemarkEngine() &&
      reported.insert({loc, StringAttr::get(context, why)}).second)
    remark::missed(loc, remark::RemarkOpts::name("Declined").category(passName))
        << why.str();
}

LogicalResult Decisions::declined(RewriterBase &rewriter, Operation *op,
                                  const Twine &why) {
  declined(op->getLoc(), why);
  return rewriter.notifyMatchFailure(op, why);
}

LogicalResult relayout::applyPatterns(Operation *root,
                                      RewritePatternSet &&patterns) {
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  if (failed(applyPatternsGreedily(root, std::move(patterns), config)))
    return root->emitError("rewriting did not converge");
  return success();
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
