//===- ScalarOps.cpp - The nn form of arith and math ops ------------------===//

#include "passes/raise/ScalarOps.h"

#include "passes/support/Evaluator.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using enum Predicate;

static Value invert(GraphBuilder &graph, Value truth) {
  return graph.compare(Equal, truth, 0);
}

static Value isNumber(GraphBuilder &graph, Value x) {
  return graph.create<CompareOp>(Equal, x, x);
}

Value relayout::divideRounding(GraphBuilder &graph, Value a, Value b,
                               Predicate side) {
  Value quotient = graph.div(a, b);
  Value rest = graph.sub(a, graph.mul(quotient, b));
  // With the divisor's sign, the rest is on the side that was cut off.
  Value isNegative = graph.compare(Less, b, 0);
  rest = graph.create<SelectOp>(isNegative, graph.create<NegOp>(rest), rest);
  Value isCut = graph.compare(side, rest, 0);
  Value moved = graph.add(quotient, graph.splat(a, side == Less ? -1 : 1));
  return graph.create<SelectOp>(isCut, moved, quotient);
}

/// The larger or smaller of two floats, as `side` says. A NaN loses.
static Value chooseNumber(GraphBuilder &graph, Value a, Value b,
                          Predicate side) {
  auto isKnownNumber = [](Value x) {
    return !std::isnan(getSplatNumber(x).value_or(NAN));
  };
  if (isKnownNumber(a))
    std::swap(a, b);
  Value chosen =
      graph.create<SelectOp>(graph.create<CompareOp>(side, a, b), a, b);
  return isKnownNumber(b)
             ? chosen
             : graph.create<SelectOp>(isNumber(graph, b), chosen, a);
}

static Value compareFloats(GraphBuilder &graph, arith::CmpFPredicate predicate,
                           Value a, Value b) {
  using P = arith::CmpFPredicate;
  auto test = [&](Predicate ours) {
    return graph.create<CompareOp>(ours, a, b);
  };
  switch (predicate) {
  case P::OEQ:
    return test(Equal);
  case P::OLT:
    return test(Less);
  case P::OLE:
    return test(LessOrEqual);
  case P::OGT:
    return test(Greater);
  case P::OGE:
    return test(GreaterOrEqual);
  case P::ONE:
  case P::ORD: {
    Value isBelow = test(predicate == P::ONE ? Less : LessOrEqual);
    return graph.create<MaxOp>(isBelow, test(Greater));
  }
  case P::AlwaysFalse:
    return graph.create<CompareOp>(Less, a, a);
  default:
    break;
  }
  // The others are true for a NaN, and are the opposites of these.
  static constexpr std::array kOpposites{
      P::ONE, P::OLE, P::OLT, P::OGE, P::OGT, P::OEQ, P::ORD, P::AlwaysFalse};
  P opposite =
      kOpposites[llvm::to_underlying(predicate) - llvm::to_underlying(P::UEQ)];
  return invert(graph, compareFloats(graph, opposite, a, b));
}

/// Whether nn reads integers of `type` with a sign.
static bool isSigned(Type type) {
  return type.isInteger(32) || type.isInteger(64) || type.isSignedInteger();
}

Value relayout::withSign(GraphBuilder &graph, Value bytes, bool hasSign) {
  return graph.create<CastOp>(
      bytes, toMlirType(graph.getContext(),
                        hasSign ? ElementType::I8 : ElementType::U8));
}

/// Whether `op` reads its operands as bytes with a sign.
static bool readsSignedBytes(Operation *op) {
  using P = arith::CmpIPredicate;
  auto test = dyn_cast<arith::CmpIOp>(op);
  return op->getNumOperands() > 0 && holdsBytes(op->getOperand(0)) &&
         (test ? llvm::is_contained({P::slt, P::sle, P::sgt, P::sge},
                                    test.getPredicate())
               : isa<arith::ExtSIOp, arith::SIToFPOp, arith::MinSIOp,
                     arith::MaxSIOp, arith::DivSIOp, math::AbsIOp>(op));
}

static Value compareIntegers(GraphBuilder &graph,
                             arith::CmpIPredicate predicate, Value a, Value b) {
  using P = arith::CmpIPredicate;
  if (predicate == P::eq || predicate == P::ne) {
    Value isEqual = graph.create<CompareOp>(Equal, a, b);
    return predicate == P::eq ? isEqual : invert(graph, isEqual);
  }
  static constexpr std::array<std::tuple<P, P, Predicate>, 4> kOrders{
      {{P::slt, P::ult, Less},
       {P::sle, P::ule, LessOrEqual},
       {P::sgt, P::ugt, Greater},
       {P::sge, P::uge, GreaterOrEqual}}};
  for (auto [withSign, without, ours] : kOrders)
    if (predicate == (isSigned(getElementTypeOrSelf(a)) ? withSign : without))
      return graph.create<CompareOp>(ours, a, b);
  return nullptr;
}

/// `log(u)` for `u = 1 + x`, corrected by how much that sum was rounded.
static Value buildLog1p(GraphBuilder &graph, Value x) {
  if (auto exp = x.getDefiningOp<ExpOp>(); exp && hasPlainLayouts(exp))
    return graph.create<SoftplusOp>(exp.getInput());
  Value one = graph.splat(x, 1), u = graph.add(x, one),
        kept = graph.sub(u, one);
  Value log = graph.create<LogOp>(u);
  Value corrected = graph.mul(log, graph.div(x, kept));
  Value isExact = graph.create<CompareOp>(Equal, kept, x);
  Value usual = graph.create<SelectOp>(isExact, log, corrected);
  return graph.create<SelectOp>(graph.compare(Equal, u, 1), x, usual);
}

/// `exp(x) - 1` as `tanh(x / 2) * (exp(x) + 1)`, which does not cancel.
static Value buildExpM1(GraphBuilder &graph, Value x) {
  Value tanh = graph.create<TanhOp>(graph.mul(x, graph.splat(x, 0.5)));
  Value exp = graph.create<ExpOp>(x);
  return graph.mul(tanh, graph.add(exp, graph.splat(x, 1)));
}

static Value buildPower(GraphBuilder &graph, Value x, Value exponent) {
  constexpr double kMaxFactors = 4;
  double factors = getSplatNumber(exponent).value_or(0);
  if (factors < 1 || factors > kMaxFactors || factors != std::floor(factors) ||
      !getShape(exponent).empty())
    return graph.create<PowOp>(x, graph.castTo(exponent, x.getType()));
  Value power = x;
  for (int i = 1; i < factors; ++i)
    power = graph.mul(power, x);
  return power;
}

static Value truncate(GraphBuilder &graph, Value x) {
  Value isNegative = graph.compare(Less, x, 0), up = graph.create<CeilOp>(x);
  return graph.create<SelectOp>(isNegative, up, graph.create<FloorOp>(x));
}

static Value roundToEven(GraphBuilder &graph, Value x) {
  Value down = graph.create<FloorOp>(x), up = graph.create<CeilOp>(x);
  Value half = graph.mul(down, graph.splat(x, 0.5)), rest = graph.sub(x, down);
  Value isEven =
      graph.create<CompareOp>(Equal, half, graph.create<FloorOp>(half));
  Value even = graph.create<SelectOp>(isEven, down, up);
  Value upper =
      graph.create<SelectOp>(graph.compare(Greater, rest, 0.5), up, even);
  return graph.create<SelectOp>(graph.compare(Less, rest, 0.5), down, upper);
}

namespace {
/// A switch whose cases build nn ops on the tensors `x`.
struct Rules : TypeSwitch<Operation *, Value> {
  Rules(GraphBuilder &graph, Operation *op, ArrayRef<Value> x)
      : TypeSwitch(op), graph(graph), x(x) {}

  template <typename From, typename To>
  Rules &unary() {
    Case([&](From) { return graph.create<To>(x[0]); });
    return *this;
  }
  template <typename From, typename To>
  Rules &binary() {
    Case([&](From) { return graph.create<To>(x[0], x[1]); });
    return *this;
  }

  GraphBuilder &graph;
  ArrayRef<Value> x;
};
} // namespace

static Value raiseFloatOp(GraphBuilder &graph, Operation *op,
                          ArrayRef<Value> x) {
  auto scaled = [&](Value value, double factor) {
    return graph.mul(value, graph.splat(value, factor));
  };
  return Rules(graph, op, x)
      .binary<arith::AddFOp, AddOp>()
      .binary<arith::SubFOp, SubOp>()
      .binary<arith::MulFOp, MulOp>()
      .binary<arith::DivFOp, DivOp>()
      .binary<arith::MinimumFOp, MinOp>()
      .binary<arith::MaximumFOp, MaxOp>()
      .unary<arith::NegFOp, NegOp>()
      .unary<math::AbsFOp, AbsOp>()
      .unary<math::FloorOp, FloorOp>()
      .unary<math::CeilOp, CeilOp>()
      .unary<math::ExpOp, ExpOp>()
      .unary<math::LogOp, LogOp>()
      .unary<math::SqrtOp, SqrtOp>()
      .unary<math::ErfOp, ErfOp>()
      .unary<math::SinOp, SinOp>()
      .unary<math::CosOp, CosOp>()
      .unary<math::TanhOp, TanhOp>()
      .Case([&](arith::MaxNumFOp) {
        return chooseNumber(graph, x[0], x[1], Greater);
      })
      .Case([&](arith::MinNumFOp) {
        return chooseNumber(graph, x[0], x[1], Less);
      })
      .Case([&](arith::CmpFOp test) {
        return compareFloats(graph, test.getPredicate(), x[0], x[1]);
      })
      .Case([&](math::IsNaNOp) { return invert(graph, isNumber(graph, x[0])); })
      .Case([&](math::ClampFOp) {
        return graph.create<MaxOp>(graph.create<MinOp>(x[0], x[2]), x[1]);
      })
      .Case([&](math::FmaOp) { return graph.add(graph.mul(x[0], x[1]), x[2]); })
      .Case([&](math::RsqrtOp) {
        Value root = graph.create<SqrtOp>(x[0]);
        return graph.div(graph.splat(root, 1), root);
      })
      .Case<math::PowFOp, math::FPowIOp>(
          [&](auto) { return buildPower(graph, x[0], x[1]); })
      .Case([&](math::Log1pOp) { return buildLog1p(graph, x[0]); })
      .Case([&](math::ExpM1Op) { return buildExpM1(graph, x[0]); })
      .Case([&](math::Exp2Op) {
        return graph.create<PowOp>(graph.splat(x[0], 2), x[0]);
      })
      .Case([&](math::Log2Op) {
        return scaled(graph.create<LogOp>(x[0]), std::numbers::log2e);
      })
      .Case([&](math::Log10Op) {
        return scaled(graph.create<LogOp>(x[0]), std::numbers::log10e);
      })
      .Case([&](math::TanOp) {
        Value sine = graph.create<SinOp>(x[0]);
        return graph.div(sine, graph.create<CosOp>(x[0]));
      })
      .Case([&](math::TruncOp) { return truncate(graph, x[0]); })
      .Case([&](math::RoundEvenOp) { return roundToEven(graph, x[0]); })
      .Default(Value());
}

/// nn reads `i1` as truth, `i8` without a sign, and wider integers with one.
static Value raiseIntegerOp(GraphBuilder &graph, Operation *op,
                            ArrayRef<Value> x) {
  Type type = getElementTypeOrSelf(x[0]);
  Rules rules(graph, op, x);
  rules.Case([&](arith::CmpIOp test) {
    return compareIntegers(graph, test.getPredicate(), x[0], x[1]);
  });
  if (type.isInteger(1))
    return rules.binary<arith::AndIOp, MinOp>()
        .binary<arith::OrIOp, MaxOp>()
        .Case([&](arith::XOrIOp) {
          return compareIntegers(graph, arith::CmpIPredicate::ne, x[0], x[1]);
        })
        .Default(Value());
  rules.binary<arith::AddIOp, AddOp>()
      .binary<arith::SubIOp, SubOp>()
      .binary<arith::MulIOp, MulOp>();
  if (!isSigned(type))
    return rules.binary<arith::DivUIOp, DivOp>()
        .binary<arith::MinUIOp, MinOp>()
        .binary<arith::MaxUIOp, MaxOp>()
        .Default(Value());
  return rules.binary<arith::DivSIOp, DivOp>()
      .binary<arith::MinSIOp, MinOp>()
      .binary<arith::MaxSIOp, MaxOp>()
      .unary<math::AbsIOp, AbsOp>()
      .Case([&](arith::RemSIOp) {
        return graph.sub(x[0], graph.mul(graph.div(x[0], x[1]), x[1]));
      })
      .Case([&](arith::FloorDivSIOp) {
        return divideRounding(graph, x[0], x[1], Less);
      })
      .Case([&](arith::CeilDivSIOp) {
        return divideRounding(graph, x[0], x[1], Greater);
      })
      .Default(Value());
}

static Type getResultType(Operation *op) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  return type.isIndex() ? IntegerType::get(op->getContext(), 64) : type;
}

static Value raiseCast(GraphBuilder &graph, Operation *op, Value x) {
  Type from = getElementTypeOrSelf(x), to = getResultType(op);
  bool isSame =
      TypeSwitch<Operation *, bool>(op)
          .Case<arith::ExtFOp, arith::TruncFOp>(
              [&](auto) { return !op->hasAttr("roundingmode"); })
          .Case<arith::ExtSIOp, arith::SIToFPOp, arith::IndexCastOp>(
              [&](auto) { return isSigned(from) && !to.isInteger(1); })
          .Case<arith::ExtUIOp, arith::UIToFPOp, arith::IndexCastUIOp>(
              [&](auto) { return !isSigned(from) || from == to; })
          .Case([&](arith::FPToUIOp) { return to.isInteger(8); })
          .Case<arith::TruncIOp, arith::FPToSIOp>(
              [&](auto) { return !to.isInteger(1); })
          .Default(false);
  if (!isSame || !isModelType(to))
    return nullptr;
  return graph.castTo(x, to);
}

/// Lets the op's own folder work on tables of constants.
static Value foldOnTables(Draft &draft, Operation *op, ArrayRef<Value> x) {
  absl::StatusOr<Shape> shape =
      broadcastShapes(llvm::map_to_vector(x, getShape));
  if (!op->hasTrait<OpTrait::Tensorizable>() || isa<arith::IndexCastOp>(op) ||
      !isModelType(getResultType(op)) || !shape.ok() ||
      !llvm::all_of(x, isConstant))
    return nullptr;
  OperationState state(op->getLoc(), op->getName());
  for (Value operand : x) {
    FailureOr<Tensor> table =
        evaluate(draft.graph.create<BroadcastOp>(operand, *shape));
    if (failed(table) || draft.isDeclined())
      return nullptr;
    // Folders do not read blobs.
    auto type = cast<ShapedType>(operand.getType()).clone(*shape);
    ArrayRef<char> bytes(table->data(), table->byteSize());
    state.addOperands({arith::ConstantOp::create(
        draft.builder, op->getLoc(),
        table->type() == ElementType::Bool
            ? DenseElementsAttr::get(type, SmallVector<bool>(bytes))
            : DenseElementsAttr::getFromRawBuffer(type, bytes))});
  }
  state.addTypes(RankedTensorType::get(*shape, getResultType(op)));
  state.addAttributes(op->getAttrs());
  SmallVector<Value> folded;
  if (failed(draft.builder.tryFold(draft.builder.create(state), folded)) ||
      folded.empty())
    return nullptr;
  return folded[0];
}

/// A `linalg.map` of `op` alone, so that the rest of its body can be raised.
static Value isolate(Draft &draft, Operation *op, ArrayRef<Value> x) {
  absl::StatusOr<Shape> shape =
      broadcastShapes(llvm::map_to_vector(x, getShape));
  bool isAlone =
      op == draft.getOp() || (isa<linalg::MapOp>(draft.getOp()) &&
                              op->getBlock()->getOperations().size() == 2);
  if (isAlone ||
      !isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
      !shape.ok() || !isStatic(*shape) ||
      !isModelType(op->getResult(0).getType()) ||
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<IndexType>))
    return nullptr;
  auto inputs = llvm::map_to_vector(x, [&](Value operand) {
    return getShape(operand) == *shape
               ? operand
               : draft.graph.create<BroadcastOp>(operand, *shape);
  });
  Value init = tensor::EmptyOp::create(draft.builder, op->getLoc(), *shape,
                                       op->getResult(0).getType());
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange elements) {
    Operation *copy = builder.clone(*op);
    copy->setOperands(elements.take_front(x.size()));
    linalg::YieldOp::create(builder, loc, copy->getResults());
  };
  return linalg::MapOp::create(draft.builder, draft.getOp()->getLoc(), inputs,
                               init, buildBody)
      ->getResult(0);
}

Value relayout::raiseScalarOp(Draft &draft, Operation *op, ArrayRef<Value> x) {
  GraphBuilder &graph = draft.graph;
  Value result;
  if (!x.empty() && op->getNumResults() == 1) {
    SmallVector<Value> own(x);
    if (readsSignedBytes(op))
      for (Value &operand : own)
        operand = withSign(graph, operand, true);
    if (isa<arith::SelectOp>(op))
      result = graph.create<SelectOp>(x[0], x[1], x[2]);
    else if (isa<CastOpInterface>(op))
      result = raiseCast(graph, op, own[0]);
    else if (isa<FloatType>(getElementTypeOrSelf(x[0])))
      result = raiseFloatOp(graph, op, x);
    else
      result = raiseIntegerOp(graph, op, own);
    if (result && getElementTypeOrSelf(result).isSignedInteger())
      result = withSign(graph, result, false);
    if (!result)
      result = foldOnTables(draft, op, x);
  }
  if (result)
    return draft.foldTable(result);
  std::string reason =
      ("nn has no form of " + op->getName().getStringRef() + " here").str();
  result = x.empty() ? nullptr : isolate(draft, op, x);
  draft.leftovers.push_back(reason);
  return result ? result : draft.decline(reason);
}
