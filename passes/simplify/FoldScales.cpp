//===- FoldScales.cpp - Folding scales and shifts into convolutions -------===//

#include "dialects/nn/GraphBuilder.h"
#include "dialects/nn/TypicalShapes.h"
#include "lib/window/Padding.h"
#include "passes/simplify/ScaleMotion.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"
#include "passes/support/Rounding.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace relayout {
#define GEN_PASS_DEF_FOLDSCALESPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether `conv(x + shift, w)` loses accuracy as `conv(x, w) + conv(shift,
/// w)`. The spread of `x + shift` is taken to be 1, or less if the weights are
/// large.
static bool mayCancel(const Factor &shift, ConvOp conv) {
  FailureOr<double> gain = getFilterNorm(conv);
  return failed(gain) ||
         getLargestMagnitude(shift.values) * std::max(*gain, 1.0) >
             kLargestMovableShift;
}

/// x - c => x + -c
static LogicalResult normalizeSub(SubOp op, PatternRewriter &rewriter) {
  std::optional<Factor> shift = Factor::match(op);
  if (!shift || shift->dataIndex != 0 || shift->findObstacle())
    return rewriter.notifyMatchFailure(op, "is not a shift of channels");
  PlainBuilder graph(rewriter, op);
  Value negated = graph.create<NegOp>(graph.read(op, 1));
  graph.replace(graph.add(graph.read(op, 0), negated));
  return success();
}

static LogicalResult normalizeBatchNorm(BatchNormOp op,
                                        PatternRewriter &rewriter,
                                        const Decisions &decisions,
                                        RoundingCache *cache) {
  if (!llvm::all_of(op->getOperands().drop_front(), isConstant))
    return decisions.declined(rewriter, op, "its parameters are not constant");
  decisions.made(op.getLoc(), "made batch norm a scale and a shift");
  PlainBuilder graph(rewriter, op);
  graph.replace(expandBatchNorm(graph, op, cache));
  return success();
}

/// x / c => x * (1 / c)
static LogicalResult normalizeDiv(DivOp op, PatternRewriter &rewriter,
                                  const Decisions &decisions,
                                  RoundingCache *cache) {
  std::optional<Factor> divisor = Factor::match(op);
  if (!divisor || divisor->dataIndex != 0 || divisor->findObstacle())
    return rewriter.notifyMatchFailure(op, "is not a scale of channels");
  if (!divisor->allElements([&](double x) {
        return std::isnormal(
            static_cast<float>(roundTo(divisor->values.type(), 1 / x)));
      }))
    return decisions.declined(rewriter, op,
                              "the divisor has no exact enough reciprocal");
  if (std::optional<std::string> reason = findReasonToKeepRounding(op, cache))
    return decisions.declined(rewriter, op, *reason);

  PlainBuilder graph(rewriter, op);
  Value inverse = graph.read(op, 1);
  inverse = graph.div(graph.splat(inverse, 1), inverse);
  graph.replace(graph.mul(graph.read(op, 0), inverse));
  return success();
}

/// Large factors may overflow together, cancel their operand, or be there to
/// round it.
static bool isModerate(const Factor &factor) {
  if (isa<AddOp>(factor.op))
    return getLargestMagnitude(factor.values) <= kLargestMovableShift;
  return factor.allElements([&](double x) {
    return x == 0 || (std::isnormal(static_cast<float>(x * x)) &&
                      std::isfinite(roundTo(factor.values.type(), x * x)));
  });
}

/// (x + a) + b => x + (a + b), and likewise for products.
template <typename Op>
static LogicalResult mergeFactors(Op op, PatternRewriter &rewriter,
                                  const Decisions &decisions,
                                  RoundingCache *cache) {
  std::optional<Factor> outer = Factor::match(op), inner;
  if (outer && outer->getData().hasOneUse())
    inner = Factor::match(outer->getData().template getDefiningOp<Op>());
  if (!inner || outer->findObstacle() || inner->findObstacle() ||
      (inner->axis && outer->axis && inner->axis != outer->axis))
    return rewriter.notifyMatchFailure(op, "follows no factor of its kind");
  if (!isModerate(*inner) || !isModerate(*outer))
    return decisions.declined(rewriter, op,
                              "merging such factors could change the result");
  if (std::optional<std::string> reason = findReasonToKeepRounding(op, cache))
    return decisions.declined(rewriter, op, *reason);

  decisions.made(op.getLoc(), "merged two factors");
  PlainBuilder graph(rewriter, op);
  Value first = graph.read(inner->op, 1 - inner->dataIndex);
  Value merged = graph.create<Op>(first, graph.read(op, 1 - outer->dataIndex));
  graph.replace(
      graph.create<Op>(graph.read(inner->op, inner->dataIndex), merged));
  return success();
}

/// Moves a constant scale into the weights before it, or else those after it.
static LogicalResult foldScale(MulOp op, PatternRewriter &rewriter,
                               const Decisions &decisions, int64_t maxGrowth,
                               RoundingCache *cache) {
  using enum ScaleMotion::Direction;
  std::optional<Factor> scale = Factor::match(op);
  if (!scale)
    return rewriter.notifyMatchFailure(op, "has no constant factor");

  SmallVector<std::string, 2> obstacles;
  for (ScaleMotion::Direction direction : {Backward, Forward}) {
    ScaleMotion motion(*scale, direction, maxGrowth, cache);
    auto names =
        llvm::map_to_vector(motion.getDestinations(), [](Operation *end) {
          return getNodeName(end->getLoc());
        });
    if (names.empty())
      continue;
    if (motion.getObstacle()) {
      obstacles.push_back(*motion.getObstacle());
      continue;
    }
    decisions.made(op.getLoc(),
                   Twine("folded a scale into the ") +
                       (direction == Forward ? "inputs" : "outputs") + " of " +
                       llvm::join(names, ", "));
    motion.apply(rewriter);
    return success();
  }
  for (const std::string &obstacle : obstacles)
    decisions.declined(op.getLoc(), obstacle);
  return rewriter.notifyMatchFailure(op, "reaches no weights that can take it");
}

static std::optional<std::string> findObstacle(const Factor &shift, ConvOp conv,
                                               RoundingCache *cache) {
  if (!shift.op->hasOneUse())
    return "the shifted value has another user";
  if (const char *obstacle = shift.findObstacle())
    return obstacle;
  if (shift.axis.value_or(kChannelAxis) != kChannelAxis)
    return "the factor varies along more than channels";
  if (!isConstant(conv.getKernel()))
    return "the weights are not constant";
  if (getElementType(conv.getKernel().getType()) != shift.values.type())
    return "the weights have fewer bits than the shift";
  if (hasPadding(conv.getWindow()))
    return "a shift cannot enter a zero-padded convolution";
  if (mayCancel(shift, conv))
    return "the shift is so large that it may cancel within the sum";
  return findReasonToKeepRounding(conv, cache);
}

/// conv(x + b, w) => conv(x, w) + conv(b, w)
static LogicalResult foldShiftForward(ConvOp conv, PatternRewriter &rewriter,
                                      const Decisions &decisions,
                                      RoundingCache *cache) {
  std::optional<Factor> shift =
      Factor::match(conv.getInput().getDefiningOp<AddOp>());
  if (!shift)
    return rewriter.notifyMatchFailure(conv, "follows no constant shift");
  if (isa_and_present<ConvOp, ConvTransposeOp>(
          shift->getData().getDefiningOp()))
    return rewriter.notifyMatchFailure(conv, "follows a bias, which is free");
  if (std::optional<std::string> obstacle = findObstacle(*shift, conv, cache))
    return decisions.declined(rewriter, shift->op, *obstacle);

  decisions.made(shift->op->getLoc(), "folded a shift into the bias of " +
                                          getNodeName(conv.getLoc()));
  PlainBuilder graph(rewriter, conv);
  Value kernel = graph.read(conv, 1);
  size_t rank = getResultShape(conv).size();
  Value bias = graph.create<ReduceOp>(
      ReduceKind::Sum,
      scaleKernel(graph, conv, kernel, *shift, /*scalesInputs=*/true),
      llvm::to_vector(llvm::seq<int64_t>(1, rank)));
  Value result =
      graph.cloneWith(conv, {graph.read(shift->op, shift->dataIndex), kernel});
  result.getDefiningOp()->setDiscardableAttrs(
      conv->getDiscardableAttrDictionary());
  graph.replace(graph.add(result, graph.alongChannels(bias, rank)));
  return success();
}

namespace {
struct FoldScalesPass : relayout::impl::FoldScalesPassBase<FoldScalesPass> {
  using Base::Base;

protected:
  void runOnOperation() override;
};
} // namespace

static void addPatterns(RewritePatternSet &patterns, int64_t maxGrowth,
                        RoundingCache *cache) {
  Decisions decisions(FoldScalesPass::getArgumentName());
  patterns.add(normalizeSub);
  addPattern(patterns, normalizeBatchNorm, decisions, cache);
  addPattern(patterns, normalizeDiv, decisions, cache);
  addPattern(patterns, mergeFactors<AddOp>, decisions, cache);
  addPattern(patterns, mergeFactors<MulOp>, decisions, cache);
  addPattern(patterns, foldShiftForward, decisions, cache);
  addPattern(patterns, foldScale, decisions, maxGrowth, cache);
}

void FoldScalesPass::runOnOperation() {
  ProgramOrderScope ordered(getOperation());
  TypicalShapesScope typical(getOperation());
  RoundingCache cache;
  RewritePatternSet patterns(&getContext());
  addPatterns(patterns, maxGrowth, &cache);
  if (failed(applyPatterns(getOperation(), std::move(patterns),
                           /*isCandidate=*/nullptr, &cache)))
    signalPassFailure();
}

void relayout::populateFoldScalesPatterns(
    RewritePatternSet &patterns, const FoldScalesPassOptions &options) {
  addPatterns(patterns, options.maxGrowth, /*cache=*/nullptr);
}
