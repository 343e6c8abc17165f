//===- ElementwiseSemantics.cpp - What elementwise ops compute ------------===//

#include "dialects/interpreter/Semantics.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
using Arguments = std::array<double, 3>;
using Function = std::function<double(const Arguments &)>;
} // namespace

static Function unary(double (*function)(double)) {
  return [=](const Arguments &x) { return function(x[0]); };
}

static Function binary(std::function<double(double, double)> function) {
  return [function = std::move(function)](const Arguments &x) {
    return function(x[0], x[1]);
  };
}

static Function combining(ReduceKind kind) {
  return binary(
      [=](double a, double b) { return reference::combine(kind, {a, b}); });
}

static Function comparing(Predicate predicate) {
  switch (predicate) {
  case Predicate::Equal:
    return binary(std::equal_to<>());
  case Predicate::Less:
    return binary(std::less<>());
  case Predicate::LessOrEqual:
    return binary(std::less_equal<>());
  case Predicate::Greater:
    return binary(std::greater<>());
  case Predicate::GreaterOrEqual:
    break;
  }
  return binary(std::greater_equal<>());
}

static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
static double relu(double x) { return x < 0 ? 0 : x; }
static double prelu(double x, double slope) { return x < 0 ? x * slope : x; }
static double softplus(double x) {
  return relu(x) + std::log1p(std::exp(-std::abs(x)));
}
static double divideIntegers(double a, double b) { return b == 0 ? 0 : a / b; }

/// Storing the result rounds it, which is all that a cast does.
static Function getFunction(Operation *op) {
  return TypeSwitch<Operation *, Function>(op)
      .Case<CastOp, BroadcastOp>(
          [](auto) { return unary([](double x) { return x; }); })
      .Case([](NegOp) { return unary([](double x) { return -x; }); })
      .Case([](AbsOp) { return unary(std::fabs); })
      .Case([](FloorOp) { return unary(std::floor); })
      .Case([](CeilOp) { return unary(std::ceil); })
      .Case([](ExpOp) { return unary(std::exp); })
      .Case([](LogOp) { return unary(std::log); })
      .Case([](SqrtOp) { return unary(std::sqrt); })
      .Case([](ErfOp) { return unary(std::erf); })
      .Case([](SinOp) { return unary(std::sin); })
      .Case([](CosOp) { return unary(std::cos); })
      .Case([](TanhOp) { return unary(std::tanh); })
      .Case([](SigmoidOp) { return unary(sigmoid); })
      .Case([](SoftplusOp) { return unary(softplus); })
      .Case([](ReluOp) { return unary(relu); })
      .Case([](AddOp) { return binary(std::plus<>()); })
      .Case([](SubOp) { return binary(std::minus<>()); })
      .Case([](MulOp) { return binary(std::multiplies<>()); })
      .Case([](DivOp div) {
        return div.getType().getElementType().isInteger()
                   ? binary(divideIntegers)
                   : binary(std::divides<>());
      })
      .Case([](PowOp) {
        return binary([](double a, double b) { return std::pow(a, b); });
      })
      .Case([](MinOp) { return combining(ReduceKind::Min); })
      .Case([](MaxOp) { return combining(ReduceKind::Max); })
      .Case([](PReluOp) { return binary(prelu); })
      .Case([](CompareOp compare) { return comparing(compare.getPredicate()); })
      .Case([](SelectOp) {
        return [](const Arguments &x) { return x[0] != 0 ? x[1] : x[2]; };
      })
      .Default([](auto) { return nullptr; });
}

bool reference::runElementwise(Operation *op, ArrayRef<Array> operands,
                               Array &result) {
  Function function = getFunction(op);
  if (!function)
    return false;
  result.generate([&](const Shape &index) {
    Arguments arguments{};
    for (auto [argument, operand] : llvm::zip(arguments, operands))
      argument = operand.broadcastAt(index);
    return function(arguments);
  });
  return true;
}
