//===- SizeValues.cpp - Sizes as the ops that compute them ----------------===//

#include "dialects/nn/SizeValues.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

static Value buildReal(ImplicitLocOpBuilder &b, double value) {
  return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
}

/// As `compute` does it.
static Value buildFunction(ImplicitLocOpBuilder &b, SizeFunction function,
                           Value x, Value y) {
  auto toIndex = [&](Value integer) {
    return arith::IndexCastOp::create(b, b.getIndexType(), integer);
  };
  auto isLess = [&](Value left, Value right) {
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, left, right);
  };
  switch (function) {
  case SizeFunction::Minimum:
    return arith::MinSIOp::create(b, x, y);
  case SizeFunction::Broadcast:
    return arith::SelectOp::create(
        b,
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, x,
                              arith::ConstantIndexOp::create(b, 1)),
        y, x);
  case SizeFunction::Floor:
    x = arith::MaxNumFOp::create(b, x, buildReal(b, 0));
    x = arith::MinNumFOp::create(b, x, buildReal(b, kMaxElements));
    return toIndex(arith::FPToSIOp::create(b, b.getI64Type(), x));
  case SizeFunction::IsPositive:
    return toIndex(
        arith::ExtUIOp::create(b, b.getI64Type(), isLess(buildReal(b, 0), x)));
  case SizeFunction::Real:
    return arith::SIToFPOp::create(
        b, b.getF64Type(), arith::IndexCastOp::create(b, b.getI64Type(), x));
  case SizeFunction::Single:
    return arith::ExtFOp::create(b, Type(b.getF64Type()),
                                 arith::TruncFOp::create(b, b.getF32Type(), x),
                                 arith::FastMathFlagsAttr());
  case SizeFunction::Root:
    return math::SqrtOp::create(b, x);
  case SizeFunction::RealSum:
    return arith::AddFOp::create(b, x, y);
  case SizeFunction::RealProduct:
    return arith::MulFOp::create(b, x, y);
  case SizeFunction::RealQuotient:
    return arith::DivFOp::create(b, x, y);
  case SizeFunction::RealMinimum:
    return arith::SelectOp::create(b, isLess(x, y), x, y);
  case SizeFunction::Quotient:
    break;
  }
  llvm_unreachable("a quotient is affine");
}

namespace {
struct CallBuilder {
  AffineExpr toAffine(const Size &size);
  AffineExpr toAffine(const Size::Factor &factor);
  Value build(const Size::Call &call);

  ImplicitLocOpBuilder &b;
  SmallVectorImpl<OpFoldResult> &symbols;
  std::map<Size::Factor, AffineExpr> built = {};
};
} // namespace

AffineExpr CallBuilder::toAffine(const Size &size) {
  AffineExpr sum = b.getAffineConstantExpr(size.getConstantPart());
  for (const Size::Term &term : size.getTerms()) {
    AffineExpr product = b.getAffineConstantExpr(term.coefficient);
    for (const Size::Factor &factor : term.factors)
      product = toAffine(factor) * product;
    sum = product + sum;
  }
  return sum;
}

AffineExpr CallBuilder::toAffine(const Size::Factor &factor) {
  if (!factor.call)
    return b.getAffineSymbolExpr(factor.symbol);
  if (factor.is(SizeFunction::Quotient)) {
    AffineExpr dividend = toAffine(factor.call->operands[0]);
    return dividend.floorDiv(toAffine(factor.call->operands[1]));
  }
  AffineExpr &symbol = built[factor];
  if (!symbol) {
    symbols.push_back(build(*factor.call));
    symbol = b.getAffineSymbolExpr(symbols.size() - 1);
  }
  return symbol;
}

Value CallBuilder::build(const Size::Call &call) {
  auto buildOperand = [&](const Size &operand) -> Value {
    if (takesReals(call.function))
      return operand.isConstant()
                 ? buildReal(b,
                             std::bit_cast<double>(operand.getConstantPart()))
                 : build(*operand.getFactor()->call);
    AffineExpr expr = toAffine(operand);
    return getValueOrCreateConstantIndexOp(
        b, b.getLoc(),
        affine::makeComposedFoldedAffineApply(
            b, b.getLoc(), AffineMap::get(0, symbols.size(), expr), symbols));
  };
  Value result = buildOperand(call.operands[0]);
  if (isUnary(call.function))
    return buildFunction(b, call.function, result, nullptr);
  for (const Size &operand : llvm::drop_begin(call.operands))
    result = buildFunction(b, call.function, result, buildOperand(operand));
  return result;
}

AffineMap relayout::buildCalls(ImplicitLocOpBuilder &b, const Size &size,
                               SmallVectorImpl<OpFoldResult> &symbols) {
  AffineExpr expr = CallBuilder{b, symbols}.toAffine(size);
  return AffineMap::get(0, symbols.size(), expr);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

namespace {
struct Application {
  SizeFunction function;
  Value x, y = nullptr;
};
} // namespace

/// The first operand of the `Op` that gives `value`, or null.
template <typename Op>
static Value lookThrough(Value value) {
  Op op = value ? value.getDefiningOp<Op>() : nullptr;
  return op ? op->getOperand(0) : nullptr;
}

/// The same, if its second operand is the constant `real`.
template <typename Op>
static Value lookThrough(Value value, double real) {
  Value x = lookThrough<Op>(value);
  FloatAttr attr;
  return x &&
                 matchPattern(value.getDefiningOp()->getOperand(1),
                              m_Constant(&attr)) &&
                 attr.getValueAsDouble() == real
             ? x
             : nullptr;
}

static arith::CmpFOp getLess(Value value) {
  auto test = value ? value.getDefiningOp<arith::CmpFOp>() : nullptr;
  return test && test.getPredicate() == arith::CmpFPredicate::OLT ? test
                                                                  : nullptr;
}

static Application readSelect(arith::SelectOp op) {
  Value x = op.getTrueValue(), y = op.getFalseValue();
  if (auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
      test && test.getPredicate() == arith::CmpIPredicate::eq &&
      test.getLhs() == y && isOneInteger(test.getRhs()))
    return {SizeFunction::Broadcast, y, x};
  arith::CmpFOp test = getLess(op.getCondition());
  bool isMinimum = test && test.getLhs() == x && test.getRhs() == y;
  return {SizeFunction::RealMinimum, isMinimum ? x : nullptr, y};
}

static Application readIndexCast(Value integer) {
  if (arith::CmpFOp test = getLess(lookThrough<arith::ExtUIOp>(integer));
      test && matchPattern(test.getLhs(), m_AnyZeroFloat()))
    return {SizeFunction::IsPositive, test.getRhs()};
  Value x = lookThrough<arith::FPToSIOp>(integer);
  x = lookThrough<arith::MinNumFOp>(x, kMaxElements);
  return {SizeFunction::Floor, lookThrough<arith::MaxNumFOp>(x, 0)};
}

/// Its `x` is null unless `op` ends what `buildFunction` builds.
static Application readFunction(Operation *op) {
  using enum SizeFunction;
  auto direct = [&](SizeFunction function) {
    return Application{function, op->getOperand(0), op->getOperands().back()};
  };
  return TypeSwitch<Operation *, Application>(op)
      .Case([&](arith::MinSIOp) { return direct(Minimum); })
      .Case([&](math::SqrtOp) { return direct(Root); })
      .Case([&](arith::AddFOp) { return direct(RealSum); })
      .Case([&](arith::MulFOp) { return direct(RealProduct); })
      .Case([&](arith::DivFOp) { return direct(RealQuotient); })
      .Case([&](arith::SelectOp select) { return readSelect(select); })
      .Case(
          [&](arith::IndexCastOp cast) { return readIndexCast(cast.getIn()); })
      .Case([&](arith::SIToFPOp cast) {
        return Application{Real, lookThrough<arith::IndexCastOp>(cast.getIn())};
      })
      .Case([&](arith::ExtFOp cast) {
        return Application{Single,
                           cast.getIn().getType().isF32()
                               ? lookThrough<arith::TruncFOp>(cast.getIn())
                               : nullptr};
      })
      .Default(Application{});
}

std::optional<Size>
relayout::readCall(Value value,
                   function_ref<std::optional<Size>(Value)> getIndex) {
  Operation *op = value.getDefiningOp();
  auto [function, x, y] = op ? readFunction(op) : Application{};
  auto hasType = [](Value own, bool isReal) {
    return isReal ? own.getType().isF64() : own.getType().isIndex();
  };
  if (!x || !hasType(value, givesReal(function)) ||
      !hasType(x, takesReals(function)))
    return std::nullopt;
  auto read = [&](Value operand) -> std::optional<Size> {
    if (!takesReals(function))
      return getIndex(operand);
    if (FloatAttr real; matchPattern(operand, m_Constant(&real)))
      return Size::real(real.getValueAsDouble());
    return readCall(operand, getIndex);
  };
  std::optional<Size> a = read(x), b = a && !isUnary(function) ? read(y) : a;
  if (!a || !b)
    return std::nullopt;
  return applyFunction(function, *a, *b);
}
