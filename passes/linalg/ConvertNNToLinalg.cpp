//===- ConvertNNToLinalg.cpp - Lowering nn to linalg on tensors -----------===//

#include "passes/graph/Expand.h"
#include "passes/layout/LogicalGraph.h"
#include "passes/linalg/Lowering.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace relayout {
#define GEN_PASS_DEF_CONVERTNNTOLINALGPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Value relayout::tag(Value value, StringRef kind, const Layout &layout) {
  Builder builder(value.getContext());
  Operation *op = value.getDefiningOp();
  op->setDiscardableAttr("nn.kind", builder.getStringAttr(kind));
  op->setDiscardableAttr("nn.layout", builder.getStringAttr(layout.name()));
  return value;
}

Location ReorderNote::attachTo(Location loc) const {
  return FusedLoc::get(
      loc.getContext(), {loc},
      Builder(loc.getContext()).getStrArrayAttr({"reorder", from, to, reason}));
}

std::optional<ReorderNote> ReorderNote::find(Location loc) {
  auto fused = dyn_cast<FusedLocWith<ArrayAttr>>(loc);
  if (!fused || fused.getMetadata().size() != 4 ||
      !llvm::all_of(fused.getMetadata(), llvm::IsaPred<StringAttr>))
    return std::nullopt;
  auto parts =
      llvm::to_vector(fused.getMetadata().getAsValueRange<StringAttr>());
  return ReorderNote{parts[1].str(), parts[2].str(), parts[3].str()};
}

/// Records why an op reorders data, while its neighbours can still be asked.
static void noteReorder(Operation *op) {
  if (!isa<LayoutTransformOp, TransposeOp, ShuffleOp, ConcatOp, SliceOp, PadOp,
           GatherOp, OverlapAddOp, ReshapeOp, ResizeOp, BroadcastOp>(op))
    return;
  auto transform = dyn_cast<LayoutTransformOp>(op);
  ReorderNote note{getOperandLayout(op).name(), getResultLayout(op).name(),
                   transform ? explainTransform(transform)
                             : op->getName().getStringRef().str() + " (" +
                                   getNodeName(op->getLoc()) + ")"};
  op->setLoc(note.attachTo(op->getLoc()));
}

static LogicalResult replace(Operation *op, PatternRewriter &rewriter,
                             function_ref<Value(TensorBuilder &)> build) {
  TensorBuilder builder(op->getLoc(), rewriter);
  Value value = build(builder);
  // Upstream ops may know more or fewer extents than the nn op did.
  rewriter.replaceOp(op, builder.createOrFold<tensor::CastOp>(
                             op->getResult(0).getType(), value));
  return success();
}

template <typename... Ops>
static void addLowerings(RewritePatternSet &patterns) {
  (patterns.add(+[](Ops op, PatternRewriter &rewriter) {
    return replace(op, rewriter,
                   [&](TensorBuilder &b) { return lower(b, op); });
  }),
   ...);
}

namespace {
struct LowerElementwise : OpTraitRewritePattern<nn::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isNNOp(op))
      return rewriter.notifyMatchFailure(op, "belongs to another dialect");
    return replace(op, rewriter,
                   [&](TensorBuilder &b) { return lowerElementwise(b, op); });
  }
};

struct ConvertNNToLinalgPass
    : relayout::impl::ConvertNNToLinalgPassBase<ConvertNNToLinalgPass> {
protected:
  void runOnOperation() override {
    Operation *root = getOperation();
    Decisions decisions(getArgument());
    RewritePatternSet expansions(&getContext());
    populateExpandNormPatterns(expansions);
    populateDecomposeConvTransposePatterns(expansions, decisions,
                                           TransposeAlgorithm::Auto);
    walkAndApplyPatterns(root, std::move(expansions));
    root->walk(noteReorder);

    RewritePatternSet lowerings(&getContext());
    lowerings.add<LowerElementwise>(&getContext());
    addLowerings<ConvOp, MatMulOp, PoolOp, ReduceOp, ArgMaxOp, OverlapAddOp,
                 ResizeOp, GatherOp, LayoutTransformOp, ReshapeOp, TransposeOp,
                 ShuffleOp, ConcatOp, SliceOp, PadOp, WinogradInputOp,
                 WinogradOutputOp>(lowerings);
    walkAndApplyPatterns(root, std::move(lowerings));

    root->walk([&](Operation *op) {
      if (!isNNOp(op))
        return;
      op->emitOpError("is too large to be lowered");
      signalPassFailure();
    });
  }
};
} // namespace
