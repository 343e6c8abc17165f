//===- Simplify.cpp - Canonicalizing only the nn dialect ------------------===//

#include "passes/support/Decisions.h"
#include "passes/support/ProgramOrder.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Passes.h"

namespace relayout {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

namespace {
struct SimplifyPass : relayout::impl::SimplifyPassBase<SimplifyPass> {
protected:
  void runOnOperation() override {
    ProgramOrderScope ordered(getOperation());
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    context->getLoadedDialect<nn::NNDialect>()->getCanonicalizationPatterns(
        patterns);
    // MLIR 22's getRegisteredOperationsByDialect misses some dialects' ops.
    for (RegisteredOperationName op : context->getRegisteredOperations())
      if (isa<nn::NNDialect>(op.getDialect()))
        op.getCanonicalizationPatterns(patterns, context);
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
