//===- RaiseElementwise.cpp - Each scalar op of a body as an nn op --------===//

#include "passes/raise/Raising.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using arith::CmpFPredicate;
using linalg::LinalgOp;

/// Builds the nn form of a scalar op, given those of its operands.
using Rule = std::function<Value(GraphBuilder &, ArrayRef<Value>)>;

template <typename Op>
static Value buildUnary(GraphBuilder &graph, ArrayRef<Value> x) {
  return graph.create<Op>(x[0]);
}

template <typename Op>
static Value buildBinary(GraphBuilder &graph, ArrayRef<Value> x) {
  return graph.create<Op>(x[0], x[1]);
}

/// The nn comparison for `predicate`, and whether it gives the opposite answer.
static std::optional<std::pair<Predicate, bool>>
convert(CmpFPredicate predicate) {
  switch (predicate) {
  case CmpFPredicate::OEQ:
  case CmpFPredicate::UNE:
    return {{Predicate::Equal, predicate == CmpFPredicate::UNE}};
  case CmpFPredicate::OLT:
  case CmpFPredicate::UGE:
    return {{Predicate::Less, predicate == CmpFPredicate::UGE}};
  case CmpFPredicate::OLE:
  case CmpFPredicate::UGT:
    return {{Predicate::LessOrEqual, predicate == CmpFPredicate::UGT}};
  case CmpFPredicate::OGT:
  case CmpFPredicate::ULE:
    return {{Predicate::Greater, predicate == CmpFPredicate::ULE}};
  case CmpFPredicate::OGE:
  case CmpFPredicate::ULT:
    return {{Predicate::GreaterOrEqual, predicate == CmpFPredicate::ULT}};
  default:
    return std::nullopt;
  }
}

/// A comparison may become its opposite, as the selects that use it then swap.
static Rule findCompareRule(arith::CmpFOp op) {
  auto converted = convert(op.getPredicate());
  if (!converted ||
      !llvm::all_of(op->getUsers(), llvm::IsaPred<arith::SelectOp>))
    return nullptr;
  return [=](GraphBuilder &graph, ArrayRef<Value> x) {
    return graph.create<CompareOp>(converted->first, x[0], x[1]);
  };
}

static Rule findSelectRule(arith::SelectOp op) {
  auto test = op.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!test || test->getBlock() != op->getBlock() ||
      !convert(test.getPredicate()) || !isa<FloatType>(op.getType()))
    return nullptr;
  auto [predicate, isOpposite] = *convert(test.getPredicate());
  unsigned ifTrue = isOpposite ? 2 : 1, ifFalse = 3 - ifTrue;
  if ((predicate == Predicate::Less || predicate == Predicate::LessOrEqual) &&
      getSplatValue(test.getRhs()) == 0 &&
      getSplatValue(op->getOperand(ifTrue)) == 0 &&
      op->getOperand(ifFalse) == test.getLhs())
    return [=](GraphBuilder &graph, ArrayRef<Value> x) {
      return graph.create<ReluOp>(x[ifFalse]);
    };
  return [=](GraphBuilder &graph, ArrayRef<Value> x) {
    return graph.create<SelectOp>(x[0], x[ifTrue], x[ifFalse]);
  };
}

/// Null if the dialect cannot express `op`.
static Rule findRule(Operation *op) {
  return TypeSwitch<Operation *, Rule>(op)
      .Case([](arith::AddFOp) { return buildBinary<AddOp>; })
      .Case([](arith::SubFOp) { return buildBinary<SubOp>; })
      .Case([](arith::MulFOp) { return buildBinary<MulOp>; })
      .Case([](arith::DivFOp) { return buildBinary<DivOp>; })
      .Case([](arith::MinimumFOp) { return buildBinary<MinOp>; })
      .Case([](arith::MaximumFOp max) {
        return getSplatValue(max.getRhs()) == 0 ? buildUnary<ReluOp>
                                                : buildBinary<MaxOp>;
      })
      .Case([](math::PowFOp) { return buildBinary<PowOp>; })
      .Case([](arith::NegFOp) { return buildUnary<NegOp>; })
      .Case([](math::AbsFOp) { return buildUnary<AbsOp>; })
      .Case([](math::FloorOp) { return buildUnary<FloorOp>; })
      .Case([](math::CeilOp) { return buildUnary<CeilOp>; })
      .Case([](math::ExpOp) { return buildUnary<ExpOp>; })
      .Case([](math::LogOp) { return buildUnary<LogOp>; })
      .Case([](math::SqrtOp) { return buildUnary<SqrtOp>; })
      .Case([](math::ErfOp) { return buildUnary<ErfOp>; })
      .Case([](math::SinOp) { return buildUnary<SinOp>; })
      .Case([](math::CosOp) { return buildUnary<CosOp>; })
      .Case([](math::TanhOp) { return buildUnary<TanhOp>; })
      .Case([](math::RsqrtOp) {
        return [](GraphBuilder &graph, ArrayRef<Value> x) {
          Value one = graph.splat(x[0], 1);
          return graph.div(one, graph.create<SqrtOp>(x[0]));
        };
      })
      .Case<arith::ExtFOp, arith::TruncFOp>([](auto conversion) -> Rule {
        Type to = conversion.getType();
        if (!getElementType(to) || conversion->hasAttr("roundingmode"))
          return nullptr;
        return [=](GraphBuilder &graph, ArrayRef<Value> x) {
          return graph.create<CastOp>(x[0], to);
        };
      })
      .Case(findCompareRule)
      .Case(findSelectRule)
      .Default(Rule());
}

/// The order of loops in which the first nn operand was before its transpose.
/// Working in that order lets the transposes between convolutions cancel.
static Shape chooseLoopOrder(ArrayRef<LoopOperand> operands, unsigned loops) {
  for (const LoopOperand &operand : operands)
    if (auto transpose = operand.value.getDefiningOp<TransposeOp>();
        transpose && operand.map.isIdentity())
      return ArrayRef(invertPermutationVector(transpose.getPermutation()));
  return ArrayRef(llvm::to_vector(llvm::seq<int64_t>(loops)));
}

namespace {
struct RaiseElementwise : OpInterfaceRewritePattern<LinalgOp> {
  RaiseElementwise(MLIRContext *context, Decisions decisions)
      : OpInterfaceRewritePattern(context), decisions(std::move(decisions)) {}

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasRaisableTypes(op) || !touchesNN(op) || op.getNumReductionLoops() ||
        !op.getIndexingMapsArray().back().isIdentity())
      return rewriter.notifyMatchFailure(op, "is no elementwise op next to nn");
    SmallVector<LoopOperand> operands;
    SetVector<Value> leaves;
    for (OpOperand &operand : op->getOpOperands()) {
      if (!op.payloadUsesValueFromOperand(&operand))
        continue;
      operands.emplace_back(op, operand);
      leaves.insert(op.getMatchingBlockArgument(&operand));
    }
    Block *body = op.getBlock();
    for (Operation &step : *body) {
      if (!isa<linalg::YieldOp, arith::ConstantOp>(step) && !findRule(&step))
        return decisions.declined(rewriter, op,
                                  "nn has no form of " +
                                      step.getName().getStringRef() + " here");
      for (Value scalar : step.getOperands())
        if ((scalar.getParentBlock() != body ||
             scalar.getDefiningOp<arith::ConstantOp>()) &&
            leaves.insert(scalar))
          operands.emplace_back(
              scalar, AffineMap::get(op.getNumLoops(), 0, getContext()));
    }
    if (!llvm::all_of(operands, std::mem_fn(&LoopOperand::isBroadcast)))
      return decisions.declined(rewriter, op,
                                "an operand is no broadcast of floats");
    Shape shape = getShape(op->getResult(0));
    // A dynamic extent cannot be made by broadcasting.
    if (!isStatic(shape) &&
        !dependsOnFirstLoop(body->getTerminator()->getOperand(0), leaves,
                            operands))
      return decisions.declined(rewriter, op,
                                "it broadcasts to a dynamic size");

    GraphBuilder graph(rewriter, op.getLoc());
    Shape order = chooseLoopOrder(operands, op.getNumLoops());
    IRMapping raised;
    for (auto [leaf, operand] : llvm::zip(leaves, operands))
      raised.map(leaf, operand.align(graph, rewriter, order));
    for (Operation &step : body->without_terminator())
      if (Rule rule = findRule(&step))
        raised.map(step.getResult(0),
                   rule(graph, llvm::map_to_vector(
                                   step.getOperands(), [&](Value scalar) {
                                     return raised.lookup(scalar);
                                   })));

    Value last = raised.lookup(body->getTerminator()->getOperand(0)),
          result = last;
    shape = ArrayRef(applyPermutation<int64_t>(shape, order));
    if (getShape(last) != shape) {
      llvm::replace(shape, kDynamic, int64_t{1});
      result = graph.create<BroadcastOp>(last, shape);
    }
    replaceRaised(
        rewriter, op,
        graph.transpose(result, ArrayRef(invertPermutationVector(order))),
        last);
    return success();
  }

  static bool dependsOnFirstLoop(Value scalar, const SetVector<Value> &leaves,
                                 ArrayRef<LoopOperand> operands) {
    SetVector<Value> reached;
    reached.insert(scalar);
    for (size_t i = 0; i < reached.size(); ++i)
      if (!leaves.contains(reached[i]))
        reached.insert_range(reached[i].getDefiningOp()->getOperands());
    return llvm::any_of(llvm::zip(leaves, operands), [&](auto entry) {
      return reached.contains(std::get<0>(entry)) &&
             std::get<1>(entry).map.isFunctionOfDim(0);
    });
  }

  Decisions decisions;
};
} // namespace

void relayout::populateRaiseElementwisePatterns(RewritePatternSet &patterns,
                                                const Decisions &decisions) {
  patterns.add<RaiseElementwise>(patterns.getContext(), decisions);
}
