//===- Simplify.cpp - Canonicalizing only the nn dialect ------------------===//

#include "passes/graph/Decisions.h"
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
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    for (RegisteredOperationName op : context->getRegisteredOperationsByDialect(
             nn::NNDialect::getDialectNamespace()))
      op.getCanonicalizationPatterns(patterns, context);
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
