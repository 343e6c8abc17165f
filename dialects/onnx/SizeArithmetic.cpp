//===- SizeArithmetic.cpp - Exporters' arithmetic on open sizes -----------===//

#include "dialects/onnx/SizeArithmetic.h"

#include "dialects/nn/OpSupport.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

using Element = std::optional<Number>;
using Kind = Number::Kind;
using enum SizeFunction;

/// A fraction with a larger one is too fine for f32 beside a real size.
static constexpr int64_t kMaxDenominator = 1024;

static Element reduce(const Size &top, int64_t bottom) {
  int64_t common = std::gcd(top.getKnownDivisor(), bottom);
  bottom /= common;
  if (bottom > kMaxDenominator)
    return std::nullopt;
  return Number{*divideExactly(top, common), bottom,
                std::has_single_bit<uint64_t>(bottom) ? Kind::Exact
                                                      : Kind::Rounded};
}

static Number fromReal(const Size &real) { return {real, 1, Kind::Real}; }

Numbers importer::toNumbers(const Tensor &tensor) {
  Numbers elements(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double scaled = tensor.get(i) * kMaxDenominator;
    if (!isFloat(tensor.type()))
      elements[i] = Number{tensor.getInteger(i)};
    else if (std::abs(scaled) < 0x1p40 && scaled == std::floor(scaled))
      elements[i] = reduce(static_cast<int64_t>(scaled), kMaxDenominator);
    else if (!std::isnan(scaled))
      elements[i] = fromReal(Size::real(tensor.get(i)));
  }
  return elements;
}

//===----------------------------------------------------------------------===//
// Reals
//===----------------------------------------------------------------------===//

Size importer::computeReal(Type type, SizeFunction function, const Size &a,
                           const Size &b) {
  Size real = applyFunction(function, a, b);
  return type.isF32() ? applyFunction(Single, real) : real;
}

Size importer::toReal(const Number &x, Type type) {
  if (x.kind == Kind::Real)
    return x.top;
  if (x.bottom == 1)
    return computeReal(type, Real, x.top);
  return computeReal(type, RealQuotient, applyFunction(Real, x.top),
                     applyFunction(Real, x.bottom));
}

static Size negateReal(const Size &real) {
  return applyFunction(RealProduct, real, Size::real(-1));
}

/// 1 or 0.
static Size isRealLess(const Size &a, const Size &b) {
  return applyFunction(IsPositive, applyFunction(RealSum, b, negateReal(a)));
}

namespace {
/// Computes elements whose operands have `type`.
struct Calculator {
  bool isNotNegative(const Size &real) const;
  Size floor(const Number &x) const;
  Size ceil(const Number &x) const;
  Size truncate(const Size &top, const Size &bottom) const;
  Number negate(const Number &x) const;
  Size isLess(const Number &x, const Number &y) const;
  Size compare(Predicate predicate, const Number &x, const Number &y) const;

  Element add(const Number &x, const Number &y) const;
  Element multiply(const Number &x, const Number &y) const;
  Element divide(const Number &x, const Number &y) const;
  Element min(const Number &x, const Number &y) const;
  Element max(const Number &x, const Number &y) const;
  Element cast(const Number &x, Type to) const;
  /// For floats that no fraction holds.
  Element evaluate(SizeFunction function, const Number &x,
                   const Number &y) const {
    return fromReal(
        computeReal(type, function, toReal(x, type), toReal(y, type)));
  }

  Element compute(Operation *op, const Number &x) const;
  Element compute(Operation *op, const Number &x, const Number &y) const;

  Type type;
  const SizeAnalysis &analysis;
};
} // namespace

bool Calculator::isNotNegative(const Size &real) const {
  if (real.isConstant())
    return real.getConstantPart() >= 0;
  const auto &[function, operands] = *real.getFactor()->call;
  if (function == Real)
    return analysis.isAtMost(0, operands[0]);
  return llvm::all_of(operands,
                      [&](const Size &x) { return isNotNegative(x); });
}

/// That of a real which is not negative, and else 0.
static Size ceilOfReal(const Size &real) {
  Size below = applyFunction(Floor, real);
  return below + isRealLess(applyFunction(Real, below), real);
}

Size Calculator::floor(const Number &x) const {
  if (x.kind != Kind::Real)
    return divFloor(x.top, x.bottom);
  return applyFunction(Floor, x.top) -
         (isNotNegative(x.top) ? 0 : ceilOfReal(negateReal(x.top)));
}

Size Calculator::ceil(const Number &x) const {
  if (x.kind != Kind::Real)
    return divCeil(x.top, x.bottom);
  return ceilOfReal(x.top) -
         (isNotNegative(x.top) ? 0 : applyFunction(Floor, negateReal(x.top)));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static bool areExact(const Number &x, const Number &y) {
  return x.kind == Kind::Exact && y.kind == Kind::Exact;
}

/// The quotient, rounded towards 0. Binding checks that `bottom` is positive.
Size Calculator::truncate(const Size &top, const Size &bottom) const {
  if (std::optional<Size> exact = divideExactly(top, bottom))
    return *exact;
  Size above = analysis.max(top, 0);
  return divFloor(above, bottom) - divFloor(above - top, bottom);
}

Number Calculator::negate(const Number &x) const {
  return {x.kind == Kind::Real ? negateReal(x.top) : -x.top, x.bottom, x.kind};
}

Size Calculator::isLess(const Number &x, const Number &y) const {
  if (!areExact(x, y))
    return isRealLess(toReal(x, type), toReal(y, type));
  Size gap = y.top * x.bottom - x.top * y.bottom;
  return analysis.isAtMost(1, gap) ? 1 : analysis.min(analysis.max(gap, 0), 1);
}

Size Calculator::compare(Predicate predicate, const Number &x,
                         const Number &y) const {
  switch (predicate) {
  case Predicate::Less:
    return isLess(x, y);
  case Predicate::Greater:
    return isLess(y, x);
  case Predicate::LessOrEqual:
    return 1 - isLess(y, x);
  case Predicate::GreaterOrEqual:
    return 1 - isLess(x, y);
  case Predicate::Equal:
    break;
  }
  return 1 - isLess(x, y) - isLess(y, x);
}

Element Calculator::add(const Number &x, const Number &y) const {
  Element sum = areExact(x, y) ? reduce(x.top * y.bottom + y.top * x.bottom,
                                        x.bottom * y.bottom)
                               : Element();
  return sum ? sum : evaluate(RealSum, x, y);
}

Element Calculator::multiply(const Number &x, const Number &y) const {
  Element product =
      areExact(x, y) ? reduce(x.top * y.top, x.bottom * y.bottom) : Element();
  return product ? product : evaluate(RealProduct, x, y);
}

Element Calculator::divide(const Number &x, const Number &y) const {
  if (!areExact(x, y))
    return evaluate(RealQuotient, x, y);
  Size top = x.top * y.bottom, bottom = y.top * x.bottom;
  if (analysis.isAtMost(bottom, 0))
    std::tie(top, bottom) = std::pair(-top, -bottom);
  if (type.isInteger() && bottom == 0)
    return std::nullopt;
  if (type.isInteger() || divideExactly(top, bottom))
    return Number{truncate(top, bottom)};
  Element quotient = bottom.isConstant() && bottom != 0
                         ? reduce(top, bottom.getConstantPart())
                         : Element();
  return quotient ? quotient : evaluate(RealQuotient, x, y);
}

Element Calculator::min(const Number &x, const Number &y) const {
  if (!areExact(x, y))
    return evaluate(RealMinimum, x, y);
  // Each is a power of 2.
  int64_t bottom = std::max(x.bottom, y.bottom);
  return reduce(
      analysis.min(x.top * (bottom / x.bottom), y.top * (bottom / y.bottom)),
      bottom);
}

Element Calculator::max(const Number &x, const Number &y) const {
  return negate(*min(negate(x), negate(y)));
}

Element Calculator::cast(const Number &x, Type to) const {
  if (to.isInteger(1))
    return Number{1 - compare(Predicate::Equal, x, {0})};
  if (to.getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  if (!to.isInteger())
    return x.kind == Kind::Exact
               ? x
               : fromReal(to.isF32() ? applyFunction(Single, toReal(x, type))
                                     : toReal(x, type));
  if (x.kind != Kind::Real)
    return Number{truncate(x.top, x.bottom)};
  return Number{
      applyFunction(Floor, x.top) -
      (isNotNegative(x.top) ? 0 : applyFunction(Floor, negateReal(x.top)))};
}

Element Calculator::compute(Operation *op, const Number &x) const {
  return TypeSwitch<Operation *, Element>(op)
      .Case([&](BroadcastOp) { return x; })
      .Case([&](NegOp) { return negate(x); })
      .Case([&](AbsOp) { return max(x, negate(x)); })
      .Case([&](ReluOp) { return max(x, {0}); })
      .Case([&](FloorOp) { return Number{floor(x)}; })
      .Case([&](CeilOp) { return Number{ceil(x)}; })
      .Case([&](SqrtOp) { return evaluate(Root, x, x); })
      .Case([&](CastOp own) { return cast(x, own.getTo()); })
      .Default(Element());
}

Element Calculator::compute(Operation *op, const Number &x,
                            const Number &y) const {
  return TypeSwitch<Operation *, Element>(op)
      .Case([&](AddOp) { return add(x, y); })
      .Case([&](SubOp) { return add(x, negate(y)); })
      .Case([&](MulOp) { return multiply(x, y); })
      .Case([&](DivOp) { return divide(x, y); })
      .Case([&](MinOp) { return min(x, y); })
      .Case([&](MaxOp) { return max(x, y); })
      .Case([&](PowOp) {
        return y.top == 1 && y.bottom == 2 ? evaluate(Root, x, x) : Element();
      })
      .Case([&](CompareOp test) {
        return Number{compare(test.getPredicate(), x, y)};
      })
      .Default(Element());
}

/// Whether arithmetic on `x` is short, and cannot wrap.
static bool isModest(const Element &x) {
  return x &&
         (x->top.isModest() || (x->kind == Kind::Real && x->top.isConstant()));
}

static Element select(const Element &condition, const Element &x,
                      const Element &y) {
  if (condition && condition->top.isConstant())
    return condition->top == 0 ? y : x;
  if (!isModest(condition) || !isModest(x) || !isModest(y) || !areExact(*x, *y))
    return std::nullopt;
  return reduce(condition->top * x->top * y->bottom +
                    (1 - condition->top) * y->top * x->bottom,
                x->bottom * y->bottom);
}

static bool isShortFloat(Type type) {
  return isa<Float16Type, BFloat16Type>(type);
}

Numbers importer::computeElements(Operation *op, ArrayRef<Numbers> operands,
                                  const SizeAnalysis &analysis) {
  Numbers result(product(getShape(op->getResult(0))));
  Calculator calculator{getElementTypeOrSelf(op->getOperands().back()),
                        analysis};
  if (isShortFloat(calculator.type) ||
      llvm::any_of(operands, [&](const Numbers &operand) {
        return operand.size() != 1 && operand.size() != result.size();
      }))
    return result;
  for (auto [i, element] : llvm::enumerate(result)) {
    auto x = llvm::map_to_vector(operands, [at = i](const Numbers &operand) {
      return operand[at % operand.size()];
    });
    if (isa<SelectOp>(op))
      element = select(x[0], x[1], x[2]);
    else if (llvm::all_of(x, isModest))
      element = x.size() == 1 ? calculator.compute(op, *x[0])
                              : calculator.compute(op, *x[0], *x[1]);
  }
  return result;
}

Element importer::reduceElements(ReduceKind kind, const Numbers &elements,
                                 Type type, const SizeAnalysis &analysis) {
  if (elements.empty() || kind == ReduceKind::Mean || isShortFloat(type))
    return std::nullopt;
  Calculator calculator{type, analysis};
  Element result = elements.front();
  for (const Element &next : llvm::drop_begin(elements)) {
    if (!isModest(result) || !isModest(next))
      return std::nullopt;
    result = kind == ReduceKind::Sum   ? calculator.add(*result, *next)
             : kind == ReduceKind::Min ? calculator.min(*result, *next)
                                       : calculator.max(*result, *next);
  }
  return result;
}
