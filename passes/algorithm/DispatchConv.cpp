//===- DispatchConv.cpp - Recording the kind of each convolution ----------===//

#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"
#include "relayout/passes/Passes.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_DISPATCHCONVPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static LogicalResult recordKind(ConvOp op, PatternRewriter &rewriter,
                                const Decisions &decisions) {
  if (op.getKind())
    return rewriter.notifyMatchFailure(op, "already has a kind");
  ConvKind kind = op.inferKind();
  rewriter.modifyOpInPlace(op, [&] { op.setKind(kind); });
  decisions.made(op.getLoc(),
                 llvm::formatv("{0}: {1} input channels in {2} group{3}",
                               stringifyEnum(kind),
                               getOperandShape(op)[kChannelAxis],
                               op.getGroups(), op.getGroups() > 1 ? "s" : ""));
  return success();
}

namespace {
struct DispatchConvPass
    : relayout::impl::DispatchConvPassBase<DispatchConvPass> {
protected:
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateDispatchConvPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

void relayout::populateDispatchConvPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, recordKind,
             Decisions(DispatchConvPass::getArgumentName()));
}
