//===- LowerElementwise.cpp - Elementwise ops as linalg.generic -----------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static bool holdsFloat(Value value) { return isa<FloatType>(value.getType()); }
static bool isUnsigned(Type type) {
  return type.isInteger(1) || type.isSignlessInteger(8);
}

/// Builds the op that suits the type of `lhs`.
template <typename Float, typename Signed, typename Unsigned = Signed>
static Value build(TensorBuilder &b, Value lhs, Value rhs) {
  if (holdsFloat(lhs))
    return Float::create(b, lhs, rhs);
  if (isUnsigned(lhs.getType()))
    return Unsigned::create(b, lhs, rhs);
  return Signed::create(b, lhs, rhs);
}

Value relayout::buildCombine(TensorBuilder &b, ReduceKind kind, Value lhs,
                             Value rhs) {
  // A sum of truth values is true if any is.
  if (kind == ReduceKind::Min)
    return build<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(b, lhs,
                                                                    rhs);
  if (kind == ReduceKind::Max || lhs.getType().isInteger(1))
    return build<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(b, lhs,
                                                                    rhs);
  return build<arith::AddFOp, arith::AddIOp>(b, lhs, rhs);
}

Value relayout::buildCompare(TensorBuilder &b, Predicate predicate, Value lhs,
                             Value rhs) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  static constexpr std::array<std::tuple<F, I, I>, 5> kPredicates{
      {{F::OEQ, I::eq, I::eq},
       {F::OLT, I::slt, I::ult},
       {F::OLE, I::sle, I::ule},
       {F::OGT, I::sgt, I::ugt},
       {F::OGE, I::sge, I::uge}}};
  auto [ofFloats, ofSigned, ofUnsigned] =
      kPredicates[static_cast<size_t>(predicate)];
  if (holdsFloat(lhs))
    return arith::CmpFOp::create(b, ofFloats, lhs, rhs);
  return arith::CmpIOp::create(
      b, isUnsigned(lhs.getType()) ? ofUnsigned : ofSigned, lhs, rhs);
}

Value relayout::buildSubtract(TensorBuilder &b, Value lhs, Value rhs) {
  return build<arith::SubFOp, arith::SubIOp>(b, lhs, rhs);
}

Value relayout::buildMultiply(TensorBuilder &b, Value lhs, Value rhs) {
  return build<arith::MulFOp, arith::MulIOp>(b, lhs, rhs);
}

Value relayout::buildDivide(TensorBuilder &b, Value lhs, Value rhs) {
  if (holdsFloat(lhs))
    return arith::DivFOp::create(b, lhs, rhs);
  // The processor traps on a zero divisor, and on the least number over -1.
  Type type = lhs.getType();
  Value traps = buildCompare(b, Predicate::Equal, rhs, b.scalar(type, 0));
  if (!isUnsigned(type))
    traps = arith::OrIOp::create(
        b, traps, buildCompare(b, Predicate::Equal, rhs, b.scalar(type, -1)));
  Value quotient = build<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(
      b, lhs, arith::SelectOp::create(b, traps, b.scalar(type, 1), rhs));
  return arith::SelectOp::create(b, traps, arith::MulIOp::create(b, lhs, rhs),
                                 quotient);
}

Value relayout::buildCast(TensorBuilder &b, Value value, Type to) {
  Type from = value.getType();
  if (from.isIndex())
    return buildCast(b, arith::IndexCastOp::create(b, b.getI64Type(), value),
                     to);
  if (from == to || (from.isInteger(8) && to.isInteger(8)))
    return value;
  if (to.isInteger(1))
    return arith::XOrIOp::create(
        b, buildCompare(b, Predicate::Equal, value, b.scalar(from, 0)),
        b.scalar(to, 1));
  // Bytes wrap, and the two 16-bit floats have no direct conversion.
  if (holdsFloat(value) && to.isInteger(8))
    return buildCast(b, buildCast(b, value, b.getI64Type()), to);
  if (holdsFloat(value) && from.getIntOrFloatBitWidth() == 16 && !to.isF32())
    return buildCast(b, buildCast(b, value, b.getF32Type()), to);
  if (!holdsFloat(value) || !to.isInteger())
    return convertScalarToDtype(b, b.getLoc(), value, to, isUnsigned(from));

  // Converting a float that does not fit would be undefined, so it saturates.
  double limit =
      std::ldexp(1, static_cast<int>(to.getIntOrFloatBitWidth()) - 1);
  Value result = arith::FPToSIOp::create(b, to, value);
  for (auto [predicate, bound] : {std::pair(Predicate::GreaterOrEqual, limit),
                                  std::pair(Predicate::Less, -limit)}) {
    Value isBeyond = buildCompare(b, predicate, value, b.scalar(from, bound));
    result = arith::SelectOp::create(b, isBeyond, b.scalar(to, bound), result);
  }
  Value isNumber = buildCompare(b, Predicate::Equal, value, value);
  return arith::SelectOp::create(b, isNumber, result, b.scalar(to, 0));
}

Value relayout::buildMultiplyAdd(TensorBuilder &b, ValueRange elements) {
  Value sum = elements[2], lhs = buildCast(b, elements[0], sum.getType()),
        rhs = buildCast(b, elements[1], sum.getType());
  return build<arith::AddFOp, arith::AddIOp>(b, sum,
                                             buildMultiply(b, lhs, rhs));
}

bool relayout::isSplatOf(Value tensor, double number) {
  auto splat = dyn_cast_if_present<SplatElementsAttr>(getConstantAttr(tensor));
  return splat &&
         toTensor(splat.resizeSplat(splat.getType().clone(Shape())))->get(0) ==
             number;
}

static Value buildQuantize(TensorBuilder &b, QuantizeOp op,
                           ValueRange elements) {
  Value x = elements[0];
  Type real = x.getType(), wide = b.getI32Type(), byte = elements[2].getType();
  if (!isSplatOf(op.getScale(), 1))
    x = arith::DivFOp::create(b, x, elements[1]);
  // A NaN fails the first test, and so becomes the least number.
  auto [least, most] = getByteRange(byte);
  for (auto [within, end] : {std::pair(Predicate::Greater, least),
                             std::pair(Predicate::Less, most)}) {
    Value limit = b.scalar(real, static_cast<double>(end));
    limit = arith::SubFOp::create(b, limit, buildCast(b, elements[2], real));
    x = arith::SelectOp::create(b, buildCompare(b, within, x, limit), x, limit);
  }
  Value steps =
      arith::FPToSIOp::create(b, wide, math::RoundEvenOp::create(b, x));
  if (!isSplatOf(op.getZeroPoint(), 0))
    steps = arith::AddIOp::create(b, steps, buildCast(b, elements[2], wide));
  return arith::TruncIOp::create(b, byte, steps,
                                 isUnsigned(byte)
                                     ? arith::IntegerOverflowFlags::nuw
                                     : arith::IntegerOverflowFlags::nsw);
}

static Value buildDequantize(TensorBuilder &b, DequantizeOp op,
                             ValueRange elements) {
  Value steps = buildCast(b, elements[0], b.getI32Type());
  if (!isSplatOf(op.getZeroPoint(), 0))
    steps = arith::SubIOp::create(b, steps,
                                  buildCast(b, elements[2], steps.getType()));
  return arith::MulFOp::create(b, buildCast(b, steps, elements[1].getType()),
                               elements[1]);
}

/// Gives the op of `scalar` the attribute `name` if `op` has it.
static Value keepMark(Operation *op, StringRef name, Value scalar) {
  if (Attribute mark = op->getDiscardableAttr(name))
    scalar.getDefiningOp()->setDiscardableAttr(name, mark);
  return scalar;
}

static Value buildScalar(TensorBuilder &b, Operation *op, ValueRange elements) {
  Value x = elements[0], y = elements[1];
  auto constant = [&](double value) { return b.scalar(x.getType(), value); };
  auto negate = [&]() -> Value {
    if (holdsFloat(x))
      return arith::NegFOp::create(b, x);
    return arith::SubIOp::create(b, constant(0), x);
  };
  auto ifNegative = [&](Value negative) -> Value {
    return arith::SelectOp::create(
        b, buildCompare(b, Predicate::Less, x, constant(0)), negative, x);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<BroadcastOp, DynamicBroadcastOp>([&](auto) { return x; })
      .Case([&](CastOp cast) { return buildCast(b, x, cast.getTo()); })
      .Case([&](QuantizeOp own) { return buildQuantize(b, own, elements); })
      .Case([&](DequantizeOp own) { return buildDequantize(b, own, elements); })
      .Case([&](NegOp) { return negate(); })
      .Case([&](AbsOp) -> Value {
        return holdsFloat(x) ? math::AbsFOp::create(b, x)
                             : ifNegative(negate());
      })
      .Case([&](FloorOp) { return math::FloorOp::create(b, x); })
      .Case([&](CeilOp) { return math::CeilOp::create(b, x); })
      .Case([&](ExpOp) {
        return keepMark(op, kDenormalAttr, math::ExpOp::create(b, x));
      })
      .Case([&](LogOp) { return math::LogOp::create(b, x); })
      .Case([&](SqrtOp) { return math::SqrtOp::create(b, x); })
      .Case([&](ErfOp) { return math::ErfOp::create(b, x); })
      .Case([&](SinOp) { return math::SinOp::create(b, x); })
      .Case([&](CosOp) { return math::CosOp::create(b, x); })
      .Case([&](AtanOp) { return math::AtanOp::create(b, x); })
      .Case([&](TanhOp) { return math::TanhOp::create(b, x); })
      .Case([&](SigmoidOp) {
        Value one = constant(1), power = math::ExpOp::create(b, negate());
        return arith::DivFOp::create(b, one,
                                     arith::AddFOp::create(b, power, one));
      })
      .Case([&](SoftplusOp) {
        Value small = arith::NegFOp::create(b, math::AbsFOp::create(b, x));
        Value rest = math::Log1pOp::create(b, math::ExpOp::create(b, small));
        return arith::AddFOp::create(b, ifNegative(constant(0)), rest);
      })
      .Case([&](ReluOp) { return ifNegative(constant(0)); })
      .Case([&](PReluOp) { return ifNegative(arith::MulFOp::create(b, x, y)); })
      .Case([&](AddOp) {
        return keepMark(op, kUnfusedAttr,
                        buildCombine(b, ReduceKind::Sum, x, y));
      })
      .Case([&](MinOp) { return buildCombine(b, ReduceKind::Min, x, y); })
      .Case([&](MaxOp) { return buildCombine(b, ReduceKind::Max, x, y); })
      .Case([&](SubOp) { return buildSubtract(b, x, y); })
      .Case([&](MulOp) { return build<arith::MulFOp, arith::MulIOp>(b, x, y); })
      .Case([&](DivOp) { return buildDivide(b, x, y); })
      .Case([&](PowOp) { return math::PowFOp::create(b, x, y); })
      .Case([&](CompareOp compare) {
        return buildCompare(b, compare.getPredicate(), x, y);
      })
      .Case([&](SelectOp) {
        return keepMark(op, kRareAttr,
                        arith::SelectOp::create(b, x, y, elements[2]));
      });
}

/// Whether the unused lanes of the result are zero without a select.
static bool keepsLanesZero(Operation *op) {
  Layouts layouts = cast<LayoutOpInterface>(op).getLayouts();
  return llvm::all_equal(layouts) &&
         isa<AddOp, SubOp, MulOp, MinOp, MaxOp, PReluOp, ReluOp, NegOp, AbsOp,
             SqrtOp, FloorOp, CeilOp, CastOp, SelectOp, BroadcastOp>(op);
}

Value relayout::lowerElementwise(TensorBuilder &b, Operation *op) {
  // All operands have the result's order of dimensions, so they broadcast
  // physically just as they do logically.
  auto type = cast<ShapedType>(op->getResult(0).getType());
  SmallVector<TensorBuilder::Indexed> inputs;
  for (Value operand : getDataOperands(op))
    inputs.push_back(
        {operand, b.getBroadcastIndices(getShape(operand), type.getShape())});
  TensorBuilder::Sizes sizes = buildResultSizes(b, op);
  Value result = b.generic(inputs, b.empty(sizes, type.getElementType()),
                           [&](TensorBuilder &body, ValueRange elements) {
                             return buildScalar(body, op, elements);
                           });
  return keepsLanesZero(op) ? result
                            : b.zeroUnusedLanes(result, getResultLayout(op));
}
