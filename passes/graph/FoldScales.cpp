//===- FoldScales.cpp - Folding scales and shifts into convolutions -------===//

#include "dialects/nn/GraphBuilder.h"
#include "lib/window/Padding.h"
#include "passes/graph/Decisions.h"
#include "passes/graph/Evaluator.h"
#include "passes/graph/Expand.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace relayout {
#define GEN_PASS_DEF_FOLDSCALESPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
/// A binary op, split into the activation and the constant that it combines.
struct WithConstant {
  Value data, constant;

  static std::optional<WithConstant> match(Operation *op) {
    if (!hasPlainLayouts(op) ||
        !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
      return std::nullopt;
    Value lhs = op->getOperand(0), rhs = op->getOperand(1);
    bool constantIsFirst = isConstant(lhs);
    if (constantIsFirst == isConstant(rhs))
      return std::nullopt;
    return constantIsFirst ? WithConstant{rhs, lhs} : WithConstant{lhs, rhs};
  }
};

/// A pattern that changes weights.
template <typename Op>
struct WeightPattern : ExplainedPattern<Op> {
  WeightPattern(MLIRContext *context, const Decisions &decisions,
                int64_t maxGrowth)
      : ExplainedPattern<Op>(context, decisions), maxGrowth(maxGrowth) {}
  int64_t maxGrowth;
};
} // namespace

static bool allElements(Value constant, function_ref<bool(double)> holds) {
  FailureOr<Tensor> tensor = evaluate(constant);
  return succeeded(tensor) &&
         llvm::all_of(llvm::seq(tensor->size()),
                      [&](int64_t i) { return holds(tensor->get(i)); });
}

static bool isFinite(double value) { return std::isfinite(value); }

/// Why the constant of `op` is not a factor that folds, or null if it is.
static const char *checkFactor(Operation *op, WithConstant parts) {
  if (parts.data.getType() != op->getResult(0).getType())
    return "the factor enlarges its tensor";
  Shape shape = getShape(parts.constant);
  shape.insert(shape.begin(), getShape(parts.data).size() - shape.size(), 1);
  if (shape.size() <= kChannelAxis || product(shape) != shape[kChannelAxis])
    return "the factor varies along more than channels";
  if (!allElements(parts.constant, isFinite))
    return "the factor is not finite";
  return nullptr;
}

/// Why the weights of `conv` cannot be scaled, or null if they can.
static const char *checkWeights(Operation *conv, int64_t maxGrowth) {
  Value kernel = conv->getOperand(1);
  if (!hasPlainLayouts(conv))
    return "the convolution already has layouts";
  if (!isConstant(kernel))
    return "the weights are not constant";
  int64_t bytes =
      product(getShape(kernel)) * byteWidth(*getElementType(kernel.getType()));
  if (!kernel.hasOneUse() && bytes > maxGrowth)
    return "copying the shared weights would exceed max-growth";
  return nullptr;
}

/// Whether `op(x * s)` is `op(x) * s` for every `s` that is not negative.
static bool commutesWithScale(Operation *op) {
  auto pool = dyn_cast<PoolOp>(op);
  return (pool || isa<ReluOp>(op)) && hasPlainLayouts(op);
}

static const char *checkSign(ArrayRef<Operation *> crossed, Value scale) {
  bool needsSign = llvm::any_of(crossed, [](Operation *op) {
    auto pool = dyn_cast<PoolOp>(op);
    return isa<ReluOp>(op) || (pool && pool.getKind() != ReduceKind::Mean &&
                               pool.getKind() != ReduceKind::Sum);
  });
  if (needsSign && !allElements(scale, [](double x) { return x >= 0; }))
    return "a negative scale cannot cross relu or max pooling";
  return nullptr;
}

/// The kernel of `conv` with each input or output channel scaled.
static Value scaleKernel(GraphBuilder &graph, Operation *conv, Value scale,
                         bool scalesInputs) {
  Value kernel = conv->getOperand(1);
  Shape shape = getShape(kernel);
  int64_t count = product(getShape(scale));
  Shape factorShape(shape.size(), 1);
  // Axis 0 has all the channels of one side, and axis 1 one group's of the
  // other.
  if (count == 1 || scalesInputs == isa<ConvTransposeOp>(conv)) {
    factorShape[0] = count;
    return graph.mul(kernel, graph.reshape(scale, factorShape));
  }
  int64_t groups = count / shape[1];
  Value grouped =
      graph.reshape(kernel, {groups, shape[0] / groups, shape[1], -1});
  return graph.reshape(
      graph.mul(grouped, graph.reshape(scale, {groups, 1, shape[1], 1})),
      shape);
}

static Value cloneWith(PatternRewriter &rewriter, Operation *op,
                       ValueRange operands) {
  Operation *copy = rewriter.clone(*op);
  rewriter.modifyOpInPlace(copy, [&] { copy->setOperands(operands); });
  return copy->getResult(0);
}

namespace {
struct ExpandBatchNorm : ExplainedPattern<BatchNormOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult matchAndRewrite(BatchNormOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasPlainLayouts(op))
      return decisions.declined(rewriter, op, "it already has layouts");
    if (!llvm::all_of(op->getOperands().drop_front(), isConstant))
      return decisions.declined(rewriter, op,
                                "its parameters are not constant");
    GraphBuilder graph(rewriter, op.getLoc());
    auto [scale, shift] = getScaleAndShift(graph, op);
    decisions.made(op.getLoc(), "made batch norm a scale and a shift");
    rewriter.replaceOp(op, graph.add(graph.mul(op.getInput(), scale), shift));
    return success();
  }
};

/// x - c => x + -c
struct NormalizeSub : OpRewritePattern<SubOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(SubOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<WithConstant> parts = WithConstant::match(op);
    if (!parts || parts->data != op.getLhs() || checkFactor(op, *parts))
      return rewriter.notifyMatchFailure(op, "is not a shift of channels");
    GraphBuilder graph(rewriter, op.getLoc());
    rewriter.replaceOp(
        op, graph.add(op.getLhs(), graph.create<NegOp>(op.getRhs())));
    return success();
  }
};

/// x / c => x * (1 / c)
struct NormalizeDiv : OpRewritePattern<DivOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(DivOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<WithConstant> parts = WithConstant::match(op);
    if (!parts || parts->data != op.getLhs() || checkFactor(op, *parts))
      return rewriter.notifyMatchFailure(op, "is not a scale of channels");
    ElementType type = *getElementType(op.getType());
    if (!allElements(op.getRhs(), [&](double divisor) {
          return std::isnormal(static_cast<float>(roundTo(type, 1 / divisor)));
        }))
      return rewriter.notifyMatchFailure(op, "has no exact enough reciprocal");
    GraphBuilder graph(rewriter, op.getLoc());
    Value one = graph.splat(op.getRhs(), 1);
    rewriter.replaceOp(op, graph.mul(op.getLhs(), graph.div(one, op.getRhs())));
    return success();
  }
};

/// (x + a) + b => x + (a + b), and likewise for products.
template <typename Op>
struct MergeFactors : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    std::optional<WithConstant> outer = WithConstant::match(op);
    auto earlier = outer ? outer->data.template getDefiningOp<Op>() : nullptr;
    std::optional<WithConstant> inner =
        earlier ? WithConstant::match(earlier) : std::nullopt;
    if (!inner || !earlier->hasOneUse() || checkFactor(op, *outer) ||
        checkFactor(earlier, *inner))
      return rewriter.notifyMatchFailure(op, "follows no factor of its kind");
    // Large factors may overflow together, or be there to round their operand.
    ElementType type = *getElementType(op.getType());
    auto isModerate = [&](double factor) {
      double size = std::abs(factor);
      if (std::is_same_v<Op, AddOp>)
        return size <= 0x1p12;
      return size == 0 || (std::isnormal(static_cast<float>(size * size)) &&
                           std::isfinite(roundTo(type, size * size)));
    };
    if (!allElements(inner->constant, isModerate) ||
        !allElements(outer->constant, isModerate))
      return this->decisions.declined(
          rewriter, op, "merging such factors could change the result");
    GraphBuilder graph(rewriter, op.getLoc());
    this->decisions.made(op.getLoc(), "merged two factors");
    rewriter.replaceOp(
        op, graph.create<Op>(inner->data, graph.create<Op>(inner->constant,
                                                           outer->constant)));
    return success();
  }
};

/// relu(conv(x, w) + b) * s => relu(conv(x, w * s) + b * s)
struct FoldScaleBackward : WeightPattern<MulOp> {
  using WeightPattern::WeightPattern;

  LogicalResult matchAndRewrite(MulOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<WithConstant> parts = WithConstant::match(op);
    if (!parts)
      return rewriter.notifyMatchFailure(op, "has no constant factor");

    SmallVector<Operation *> crossed;
    Value source = parts->data;
    bool isShared = !source.hasOneUse();
    while (!isa_and_present<ConvOp, ConvTransposeOp>(source.getDefiningOp())) {
      Operation *producer = source.getDefiningOp();
      auto shift = isa_and_present<AddOp>(producer)
                       ? WithConstant::match(producer)
                       : std::nullopt;
      if (shift && shift->data.getType() == source.getType())
        source = shift->data;
      else if (producer && commutesWithScale(producer))
        source = producer->getOperand(0);
      else
        return rewriter.notifyMatchFailure(op, "follows no convolution");
      crossed.push_back(producer);
      isShared |= !source.hasOneUse();
    }
    Operation *conv = source.getDefiningOp();
    const char *obstacle = isShared ? "the scaled value has another user"
                                    : checkFactor(op, *parts);
    obstacle = obstacle ? obstacle : checkWeights(conv, maxGrowth);
    obstacle = obstacle ? obstacle : checkSign(crossed, parts->constant);
    if (obstacle)
      return decisions.declined(rewriter, op, obstacle);

    GraphBuilder graph(rewriter, conv->getLoc());
    Value value = cloneWith(
        rewriter, conv,
        {conv->getOperand(0),
         scaleKernel(graph, conv, parts->constant, /*scalesInputs=*/false)});
    for (Operation *step : llvm::reverse(crossed))
      value =
          isa<AddOp>(step)
              ? cloneWith(rewriter, step,
                          {value, graph.mul(WithConstant::match(step)->constant,
                                            parts->constant)})
              : cloneWith(rewriter, step, value);
    decisions.made(op.getLoc(), "folded a scale into the outputs of " +
                                    getNodeName(conv->getLoc()));
    rewriter.replaceOp(op, value);
    return success();
  }
};

/// conv(relu(x * s), w) => conv(relu(x), w * s)
template <typename Conv>
struct FoldScaleForward : WeightPattern<Conv> {
  using WeightPattern<Conv>::WeightPattern;

  LogicalResult matchAndRewrite(Conv conv,
                                PatternRewriter &rewriter) const override {
    SmallVector<Operation *> crossed;
    Value source = conv.getInput();
    bool isShared = !source.hasOneUse();
    while (source.getDefiningOp() &&
           commutesWithScale(source.getDefiningOp())) {
      crossed.push_back(source.getDefiningOp());
      source = crossed.back()->getOperand(0);
      isShared |= !source.hasOneUse();
    }
    auto mul = source.getDefiningOp<MulOp>();
    std::optional<WithConstant> parts =
        mul ? WithConstant::match(mul) : std::nullopt;
    if (!parts)
      return rewriter.notifyMatchFailure(conv, "follows no constant scale");
    const char *obstacle = isShared ? "the scaled value has another user"
                                    : checkFactor(mul, *parts);
    obstacle = obstacle ? obstacle : checkWeights(conv, this->maxGrowth);
    obstacle = obstacle ? obstacle : checkSign(crossed, parts->constant);
    if (obstacle)
      return this->decisions.declined(rewriter, mul, obstacle);

    GraphBuilder graph(rewriter, conv.getLoc());
    Value kernel =
        scaleKernel(graph, conv, parts->constant, /*scalesInputs=*/true);
    rewriter.modifyOpInPlace(conv,
                             [&] { conv.getKernelMutable().assign(kernel); });
    this->decisions.made(mul.getLoc(), "folded a scale into the inputs of " +
                                           getNodeName(conv.getLoc()));
    rewriter.replaceOp(mul, parts->data);
    return success();
  }
};

/// conv(x + b, w) => conv(x, w) + conv(b, w)
struct FoldShiftForward : WeightPattern<ConvOp> {
  using WeightPattern::WeightPattern;

  LogicalResult matchAndRewrite(ConvOp conv,
                                PatternRewriter &rewriter) const override {
    auto add = conv.getInput().getDefiningOp<AddOp>();
    std::optional<WithConstant> parts =
        add ? WithConstant::match(add) : std::nullopt;
    if (!parts)
      return rewriter.notifyMatchFailure(conv, "follows no constant shift");
    if (isa_and_present<ConvOp, ConvTransposeOp>(parts->data.getDefiningOp()))
      return rewriter.notifyMatchFailure(conv, "follows a bias, which is free");
    const char *obstacle = add->hasOneUse()
                               ? checkFactor(add, *parts)
                               : "the shifted value has another user";
    obstacle = obstacle ? obstacle : checkWeights(conv, maxGrowth);
    if (!obstacle && hasPadding(conv.getWindow()))
      obstacle = "a shift cannot enter a zero-padded convolution";
    if (obstacle)
      return decisions.declined(rewriter, add, obstacle);

    GraphBuilder graph(rewriter, conv.getLoc());
    Value products =
        scaleKernel(graph, conv, parts->constant, /*scalesInputs=*/true);
    size_t rank = conv.getType().getRank();
    Value bias =
        graph.create<ReduceOp>(ReduceKind::Sum, products,
                               llvm::to_vector(llvm::seq<int64_t>(1, rank)));
    decisions.made(add.getLoc(), "folded a shift into the bias of " +
                                     getNodeName(conv.getLoc()));
    rewriter.replaceOp(
        conv,
        graph.add(cloneWith(rewriter, conv, {parts->data, conv.getKernel()}),
                  graph.alongChannels(bias, rank)));
    return success();
  }
};

struct FoldScalesPass : relayout::impl::FoldScalesPassBase<FoldScalesPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateFoldScalesPatterns(patterns, {maxGrowth});
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace

void relayout::populateFoldScalesPatterns(
    RewritePatternSet &patterns, const FoldScalesPassOptions &options) {
  MLIRContext *context = patterns.getContext();
  Decisions decisions(FoldScalesPass::getArgumentName());
  patterns.add<NormalizeSub, NormalizeDiv>(context);
  patterns.add<ExpandBatchNorm, MergeFactors<AddOp>, MergeFactors<MulOp>>(
      context, decisions);
  patterns.add<FoldScaleBackward, FoldScaleForward<ConvOp>,
               FoldScaleForward<ConvTransposeOp>, FoldShiftForward>(
      context, decisions, options.maxGrowth);
}
