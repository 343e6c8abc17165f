//===- UseWinograd.cpp - Convolutions with fewer multiplications ----------===//

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Attributes.h"
#include "dialects/nn/SizeAnalysis.h"
#include "dialects/nn/TypicalShapes.h"
#include "lib/Support.h"
#include "passes/algorithm/Growth.h"
#include "passes/algorithm/WinogradTiles.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"
#include "passes/support/Rounding.h"

#include "mlir/IR/Threading.h"
#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_USEWINOGRADPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
/// A tile, or the direct convolution if that is empty.
struct Choice {
  Shape tile;
  double cost;
  int64_t growth;
};

/// A convolution that gains from some tile.
struct Candidate {
  ConvOp op;
  /// From the direct one, each is larger and faster than the one before.
  std::vector<Choice> choices;
  /// The logical sizes of its result.
  Sizes result;
  size_t chosen = 0;
};

struct UseWinogradPass : relayout::impl::UseWinogradPassBase<UseWinogradPass> {
  using Base::Base;

protected:
  void runOnOperation() override;

private:
  std::optional<Candidate> consider(ConvOp op, const Target &machine,
                                    SizeAnalysis *sizes,
                                    const Decisions &decisions) const;
};
} // namespace

static std::string compare(const Choice &tiled, const Choice &direct) {
  return llvm::formatv("tiles of {0} cost {1:f0} against {2:f0} directly",
                       toString(tiled.tile), tiled.cost, direct.cost);
}

/// The most that any bytes sum to in size, with the constant weights of `op`.
static int64_t findLargestSum(ConvOp op) {
  FailureOr<Tensor> stored = evaluate(op.getKernel());
  absl::StatusOr<Tensor> weights =
      failed(stored) ? invalid("") : unpack(*stored, getOperandLayout(op, 1));
  if (!weights.ok())
    return std::numeric_limits<int64_t>::max();
  int64_t terms = weights->size() / getResultShape(op)[kChannelAxis],
          largest = 0;
  for (int64_t first = 0; first < weights->size(); first += terms) {
    int64_t positive = 0, negative = 0;
    for (int8_t weight :
         ArrayRef(reinterpret_cast<const int8_t *>(weights->data()) + first,
                  terms)) {
      positive += std::max<int>(weight, 0);
      negative -= std::min<int>(weight, 0);
    }
    largest = std::max({largest, positive, negative});
  }
  return UINT8_MAX * largest;
}

std::optional<Candidate>
UseWinogradPass::consider(ConvOp op, const Target &machine, SizeAnalysis *sizes,
                          const Decisions &decisions) const {
  auto decline = [&](const Twine &why) {
    decisions.declined(op.getLoc(), why);
    return std::nullopt;
  };
  auto overlaps = [&](const WindowAxis &axis) {
    return axis.size > axis.stride && (axis.stride == 1 || op.getGroups() == 1);
  };
  if (llvm::none_of(op.getWindow(), overlaps) || op->hasAttr(kWinogradAttr) ||
      op->hasAttr(kRareAttr))
    return std::nullopt;
  Workload conv = op.getWorkload();
  bool isOfBytes = conv.multiplies(ElementType::U8, ElementType::I8);
  if (!isOfBytes && !op.getKernel().getType().getElementType().isF32())
    return decline(
        "its elements are neither f32 nor unsigned and signed bytes");
  Shape shape = getResultShape(op);
  std::optional<Sizes> result = toSizes(getShape(op));
  if (llvm::is_contained(llvm::drop_begin(shape), kDynamic))
    result = sizes ? sizes->find(op.getResult()) : std::nullopt;
  // What replaces the op must be open just where its type is.
  if (!result || toShape(*result) != getShape(op))
    return decline("its spatial sizes do not follow from its function's");
  if (!isConstant(op.getKernel()))
    return decline("its weights are not constant");

  std::vector<Choice> all;
  for (const Shape &tile : WinogradTiles::list(conv, points))
    all.push_back({tile});
  parallelForEach(op.getContext(), all, [&](Choice &choice) {
    WinogradTiles tiles(conv, choice.tile);
    choice.cost = tiles.estimate(machine);
    choice.growth = tiles.getGrowth();
  });
  std::erase_if(all,
                [](const Choice &own) { return !std::isfinite(own.cost); });
  if (int64_t largest = isOfBytes && !all.empty() ? findLargestSum(op) : 0;
      largest > 0 && std::erase_if(all, [&](const Choice &own) {
        return largest >= WinogradTiles(conv, own.tile).getLargestSum();
      }))
    decisions.declined(op.getLoc(), "its sums may reach " + Twine(largest) +
                                        ", which rules out the larger tiles");
  if (all.empty())
    return decline("no tile suits its window on this target");
  std::ranges::sort(all, {}, [](const Choice &choice) {
    return std::tie(choice.growth, choice.cost, choice.tile);
  });

  // A direct convolution is exact, and has fewer kernels to compile.
  constexpr double kMargin = 1.1;
  Choice direct{{}, getLeastCost(machine, conv), 0};
  Candidate candidate{
      op, {direct}, toLogical(*result, getResultLayout(op), shape)};
  double toBeat =
      points ? std::numeric_limits<double>::infinity() : direct.cost / kMargin;
  for (const Choice &choice : all)
    if (choice.cost < toBeat)
      toBeat = candidate.choices.emplace_back(choice).cost;
  if (candidate.choices.size() == 1)
    return decline(compare(std::ranges::min(all, {}, &Choice::cost), direct));
  if (isOfBytes)
    return candidate;
  if (std::optional<std::string> reason = findReasonToKeepRounding(op))
    return decline(*reason);
  if (std::optional<std::string> reason = findReasonToKeepSmallErrors(op))
    return decline(*reason);
  return candidate;
}

/// Starts from the fastest choices, and gives up those that gain least for each
/// byte until the rest fit in `budget`.
static void choose(MutableArrayRef<Candidate> candidates, int64_t budget) {
  for (Candidate &candidate : candidates) {
    candidate.chosen = candidate.choices.size() - 1;
    budget -= candidate.choices.back().growth;
  }
  auto getGainForEachByte = [](const Candidate &candidate) {
    if (candidate.chosen == 0)
      return std::numeric_limits<double>::infinity();
    const Choice &own = candidate.choices[candidate.chosen],
                 &smaller = candidate.choices[candidate.chosen - 1];
    return (smaller.cost - own.cost) /
           static_cast<double>(own.growth - smaller.growth);
  };
  while (budget < 0) {
    Candidate &worst =
        *std::ranges::min_element(candidates, {}, getGainForEachByte);
    budget += worst.choices[worst.chosen].growth;
    budget -= worst.choices[--worst.chosen].growth;
  }
}

void UseWinogradPass::runOnOperation() {
  Operation *root = getOperation();
  std::shared_ptr<const Target> machine = findTarget(root, target);
  if (!machine || failed(checkGrowth(root, weightGrowth)))
    return signalPassFailure();
  if (!llvm::is_contained({0U, 4U, 6U, 8U}, points.getValue()))
    emitWarning(root->getLoc()) << "points=" << points.getValue()
                                << " allows no tile; it must be 4, 6 or 8";
  Decisions decisions(getArgument());
  std::vector<Candidate> candidates;
  ProgramOrderScope ordered(root);
  TypicalShapesScope typical(root);
  DenseMap<Operation *, SizeAnalysis> analyses;
  root->walk([&](ConvOp op) {
    auto function = op->getParentOfType<FunctionOpInterface>();
    SizeAnalysis *sizes =
        function ? &analyses.try_emplace(function, function).first->second
                 : nullptr;
    if (std::optional<Candidate> candidate =
            consider(op, *machine, sizes, decisions))
      candidates.push_back(std::move(*candidate));
  });
  choose(candidates, getFilterBudget(root, weightGrowth));

  IRRewriter rewriter(&getContext());
  for (auto &[op, choices, result, chosen] : candidates) {
    if (chosen + 1 < choices.size())
      decisions.declined(
          op.getLoc(),
          llvm::formatv("tiles of {0} would add {1} bytes of "
                        "weights, more than weight-growth leaves",
                        toString(choices.back().tile), choices.back().growth));
    if (chosen == 0)
      continue;
    decisions.made(op.getLoc(), compare(choices[chosen], choices[0]));
    PlainBuilder graph(rewriter, op);
    graph.replace(WinogradTiles(op.getWorkload(), choices[chosen].tile)
                      .build(graph, op, result, *machine));
  }
}
