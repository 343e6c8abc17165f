//===- Rounding.cpp - Where a rewrite may change the last bit -------------===//

#include "passes/support/Rounding.h"

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// How far back an operand's expression is followed.
static constexpr int kMaxDepth = 10;

/// The least and the largest element, if `value` is a constant.
static std::optional<std::pair<double, double>> getRange(Value value) {
  if (!isConstant(value))
    return std::nullopt;
  FailureOr<Tensor> tensor = evaluate(value);
  if (failed(tensor))
    return std::nullopt;
  std::pair range(tensor->get(0), tensor->get(0));
  for (int64_t i = 1; i < tensor->size(); ++i)
    range = {std::min(range.first, tensor->get(i)),
             std::max(range.second, tensor->get(i))};
  return range;
}

static std::optional<double> getUniformValue(Value value) {
  auto range = getRange(value);
  if (!range || range->first != range->second)
    return std::nullopt;
  return range->first;
}

static bool isSquare(Operation *op) {
  return (isa_and_present<MulOp>(op) && llvm::all_equal(op->getOperands())) ||
         (isa_and_present<PowOp>(op) &&
          getUniformValue(op->getOperand(1)) == 2);
}

/// A number that no element of `value` is below.
static double getLowerBound(Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (auto range = getRange(value))
    return range->first;
  if (!op || depth == kMaxDepth)
    return -INFINITY;
  if (isSquare(op))
    return 0;
  auto of = [&](unsigned i) {
    return getLowerBound(op->getOperand(i), depth + 1);
  };
  return TypeSwitch<Operation *, double>(op)
      .Case<AbsOp, ExpOp, ReluOp, SigmoidOp, SoftplusOp>([](auto) { return 0; })
      .Case<BroadcastOp, LayoutTransformOp, ReshapeOp, SliceOp, TransposeOp>(
          [&](auto) { return of(0); })
      .Case([&](ReduceOp) {
        double least = of(0);
        return least < 0 ? -INFINITY : least;
      })
      .Case([&](PoolOp) { return of(0) < 0 ? -INFINITY : 0; })
      .Case([&](SqrtOp) { return std::sqrt(std::max(of(0), 0.0)); })
      .Case([&](AddOp) { return of(0) + of(1); })
      .Case([&](MaxOp) { return std::max(of(0), of(1)); })
      .Case([&](MinOp) { return std::min(of(0), of(1)); })
      .Case<MulOp, DivOp, PowOp>([&](auto) -> double {
        double lhs = of(0), rhs = of(1);
        if (lhs < 0 || rhs < 0)
          return -INFINITY;
        if (isa<PowOp>(op))
          return lhs >= 1 ? 1 : 0;
        return isa<MulOp>(op) ? lhs * rhs : 0;
      })
      .Default([](auto) { return -INFINITY; });
}

namespace {
/// Computes elementwise expressions at one point. What they start from takes
/// unrelated numbers, so two that agree there agree everywhere.
struct Probe {
  double get(Value value, int depth = 0) {
    if (auto known = values.find(value); known != values.end())
      return known->second;
    Operation *op = value.getDefiningOp();
    std::optional<double> number = getUniformValue(value);
    if (!number && op && isNNOp(op) && depth < kMaxDepth &&
        isa<FloatType>(getElementTypeOrSelf(op->getOperands().back())) &&
        op->hasTrait<nn::Elementwise>())
      number = interpretElement(
          op, llvm::map_to_vector(op->getOperands(),
                                  [&](Value x) { return get(x, depth + 1); }));
    double result =
        number.value_or(std::sqrt(static_cast<double>(values.size()) + 0.3));
    return values[value] = result;
  }

  DenseMap<Value, double> values;
};
} // namespace

/// Whether `test` only steers selects whose two sides are equal where it
/// changes, as those of relu and ELU are.
static bool isContinuous(CompareOp test) {
  Probe probe;
  double threshold =
      getUniformValue(test.getRhs())
          .value_or(getUniformValue(test.getLhs()).value_or(0.7));
  probe.values = {{test.getLhs(), threshold}, {test.getRhs(), threshold}};
  return llvm::all_of(test->getUses(), [&](OpOperand &use) {
    auto select = dyn_cast<SelectOp>(use.getOwner());
    if (!select || use.getOperandNumber() != 0)
      return false;
    double lhs = probe.get(select.getLhs()), rhs = probe.get(select.getRhs());
    return std::abs(lhs - rhs) <= 1e-7 * std::abs(lhs);
  });
}

/// Whether `use` turns a change in the last bit of its value into a large one.
static bool magnifies(OpOperand &use) {
  // Rounding noise near 1e-7 is then within a ten-thousandth of the operand.
  constexpr double kClearOfZero = 1e-3;
  auto mayVanish = [&] { return !(getLowerBound(use.get()) >= kClearOfZero); };
  return TypeSwitch<Operation *, bool>(use.getOwner())
      .Case<ArgMaxOp, CeilOp, FloorOp>([](auto) { return true; })
      .Case([](CastOp cast) { return cast.getTo().isInteger(); })
      .Case([](CompareOp test) { return !isContinuous(test); })
      .Case<LogOp, SqrtOp>([&](auto) { return mayVanish(); })
      .Case([&](DivOp) { return use.getOperandNumber() == 1 && mayVanish(); })
      .Case([&](PowOp power) {
        // A negative base has powers only for exponents that are exactly whole.
        if (use.getOperandNumber() == 1)
          return !(getLowerBound(power.getLhs()) > 0);
        std::optional<double> exponent = getUniformValue(power.getRhs());
        bool isProduct =
            exponent && *exponent >= 0 && *exponent == std::floor(*exponent);
        return !isProduct && mayVanish();
      })
      .Default(false);
}

/// Whether a region of exact zeros or whole numbers in the operands of `op` is
/// still one in its result.
static bool passesRoundingOn(Operation *op) {
  if (!isNNOp(op) || !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return false;
  // A sum of squares is a variance, which rounding cannot make negative.
  if (isa<ReduceOp>(op))
    return !isSquare(op->getOperand(0).getDefiningOp());
  return !isa<ConvOp, ConvTransposeOp, MatMulOp, GroupNormOp, SoftmaxOp,
              RecurrenceOp, WinogradInputOp>(op);
}

/// Follows `value` through the users that `passesOn` accepts, to the first use
/// that `isMagnifier` does.
static std::optional<std::string>
findMagnifier(Value value, function_ref<bool(OpOperand &)> isMagnifier,
              function_ref<bool(Operation *)> passesOn) {
  // This keeps a pass linear in the graph. The longest run of residual sums in
  // a ResNet of 1001 layers has a quarter as many.
  constexpr size_t kMaxValues = 2048;
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (i == kMaxValues)
      return "its rounding reaches too many ops to check";
    for (OpOperand &use : reached[i].getUses()) {
      Operation *user = use.getOwner();
      if (isMagnifier(use))
        return "it would change the last bit, which " +
               user->getName().getStringRef().str() + " (" +
               getNodeName(user->getLoc()) + ") magnifies";
      if (passesOn(user) &&
          use.getOperandNumber() < getDataOperands(user).size())
        reached.insert(user->getResult(0));
    }
  }
  return std::nullopt;
}

std::optional<std::string> relayout::findReasonToKeepRounding(Value value) {
  return findMagnifier(value, magnifies, passesRoundingOn);
}

std::optional<std::string> relayout::findReasonToKeepSmallErrors(ConvOp conv) {
  // Winograd's error is up to 1e-5 of a result's size. Trained filters have
  // norms near 1.
  constexpr double kLargeNorm = 100;
  auto isExponential = [](OpOperand &use) {
    return isa<CosOp, ExpOp, RecurrenceOp, SigmoidOp, SinOp, SoftmaxOp, TanhOp>(
        use.getOwner());
  };
  std::optional<std::string> reason =
      findMagnifier(conv, isExponential, isNNOp);
  if (!reason || !isConstant(conv.getKernel()))
    return std::nullopt;
  FailureOr<Tensor> weights = evaluate(conv.getKernel());
  double squares = 0;
  for (int64_t i = 0; succeeded(weights) && i < weights->size(); ++i)
    squares += weights->get(i) * weights->get(i);
  auto filters = static_cast<double>(getResultShape(conv)[kChannelAxis]);
  return std::sqrt(squares / filters) > kLargeNorm
             ? std::optional("its weights are large, and " + *reason)
             : std::nullopt;
}
