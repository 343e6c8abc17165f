//===- Activation.cpp - Rules for activation functions --------------------===//

#include "dialects/onnx/rules/Rules.h"

#include <numbers>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static Value clampToUnit(SizedBuilder &graph, Value x) {
  return graph.create<MinOp>(graph.create<MaxOp>(x, graph.splat(x, 0)),
                             graph.splat(x, 1));
}

static Value hardSigmoid(SizedBuilder &graph, Value x, double alpha,
                         double beta) {
  Value scaled = scaleBy(graph, x, alpha);
  return clampToUnit(graph, graph.add(scaled, graph.splat(x, beta)));
}

/// `x < 0 ? alpha * (exp(rate * x) - 1) : x`
static Value elu(SizedBuilder &graph, Value x, double alpha, double rate = 1) {
  Value isBelow = isNegative(graph, x);
  Value exponential = graph.create<ExpOp>(scaleBy(graph, x, rate));
  Value curve =
      scaleBy(graph, graph.sub(exponential, graph.splat(x, 1)), alpha);
  return graph.create<SelectOp>(isBelow, curve, x);
}

static LogicalResult importRelu(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  return node.yield(holdsIntegers(x) ? graph.create<MaxOp>(x, graph.splat(x, 0))
                                     : graph.create<ReluOp>(x));
}

static LogicalResult importLeakyRelu(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  double alpha = node.getFloat("alpha").value_or(0.01);
  return node.yield(graph.create<PReluOp>(x, graph.splat(x, alpha)));
}

static LogicalResult importPRelu(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), slope = node.getInput(1);
  // Before opset 7, a list of slopes goes with the channels.
  if (node.getOpset() < 7 && getRank(x) > 1 && getRank(slope) == 1 &&
      isStatic(getShape(slope)))
    slope = graph.alongChannels(slope, getRank(x));
  if (failed(checkBroadcastsTo(node, "slope", slope, x)))
    return failure();
  slope = graph.alignTo(slope, graph.getSizes(x));
  if (!holdsIntegers(x))
    return node.yield(graph.create<PReluOp>(x, slope));
  Value scaled = graph.mul(x, slope);
  return node.yield(graph.create<SelectOp>(isNegative(graph, x), scaled, x));
}

static LogicalResult importClip(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  // Before opset 11, the bounds are attributes.
  auto getBound = [&](StringRef name, unsigned input) -> Value {
    if (node.getOpset() >= 11)
      return node.getInput(input) ? graph.reshape(node.getInput(input), {})
                                  : nullptr;
    std::optional<double> bound = node.getFloat(name);
    return bound ? graph.splat(x, *bound) : nullptr;
  };
  if (Value least = getBound("min", 1))
    x = graph.create<MaxOp>(x, least);
  if (Value most = getBound("max", 2))
    x = graph.create<MinOp>(x, most);
  return node.yield(x);
}

static LogicalResult importHardSigmoid(Node &node, SizedBuilder &graph) {
  return node.yield(hardSigmoid(graph, node.getInput(0),
                                node.getFloat("alpha").value_or(0.2),
                                node.getFloat("beta").value_or(0.5)));
}

static LogicalResult importHardSwish(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  return node.yield(graph.mul(x, hardSigmoid(graph, x, 1.0 / 6, 0.5)));
}

static LogicalResult importSwish(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  Value scaled = scaleBy(graph, x, node.getFloat("alpha").value_or(1));
  return node.yield(graph.mul(x, graph.create<SigmoidOp>(scaled)));
}

static LogicalResult importElu(Node &node, SizedBuilder &graph) {
  return node.yield(
      elu(graph, node.getInput(0), node.getFloat("alpha").value_or(1)));
}

static LogicalResult importCelu(Node &node, SizedBuilder &graph) {
  double alpha = node.getFloat("alpha").value_or(1);
  return node.yield(elu(graph, node.getInput(0), alpha, 1 / alpha));
}

static LogicalResult importSoftsign(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), size = graph.create<AbsOp>(x);
  return node.yield(graph.div(x, graph.add(size, graph.splat(x, 1))));
}

static LogicalResult importThresholdedRelu(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  Value isAbove =
      graph.compare(Predicate::Greater, x, node.getFloat("alpha").value_or(1));
  return node.yield(selectOr(graph, isAbove, x, 0));
}

static LogicalResult importSelu(Node &node, SizedBuilder &graph) {
  double alpha = node.getFloat("alpha").value_or(1.6732632423543772);
  double gamma = node.getFloat("gamma").value_or(1.0507009873554805);
  return node.yield(scaleBy(graph, elu(graph, node.getInput(0), alpha), gamma));
}

static LogicalResult importGelu(Node &node, SizedBuilder &graph) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  FailureOr<StringRef> form = node.getChoice("approximate", {"none", "tanh"});
  if (failed(form))
    return failure();
  Value x = node.getInput(0), curve;
  if (*form == "tanh") {
    Value cubic = scaleBy(graph, graph.mul(graph.mul(x, x), x), 0.044715);
    curve = graph.create<TanhOp>(
        scaleBy(graph, graph.add(x, cubic), sqrt2 * inv_sqrtpi));
  } else {
    curve = graph.create<ErfOp>(scaleBy(graph, x, 1 / sqrt2));
  }
  Value gate = scaleBy(graph, graph.add(curve, graph.splat(x, 1)), 0.5);
  return node.yield(graph.mul(x, gate));
}

static LogicalResult importMish(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  return node.yield(
      graph.mul(x, graph.create<TanhOp>(graph.create<SoftplusOp>(x))));
}

static LogicalResult importDropout(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  node.skip("is_test");
  node.skip("ratio");
  node.skip("seed");
  Value ratio = node.getInput(1), isTraining = node.getInput(2);
  if (isTraining && !node.isFilledWith(isTraining, 0) &&
      !(ratio && node.isFilledWith(ratio, 0)))
    return node.emitError() << "training mode is not supported";
  if (node.getNumOutputs() < 2)
    return node.yield(x);

  Value kept = graph.splat(x, 1);
  if (node.getOpset() >= 10)
    kept = graph.castTo(kept, IntegerType::get(graph.getContext(), 1));
  return node.yield({x, expand(graph, kept, graph.getSizes(x))});
}

ArrayRef<Rule> importer::getActivationRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Celu", 12, 1, importCelu},
      {"Clip", 1, 1, importClip},
      {"Dropout", 1, 1, importDropout},
      {"Elu", 1, 1, importElu},
      {"Gelu", 20, 1, importGelu},
      {"HardSigmoid", 1, 1, importHardSigmoid},
      {"HardSwish", 14, 1, importHardSwish},
      {"LeakyRelu", 1, 1, importLeakyRelu},
      {"Mish", 18, 1, importMish},
      {"PRelu", 1, 2, importPRelu},
      {"Relu", 1, 1, importRelu},
      {"Selu", 6, 1, importSelu},
      {"Sigmoid", 1, 1, importUnary<SigmoidOp>},
      {"Softplus", 1, 1, importUnary<SoftplusOp>},
      {"Softsign", 1, 1, importSoftsign},
      {"Swish", 24, 1, importSwish},
      {"Tanh", 1, 1, importUnary<TanhOp>},
      {"ThresholdedRelu", 10, 1, importThresholdedRelu},
  });
  return kRules;
}
