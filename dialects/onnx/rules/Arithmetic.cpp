//===- Arithmetic.cpp - Rules for arithmetic, logic and casts -------------===//

#include "dialects/onnx/TensorProto.h"
#include "dialects/onnx/rules/Rules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

using Combine = Value (*)(Node &, SizedBuilder &, Value, Value);

/// Before opset 7, `axis` says where the axes of the second input start.
static FailureOr<Value> getAlignedRhs(Node &node, SizedBuilder &graph) {
  Value rhs = node.getInput(1);
  if (node.getOpset() >= 7)
    return rhs;
  bool broadcasts = node.getFlag("broadcast");
  std::optional<int64_t> axis = node.getInt("axis");
  if (!broadcasts || !axis)
    return rhs;
  int64_t rank = getRank(node.getInput(0));
  FailureOr<int64_t> first = node.resolveAxis(*axis, rank);
  if (failed(first))
    return failure();
  Sizes shape = graph.getSizes(rhs);
  if (*first + std::ssize(shape) > rank)
    return node.emitError() << graph.describe(shape) << " does not fit at axis "
                            << *first << " of rank " << rank;
  shape.resize(rank - *first, 1);
  return graph.reshape(rhs, shape);
}

template <Combine Apply>
static LogicalResult importBinary(Node &node, SizedBuilder &graph) {
  FailureOr<Value> rhs = getAlignedRhs(node, graph);
  if (failed(rhs))
    return failure();
  std::array<Value, 2> x{node.getInput(0), *rhs};
  graph.align(x);
  return node.yield(Apply(node, graph, x[0], x[1]));
}

template <typename Op>
static Value apply(Node &, SizedBuilder &graph, Value lhs, Value rhs) {
  return graph.create<Op>(lhs, rhs);
}

template <Predicate Kind>
static Value compare(Node &, SizedBuilder &graph, Value lhs, Value rhs) {
  return graph.create<CompareOp>(Kind, lhs, rhs);
}

static Value logicalNot(SizedBuilder &graph, Value x) {
  Value no = graph.splat(x, 0);
  return graph.create<SelectOp>(x, no, graph.splat(x, 1));
}

static Value logicalAnd(Node &, SizedBuilder &graph, Value lhs, Value rhs) {
  return graph.create<SelectOp>(lhs, rhs, graph.splat(lhs, 0));
}

static Value logicalOr(Node &, SizedBuilder &graph, Value lhs, Value rhs) {
  return graph.create<SelectOp>(lhs, graph.splat(lhs, 1), rhs);
}

static Value logicalXor(Node &, SizedBuilder &graph, Value lhs, Value rhs) {
  return graph.create<SelectOp>(lhs, logicalNot(graph, rhs), rhs);
}

/// Squares and multiplies, as floats would lose the low bits. Only the powers
/// of 0, 1 and -1 fit past an exponent of 63, and they repeat with its parity.
static Value integerPower(SizedBuilder &graph, Value base, Value exponent) {
  constexpr int kExponentBits = 6;
  Value one = graph.splat(base, 1), two = graph.splat(exponent, 2);
  Value inverse = graph.div(one, base);
  base = graph.create<SelectOp>(isNegative(graph, exponent), inverse, base);

  Value result = one;
  for (int bit = 0; bit < kExponentBits; ++bit) {
    Value half = graph.div(exponent, two);
    Value isSet = bit + 1 < kExponentBits
                      ? graph.sub(exponent, graph.mul(half, two))
                      : exponent;
    isSet = graph.castTo(isSet, IntegerType::get(graph.getContext(), 1));
    result = graph.mul(result, graph.create<SelectOp>(isSet, base, one));
    base = graph.mul(base, base);
    exponent = half;
  }
  return result;
}

static Value power(Node &node, SizedBuilder &graph, Value base,
                   Value exponent) {
  if (getShape(exponent).empty() && node.isFilledWith(exponent, 2))
    return graph.mul(base, base);
  if (holdsIntegers(base) && holdsIntegers(exponent))
    return integerPower(graph, base, exponent);
  Type type = getElementTypeOrSelf(base);
  Type real = type.isInteger() ? Float64Type::get(graph.getContext()) : type;
  base = graph.castTo(base, real);
  return graph.castTo(graph.create<PowOp>(base, graph.castTo(exponent, real)),
                      type);
}

template <typename Op>
static Value combineInputs(Node &node, SizedBuilder &graph) {
  SmallVector<Value> inputs = node.getInputs();
  graph.align(inputs);
  Value result = inputs.front();
  for (Value input : llvm::drop_begin(inputs))
    result = graph.create<Op>(result, input);
  return result;
}

template <typename Op>
static LogicalResult importVariadic(Node &node, SizedBuilder &graph) {
  return node.yield(combineInputs<Op>(node, graph));
}

static LogicalResult importMean(Node &node, SizedBuilder &graph) {
  Value sum = combineInputs<AddOp>(node, graph);
  auto count = static_cast<double>(node.getInputs().size());
  return node.yield(graph.div(sum, graph.splat(sum, count)));
}

/// The elements of an input, if they are constants or follow from open sizes.
static std::optional<Sizes> findSizes(Node &node, unsigned index) {
  const Evaluator &evaluator = node.getEvaluator();
  Value input = node.getInput(index);
  if (evaluator.comesFromSizes(input))
    return evaluator.findSizes(input);
  return evaluator.isKnown(input) && product(getShape(input)) == 1
             ? std::optional<Sizes>(node.getSizes(index, ""))
             : std::nullopt;
}

/// The remainders of open sizes, with the sign of a divisor that is positive.
/// These are simpler than what the general form would give. Null for others.
static Value findRemainders(Node &node, SizedBuilder &graph) {
  Value lhs = node.getInput(0), rhs = node.getInput(1);
  std::optional<Sizes> tops = findSizes(node, 0), bottoms = findSizes(node, 1);
  if (!tops || !bottoms || tops->empty() || bottoms->size() != 1 ||
      isStatic(toShape(join(*tops, *bottoms))) ||
      !llvm::all_of(join(*tops, *bottoms), std::mem_fn(&Size::isModest)))
    return nullptr;
  const Size &bottom = bottoms->front();
  if (bottom == 0 || !graph.isAtMost(0, bottom))
    return nullptr;
  for (Size &top : *tops) {
    // An open divisor needs a dividend that is not negative.
    if (!bottom.isConstant())
      top += graph.max(-top, 0) * bottom;
    top -= divFloor(top, bottom) * bottom;
  }
  Value list = graph.reshape(materialize(graph, *tops), graph.getSizes(lhs));
  return graph.castTo(graph.alignRank(list, getRank(rhs)), lhs.getType());
}

static LogicalResult importMod(Node &node, SizedBuilder &graph) {
  std::array<Value, 2> inputs{node.getInput(0), node.getInput(1)};
  if (!holdsIntegers(inputs[0]))
    return node.emitError() << "Mod is supported only for integers";
  if (Value sizes =
          node.getFlag("fmod") ? nullptr : findRemainders(node, graph))
    return node.yield(sizes);
  graph.align(inputs);
  auto [lhs, rhs] = inputs;
  Value rest = graph.sub(lhs, graph.mul(graph.div(lhs, rhs), rhs));
  if (node.getFlag("fmod"))
    return node.yield(rest);
  // The result takes the sign of the divisor. Where the signs differ, the sum
  // cannot overflow.
  Value isPositive = graph.compare(Predicate::Greater, rest, 0);
  Value isBelow = isNegative(graph, rest);
  Value differs =
      graph.create<SelectOp>(isNegative(graph, rhs), isPositive, isBelow);
  return node.yield(
      graph.create<SelectOp>(differs, graph.add(rest, rhs), rest));
}

static LogicalResult importReciprocal(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  return node.yield(graph.div(graph.splat(x, 1), x));
}

static LogicalResult importNot(Node &node, SizedBuilder &graph) {
  return node.yield(logicalNot(graph, node.getInput(0)));
}

static LogicalResult importIsNaN(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  return node.yield(
      logicalNot(graph, graph.create<CompareOp>(Predicate::Equal, x, x)));
}

static LogicalResult importIsInf(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  // Nothing equals a NaN.
  auto equals = [&](StringRef flag, double infinity) {
    return graph.compare(Predicate::Equal, x,
                         node.getFlag(flag, /*byDefault=*/true) ? infinity
                                                                : NAN);
  };
  Value isLeast = equals("detect_negative", -INFINITY);
  return node.yield(
      logicalOr(node, graph, isLeast, equals("detect_positive", INFINITY)));
}

static LogicalResult importRound(Node &node, SizedBuilder &graph) {
  return node.yield(roundToEven(graph, node.getInput(0)));
}

static LogicalResult importSign(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), one = graph.splat(x, 1);
  Value isAbove = graph.compare(Predicate::Greater, x, 0);
  Value isBelow = isNegative(graph, x);
  return node.yield(graph.create<SelectOp>(
      isAbove, one,
      graph.create<SelectOp>(isBelow, graph.create<NegOp>(one), x)));
}

static LogicalResult importWhere(Node &node, SizedBuilder &graph) {
  std::array<Value, 3> x{node.getInput(0), node.getInput(1), node.getInput(2)};
  graph.align(x);
  return node.yield(graph.create<SelectOp>(x[0], x[1], x[2]));
}

static LogicalResult yieldCast(Node &node, SizedBuilder &graph,
                               ElementType to) {
  // These concern only 8-bit floats.
  node.skip("saturate");
  node.skip("round_mode");
  return node.yield(
      graph.castTo(node.getInput(0), toMlirType(graph.getContext(), to)));
}

static LogicalResult importCast(Node &node, SizedBuilder &graph) {
  absl::StatusOr<ElementType> to =
      decodeElementType(node.getInt("to").value_or(0));
  if (!to.ok())
    return node.emitError() << messageOf(to.status());
  return yieldCast(node, graph, *to);
}

static LogicalResult importCastLike(Node &node, SizedBuilder &graph) {
  return yieldCast(node, graph, *getElementType(node.getInput(1).getType()));
}

ArrayRef<Rule> importer::getArithmeticRules() {
  using enum Predicate;
  static constexpr auto kRules = std::to_array<Rule>({
      {"Abs", 1, 1, importUnary<AbsOp>},
      {"Add", 1, 2, importBinary<apply<AddOp>>},
      {"And", 1, 2, importBinary<logicalAnd>},
      {"Atan", 7, 1, importUnary<AtanOp>},
      {"Cast", 6, 1, importCast},
      {"CastLike", 15, 2, importCastLike},
      {"Ceil", 1, 1, importUnary<CeilOp>},
      {"Cos", 7, 1, importUnary<CosOp>},
      {"Div", 1, 2, importBinary<apply<DivOp>>},
      {"Equal", 1, 2, importBinary<compare<Equal>>},
      {"Erf", 9, 1, importUnary<ErfOp>},
      {"Exp", 1, 1, importUnary<ExpOp>},
      {"Floor", 1, 1, importUnary<FloorOp>},
      {"Greater", 1, 2, importBinary<compare<Greater>>},
      {"GreaterOrEqual", 12, 2, importBinary<compare<GreaterOrEqual>>},
      {"IsInf", 10, 1, importIsInf},
      {"IsNaN", 9, 1, importIsNaN},
      {"Less", 1, 2, importBinary<compare<Less>>},
      {"LessOrEqual", 12, 2, importBinary<compare<LessOrEqual>>},
      {"Log", 1, 1, importUnary<LogOp>},
      {"Max", 1, 1, importVariadic<MaxOp>},
      {"Mean", 1, 1, importMean},
      {"Min", 1, 1, importVariadic<MinOp>},
      {"Mod", 10, 2, importMod},
      {"Mul", 1, 2, importBinary<apply<MulOp>>},
      {"Neg", 1, 1, importUnary<NegOp>},
      {"Not", 1, 1, importNot},
      {"Or", 1, 2, importBinary<logicalOr>},
      {"Pow", 1, 2, importBinary<power>},
      {"Reciprocal", 1, 1, importReciprocal},
      {"Round", 11, 1, importRound},
      {"Sign", 9, 1, importSign},
      {"Sin", 7, 1, importUnary<SinOp>},
      {"Sqrt", 1, 1, importUnary<SqrtOp>},
      {"Sub", 1, 2, importBinary<apply<SubOp>>},
      {"Sum", 1, 1, importVariadic<AddOp>},
      {"Where", 9, 3, importWhere},
      {"Xor", 1, 2, importBinary<logicalXor>},
  });
  return kRules;
}
