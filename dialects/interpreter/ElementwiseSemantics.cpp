//===- ElementwiseSemantics.cpp - What elementwise ops compute ------------===//

#include "dialects/interpreter/Interpreter.h"
#include "dialects/interpreter/Semantics.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

using namespace relayout::nn::reference;

namespace {
template <typename T>
using Arguments = std::array<T, 3>;
template <typename T>
using Function = std::function<T(const Arguments<T> &)>;
} // namespace

template <typename T = double>
static Function<T>
unary(std::type_identity_t<T> (*function)(std::type_identity_t<T>)) {
  return [=](const Arguments<T> &x) { return function(x[0]); };
}

template <typename T = double, typename Callable>
static Function<T> binary(Callable function) {
  return [=](const Arguments<T> &x) -> T { return function(x[0], x[1]); };
}

template <typename T>
static Function<T> combining(ReduceKind kind) {
  return binary<T>(
      [=](T a, T b) { return reference::combine(kind, ArrayRef<T>{a, b}); });
}

template <typename T>
static Function<T> comparing(Predicate predicate) {
  switch (predicate) {
  case Predicate::Equal:
    return binary<T>(std::equal_to<>());
  case Predicate::Less:
    return binary<T>(std::less<>());
  case Predicate::LessOrEqual:
    return binary<T>(std::less_equal<>());
  case Predicate::Greater:
    return binary<T>(std::greater<>());
  case Predicate::GreaterOrEqual:
    break;
  }
  return binary<T>(std::greater_equal<>());
}

static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
static double relu(double x) { return x < 0 ? 0 : x; }
static double prelu(double x, double slope) { return x < 0 ? x * slope : x; }
static double softplus(double x) {
  return relu(x) + std::log1p(std::exp(-std::abs(x)));
}

/// The quotient and the difference are rounded as in `f32`, or in a wider type.
static ElementType getWorkingType(Value scale) {
  return getElementTypeOrSelf(scale).isF64() ? ElementType::F64
                                             : ElementType::F32;
}

static Function<double> quantizing(QuantizeOp op) {
  return [type = getWorkingType(op.getScale()),
          range = getByteRange(op.getType().getElementType())](
             const Arguments<double> &x) {
    double steps = std::nearbyint(roundTo(type, x[0] / x[1])) + x[2];
    return std::min(std::max(static_cast<double>(range.first), steps),
                    static_cast<double>(range.second));
  };
}

static Function<double> dequantizing(DequantizeOp op) {
  return [type = getWorkingType(op.getScale())](const Arguments<double> &x) {
    auto steps = static_cast<int32_t>(static_cast<int64_t>(x[0] - x[2]));
    return roundTo(type, steps) * x[1];
  };
}

static Function<double> getFloatFunction(Operation *op) {
  return TypeSwitch<Operation *, Function<double>>(op)
      .Case([](NegOp) { return unary([](double x) { return -x; }); })
      .Case([](AbsOp) { return unary(std::fabs); })
      .Case([](FloorOp) { return unary(std::floor); })
      .Case([](CeilOp) { return unary(std::ceil); })
      .Case([](ExpOp) { return unary(std::exp); })
      .Case([](LogOp) { return unary(std::log); })
      .Case([](SqrtOp) { return unary(std::sqrt); })
      .Case([](ErfOp) { return unary(std::erf); })
      .Case([](SinOp) { return unary(std::sin); })
      .Case([](AtanOp) { return unary(std::atan); })
      .Case([](CosOp) { return unary(std::cos); })
      .Case([](TanhOp) { return unary(std::tanh); })
      .Case([](SigmoidOp) { return unary(sigmoid); })
      .Case([](SoftplusOp) { return unary(softplus); })
      .Case([](ReluOp) { return unary(relu); })
      .Case([](AddOp) { return binary(std::plus<>()); })
      .Case([](SubOp) { return binary(std::minus<>()); })
      .Case([](MulOp) { return binary(std::multiplies<>()); })
      .Case([](DivOp) { return binary(std::divides<>()); })
      .Case([](PowOp) {
        return binary([](double a, double b) { return std::pow(a, b); });
      })
      .Case([](QuantizeOp own) { return quantizing(own); })
      .Case([](DequantizeOp own) { return dequantizing(own); })
      .Case([](PReluOp) { return binary(prelu); })
      .Default([](auto) { return nullptr; });
}

static int64_t negate(int64_t x) { return reference::multiplyAdd(x, -1, 0); }

static int64_t divide(int64_t a, int64_t b) {
  if (b == -1)
    return negate(a);
  return b == 0 ? 0 : a / b;
}

/// Takes `Operator` on unsigned integers, which wrap.
template <typename Operator>
static int64_t wrap(int64_t a, int64_t b) {
  return static_cast<int64_t>(
      Operator()(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
}

static Function<int64_t> getIntegerFunction(Operation *op) {
  return TypeSwitch<Operation *, Function<int64_t>>(op)
      .Case([](NegOp) { return unary<int64_t>(negate); })
      .Case([](AbsOp) {
        return unary<int64_t>([](int64_t x) { return x < 0 ? negate(x) : x; });
      })
      .Case([](AddOp) { return binary<int64_t>(wrap<std::plus<>>); })
      .Case([](SubOp) { return binary<int64_t>(wrap<std::minus<>>); })
      .Case([](MulOp) { return binary<int64_t>(wrap<std::multiplies<>>); })
      .Case([](DivOp) { return binary<int64_t>(divide); })
      .Default([](auto) { return nullptr; });
}

/// Storing the result rounds it, which is all that a cast does.
template <typename T>
static Function<T> getFunction(Operation *op) {
  return TypeSwitch<Operation *, Function<T>>(op)
      .template Case<CastOp, BroadcastOp>(
          [](auto) { return unary<T>([](T x) { return x; }); })
      .Case([](MinOp) { return combining<T>(ReduceKind::Min); })
      .Case([](MaxOp) { return combining<T>(ReduceKind::Max); })
      .Case([](CompareOp test) { return comparing<T>(test.getPredicate()); })
      .Case([](SelectOp) {
        return [](const Arguments<T> &x) { return x[0] != 0 ? x[1] : x[2]; };
      })
      .Default([](Operation *other) {
        if constexpr (std::is_integral_v<T>)
          return getIntegerFunction(other);
        else
          return getFloatFunction(other);
      });
}

template <typename T>
bool reference::runElementwise(Operation *op, ArrayRef<BasicArray<T>> operands,
                               BasicArray<T> &result) {
  Function<T> function = getFunction<T>(op);
  if (!function)
    return false;
  result.generate([&](const Shape &index) {
    Arguments<T> arguments{};
    for (auto [argument, operand] : llvm::zip(arguments, operands))
      argument = operand.broadcastAt(index);
    return function(arguments);
  });
  return true;
}

template bool reference::runElementwise(Operation *, ArrayRef<Array>, Array &);
template bool reference::runElementwise(Operation *, ArrayRef<IntegerArray>,
                                        IntegerArray &);

double nn::interpretElement(Operation *op, ArrayRef<double> operands) {
  Arguments<double> arguments{};
  llvm::copy(operands, arguments.begin());
  return getFunction<double>(op)(arguments);
}
