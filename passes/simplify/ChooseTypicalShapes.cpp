//===- ChooseTypicalShapes.cpp - The sizes to plan for, from the graph ----===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/SizeAnalysis.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "relayout/passes/Passes.h"

namespace relayout {
#define GEN_PASS_DEF_CHOOSETYPICALSHAPESPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
/// A product with constant weights, each of which it uses for `rows` results.
struct Layer {
  Size rows;
  int64_t weights;
};

class SizeChooser {
public:
  explicit SizeChooser(FunctionOpInterface function);

  void run(const Decisions &decisions);

private:
  void visit(Operation *op);
  void noteCache(ConcatOp op);
  /// The share of the weights that have too few rows at `symbols`.
  double getIdleShare(const Shape &symbols) const;

  FunctionOpInterface function;
  SizeAnalysis analysis;
  /// A value for each symbol, and whether it may still change.
  Shape typical;
  std::vector<bool> isFree;
  /// The symbols that count what is appended to a cache.
  SmallVector<size_t> steps;
  SmallVector<Layer> layers;
  Sizes elements;
};
} // namespace

SizeChooser::SizeChooser(FunctionOpInterface function)
    : function(function), analysis(function) {
  for (auto [argument, axis] : findOpenAxes(function)) {
    typical.push_back(getTypicalShape(argument)[axis]);
    isFree.push_back(axis > 0);
  }
  for (Operation &op : function.front())
    if (isNNOp(&op) && analysis.find(op.getResult(0)))
      visit(&op);
}

void SizeChooser::noteCache(ConcatOp op) {
  if (op->getNumOperands() != 2 || !isa<BlockArgument>(op->getOperand(0)) ||
      isa<BlockArgument>(op->getOperand(1)) || !hasPlainLayouts(op))
    return;
  Size past = (*analysis.find(op->getOperand(0)))[op.getAxis()],
       added = (*analysis.find(op->getOperand(1)))[op.getAxis()];
  for (size_t symbol : llvm::seq(typical.size()))
    if (added == Size::symbol(symbol) && !past.isConstant() &&
        !past.dependsOn(symbol))
      steps.push_back(symbol);
}

void SizeChooser::visit(Operation *op) {
  if (auto concat = dyn_cast<ConcatOp>(op))
    noteCache(concat);
  Size count = elements.emplace_back(product(*analysis.find(op->getResult(0))));
  if (!isProductOp(op) || !isConstant(op->getOperand(1)))
    return;
  Shape shape = getResultShape(op);
  int64_t columns = isa<MatMulOp>(op) ? shape.back() : shape[kChannelAxis];
  if (columns > 0)
    layers.push_back(
        {divFloor(count, columns), product(getShape(op->getOperand(1)))});
}

double SizeChooser::getIdleShare(const Shape &symbols) const {
  constexpr int64_t kEnoughRows = 64;
  Shape larger = symbols;
  for (auto [size, mayChange] : llvm::zip(larger, isFree))
    size *= mayChange ? kEnoughRows : 1;
  double idle = 0, all = 1;
  for (const auto &[rows, weights] : layers) {
    int64_t now = rows.evaluate(symbols);
    all += static_cast<double>(weights);
    // No size helps a layer after a pool of the whole image.
    if (now < kEnoughRows && rows.evaluate(larger) > now)
      idle += static_cast<double>(weights);
  }
  return idle / all;
}

void SizeChooser::run(const Decisions &decisions) {
  constexpr int64_t kMostElements = 1 << 24, kMostDoublings = 10;
  Shape guessed = typical;
  // At 1, every place of that axis in memory would seem as good as the others.
  for (size_t symbol : steps) {
    typical[symbol] = 2;
    isFree[symbol] = false;
  }
  for (int round = 0; round < kMostDoublings && getIdleShare(typical) > 0.5;
       ++round) {
    Shape doubled = typical;
    for (auto [size, mayChange] : llvm::zip(doubled, isFree))
      size *= mayChange ? 2 : 1;
    if (*llvm::max_element(evaluate(elements, doubled)) > kMostElements)
      break;
    typical = doubled;
  }

  for (BlockArgument argument : function.getArguments()) {
    std::optional<Sizes> sizes = isa<RankedTensorType>(argument.getType())
                                     ? analysis.find(argument)
                                     : std::nullopt;
    if (!sizes || evaluate(*sizes, typical) == evaluate(*sizes, guessed))
      continue;
    Shape shape = evaluate(*sizes, typical);
    function.setArgAttr(argument.getArgNumber(), kTypicalAttr,
                        DenseI64ArrayAttr::get(function.getContext(), shape));
    decisions.made(function.getLoc(),
                   "input " + Twine(argument.getArgNumber()) +
                       " is typically " + toString(shape) +
                       (shape < evaluate(*sizes, guessed)
                            ? ", as it is appended to a cache"
                            : ", so that most weights have enough rows"));
  }
}

namespace {
struct ChooseTypicalShapesPass
    : relayout::impl::ChooseTypicalShapesPassBase<ChooseTypicalShapesPass> {
protected:
  void runOnOperation() override {
    getOperation()->walk([&](FunctionOpInterface function) {
      auto isGiven = [&](const OpenAxis &open) {
        return open.axis > 0 &&
               function.getArgAttr(open.argument.getArgNumber(), kTypicalAttr);
      };
      if (function.isExternal())
        return;
      SmallVector<OpenAxis> axes = findOpenAxes(function);
      if (!axes.empty() && llvm::none_of(axes, isGiven))
        SizeChooser(function).run(Decisions(getArgument()));
    });
  }
};
} // namespace
