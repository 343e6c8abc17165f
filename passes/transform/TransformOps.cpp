//===- TransformOps.cpp - Our ops in the transform dialect ----------------===//

#include "relayout/passes/TransformOps.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"
#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

#define GET_OP_CLASSES
#include "relayout/passes/TransformOps.cpp.inc"

DiagnosedSilenceableFailure
PinLayoutOp::applyToOne(transform::TransformRewriter &rewriter, Operation *op,
                        transform::ApplyToEachResultList &,
                        transform::TransformState &) {
  auto refuse = [&](const Twine &why) {
    DiagnosedSilenceableFailure error = emitSilenceableError();
    error << "cannot pin '" << op->getName() << "', " << why;
    error.attachNote(op->getLoc()) << "this op";
    return error;
  };
  if (!isa<LayoutOpInterface>(op))
    return refuse("which has no layouts");
  const Layout &layout = getLayout().getValue();
  if (int rank = getResultLayout(op).rank(); !layout.withRank(rank))
    return refuse("as " + layout.name() + " does not apply to its " +
                  Twine(rank) + " axes");
  rewriter.modifyOpInPlace(
      op, [&] { op->setDiscardableAttr(kPinAttr, getLayout()); });
  return DiagnosedSilenceableFailure::success();
}

void PinLayoutOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

void ApplyFoldScalesPatternsOp::populatePatterns(RewritePatternSet &patterns) {
  populateFoldScalesPatterns(patterns);
}

void ApplyDispatchConvPatternsOp::populatePatterns(
    RewritePatternSet &patterns) {
  populateDispatchConvPatterns(patterns);
}

void ApplyDecomposeConvTransposePatternsOp::populatePatterns(
    RewritePatternSet &patterns) {
  populateDecomposeConvTransposePatterns(patterns);
}

void ApplyFromLinalgPatternsOp::populatePatterns(RewritePatternSet &patterns) {
  populateLinalgToNNPatterns(patterns);
}

void ApplyToLinalgPatternsOp::populatePatterns(RewritePatternSet &patterns) {
  populateNNToLinalgPatterns(patterns, [keep = getKeepAttr()](Operation *op) {
    return keep && llvm::is_contained(keep, op->getName().getIdentifier());
  });
}

LogicalResult ApplyToLinalgPatternsOp::verify() {
  if (ArrayAttr keep = getKeepAttr())
    for (StringRef name : keep.getAsValueRange<StringAttr>())
      if (!RegisteredOperationName::lookup(name, getContext()))
        return emitOpError("cannot keep '") << name << "', which is no op";
  return success();
}

namespace {
struct NNTransformExtension
    : transform::TransformDialectExtension<NNTransformExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NNTransformExtension)
  using Base::Base;

  void init() {
    declareDependentDialect<NNDialect>();
    declareGeneratedDialect<linalg::LinalgDialect>();
    declareGeneratedDialect<math::MathDialect>();
    declareGeneratedDialect<scf::SCFDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "relayout/passes/TransformOps.cpp.inc"
        >();
  }
};
} // namespace

void relayout::registerTransformDialectExtension(DialectRegistry &registry) {
  registry.addExtensions<NNTransformExtension>();
}
