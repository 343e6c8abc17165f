//===- ConvertNNToLinalg.cpp - Lowering nn to linalg on tensors -----------===//

#include "dialects/nn/Attributes.h"
#include "passes/linalg/CheaperForms.h"
#include "passes/linalg/Lowering.h"
#include "passes/support/Decisions.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"
#include "passes/support/RareBranches.h"
#include "passes/support/Rounding.h"
#include "passes/support/Signs.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"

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

/// Marks a sum that kernels must not fuse with its product, while its users are
/// still nn ops. Only moves of elements can lie between the two in one kernel.
static void noteUnfused(AddOp op, RoundingCache &cache,
                        const Decisions &decisions) {
  auto mayBeProduct = [](Value term) {
    Operation *producer = term.getDefiningOp();
    return isa_and_present<
        MulOp, DequantizeOp, BroadcastOp, ConcatOp, LayoutTransformOp,
        ReshapeOp, ShuffleOp, SliceOp, TransposeOp, OverlapAddOp, ResizeOp,
        DynamicBroadcastOp, DynamicReshapeOp, DynamicSliceOp>(producer);
  };
  if (!isa<FloatType>(op.getType().getElementType()) ||
      llvm::none_of(op->getOperands(), mayBeProduct))
    return;
  if (std::optional<std::string> reason =
          findReasonToKeepRounding(op, &cache)) {
    op->setDiscardableAttr(kUnfusedAttr, UnitAttr::get(op.getContext()));
    decisions.declined(op.getLoc(), "no fused multiply-add, as " + *reason);
  }
}

/// Signed bytes keep their type while ops are built, which tells how to widen
/// and compare them. This makes the ops from `first` to before `op` signless.
static void makeSignless(Operation *first, Operation *op, OpBuilder &builder) {
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPoint(first);
  auto made = llvm::make_range(first->getIterator(), op->getIterator());
  for (Operation &each : made)
    dropSigns(&each);
  DenseMap<Value, Value> signless;
  for (Operation &each : made) {
    each.walk([&](Operation *step) {
      for (OpOperand &use : step->getOpOperands()) {
        Value &own = signless[use.get()];
        use.set(own = own ? own : withoutSign(builder, use.get()));
      }
    });
  }
}

static constexpr StringLiteral kRenameKind = "rename";

/// An op that only renames axes lowers to its operand. If a kept op gives that,
/// a copy stands between, as no op may read it in another layout.
static Value separateLayouts(TensorBuilder &b, Operation *op, Value lowered) {
  Layout layout = getResultLayout(op);
  if (getProducedLayout(lowered).value_or(layout) == layout)
    return lowered;
  Value empty = b.empty(b.getSizes(lowered), getElementTypeOrSelf(lowered));
  return tag(linalg::CopyOp::create(b, lowered, empty).getResult(0),
             kRenameKind, layout);
}

static LogicalResult replace(Operation *op, PatternRewriter &rewriter,
                             function_ref<Value(TensorBuilder &)> build) {
  TensorBuilder builder(op->getLoc(), rewriter);
  Operation *previous = op->getPrevNode();
  Value value = separateLayouts(builder, op, build(builder));
  // The op that does the work is the last reduction, or else the last op.
  Operation *heir = nullptr;
  for (Operation *made = op->getPrevNode(); made != previous;
       made = made->getPrevNode()) {
    auto structured = dyn_cast<linalg::LinalgOp>(made);
    bool reduces = structured && structured.getNumReductionLoops();
    heir = reduces || !heir ? made : heir;
    if (reduces)
      break;
  }
  if (heir)
    inheritAttributes(op, heir);
  makeSignless(previous ? previous->getNextNode() : &op->getBlock()->front(),
               op, builder);
  if (Type own = getElementTypeOrSelf(op->getResult(0));
      own != getElementTypeOrSelf(value))
    value = tensor::BitcastOp::create(
        builder, cast<ShapedType>(value.getType()).clone(own), value);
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
struct LowerElementwise : RewritePattern {
  explicit LowerElementwise(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), 1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isNNOp(op) ||
        (!op->hasTrait<nn::Elementwise>() && !isa<DynamicBroadcastOp>(op)))
      return rewriter.notifyMatchFailure(op, "is no elementwise nn op");
    return replace(op, rewriter,
                   [&](TensorBuilder &b) { return lowerElementwise(b, op); });
  }
};

/// Applies another pattern to the ops that are not kept, for drivers that have
/// no conversion target.
struct UnlessKept : RewritePattern {
  template <typename Root>
  UnlessKept(Root root, std::unique_ptr<RewritePattern> inner, OpFilter keep)
      : RewritePattern(root, inner->getBenefit(), inner->getContext()),
        inner(std::move(inner)), keep(std::move(keep)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (isNNOp(op) && keep(op))
      return rewriter.notifyMatchFailure(op, "is kept");
    return inner->matchAndRewrite(op, rewriter);
  }

  static void wrap(RewritePatternSet &all, const OpFilter &keep) {
    for (std::unique_ptr<RewritePattern> &pattern : all.getNativePatterns()) {
      std::optional<OperationName> root = pattern->getRootKind();
      pattern = root ? create<UnlessKept>(root->getStringRef(),
                                          std::move(pattern), keep)
                     : create<UnlessKept>(MatchAnyOpTypeTag(),
                                          std::move(pattern), keep);
    }
  }

  std::unique_ptr<RewritePattern> inner;
  OpFilter keep;
};
} // namespace

void relayout::populateNNToLinalgPatterns(RewritePatternSet &patterns,
                                          const OpFilter &keep) {
  RewritePatternSet own(patterns.getContext());
  // Composite ops become simpler nn ops first.
  populateExpandNormPatterns(own);
  populateDecomposeConvTransposePatterns(own);
  populateWidenFloatsPatterns(own);
  own.add<LowerElementwise>(own.getContext());
  addLowerings<ConvOp, MatMulOp, PoolOp, ReduceOp, ArgMaxOp, OverlapAddOp,
               ResizeOp, GatherOp, LayoutTransformOp, ReshapeOp, TransposeOp,
               ShuffleOp, ConcatOp, SliceOp, PadOp, WinogradInputOp,
               WinogradOutputOp, TakeAlongOp, RecurrenceOp, DynamicReshapeOp,
               DynamicSliceOp, DynamicPadOp, IotaOp, CumSumOp, ArgTopKOp,
               ScatterOp, StretchOp, PackedMatMulOp>(own);
  if (keep)
    UnlessKept::wrap(own, keep);
  llvm::move(own.getNativePatterns(),
             std::back_inserter(patterns.getNativePatterns()));
}

/// Upstream declines only tiles of dynamic size, which no layout has.
static void lowerPackOrUnPack(linalg::RelayoutOpInterface op) {
  IRRewriter rewriter(op);
  // Upstream makes a slice of a single tile, which fits only the last axes.
  auto tilesLastAxes = [](auto move, int64_t rank) {
    ArrayRef<int64_t> axes = move.getInnerDimsPos();
    return llvm::equal(axes, llvm::seq(rank - std::ssize(axes), rank));
  };
  if (auto pack = dyn_cast<linalg::PackOp>(*op)) {
    std::ignore = linalg::lowerPack(rewriter, pack,
                                    tilesLastAxes(pack, pack.getSourceRank()));
    return;
  }
  auto unpack = cast<linalg::UnPackOp>(*op);
  std::ignore = linalg::lowerUnPack(
      rewriter, unpack, tilesLastAxes(unpack, unpack.getDestRank()));
}

static LogicalResult lowerOps(Operation *root,
                              function_ref<bool(Operation *)> isKept,
                              const Decisions &decisions) {
  ProgramOrderScope ordered(root);
  // The sums within an expanded op have no rounding that is specified.
  RoundingCache cache;
  root->walk([&](AddOp op) { noteUnfused(op, cache, decisions); });
  // A softmax would hand denormals to its product, which they can slow.
  root->walk([&](ExpOp op) {
    if (!isKept(op))
      op->setDiscardableAttr(kDenormalAttr, UnitAttr::get(op.getContext()));
  });
  useCheaperForms(root, isKept, decisions);

  // Other dialects' ops stay as they are, and are not even folded.
  auto isLowered = [&](Operation *op) { return isNNOp(op) && !isKept(op); };
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal([&](Operation *op) {
    return isLowered(op) ? std::nullopt : std::optional(true);
  });
  // The driver's own walk would skip the blocks that nothing reaches.
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isLowered(op))
      ops.push_back(op);
  });
  RewritePatternSet patterns(root->getContext());
  populateNNToLinalgPatterns(patterns);
  DenseSet<Operation *> left;
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  config.unlegalizedOps = &left;
  if (!ops.empty() &&
      failed(applyPartialConversion(ops, target, std::move(patterns), config)))
    return failure();
  for (Operation *op : left)
    op->emitOpError("is too large to be lowered");
  return success(left.empty());
}

/// Drops each copy of `separateLayouts` that no op with layouts reads after
/// all.
static void dropNeedlessCopies(Operation *root) {
  root->walk([](linalg::CopyOp copy) {
    if (copy->getAttr("nn.kind") !=
            StringAttr::get(copy.getContext(), kRenameKind) ||
        llvm::any_of(copy->getUsers(), llvm::IsaPred<LayoutOpInterface>))
      return;
    auto empty = copy.getOutputs()[0].getDefiningOp<tensor::EmptyOp>();
    copy->replaceAllUsesWith(copy.getInputs());
    copy.erase();
    if (empty && empty->use_empty())
      empty.erase();
  });
}

namespace {
struct ConvertNNToLinalgPass
    : relayout::impl::ConvertNNToLinalgPassBase<ConvertNNToLinalgPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    Operation *root = getOperation();
    for (const std::string &name : keep) {
      if (name != toString(Place::Device) &&
          !RegisteredOperationName::lookup(name, &getContext())) {
        emitError(root->getLoc(), "cannot keep '" + name + "', which is no op");
        return signalPassFailure();
      }
    }
    auto isKept = [&](Operation *op) {
      return llvm::is_contained(keep, op->getName().getStringRef()) ||
             llvm::is_contained(keep, toString(getPlace(op)));
    };
    if (failed(lowerOps(root, isKept, Decisions(getArgument()))))
      return signalPassFailure();
    dropNeedlessCopies(root);
    root->walk([](Operation *op) {
      if (isa<tensor::BitcastOp, arith::ConstantOp>(op) && op->use_empty() &&
          getElementTypeOrSelf(op->getResult(0)).isSignedInteger(8))
        op->erase();
    });
    formRareBranches(root);
    if (lowerPacks)
      root->walk(lowerPackOrUnPack);
  }
};
} // namespace
