//===- Microsoft.cpp - Rules for ONNX Runtime's fused ops -----------------===//

#include "dialects/onnx/rules/Microsoft.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using Setting = Composer::Setting;

SmallVector<Value> Composer::applyAll(StringRef op, ArrayRef<Value> operands,
                                      ArrayRef<Setting> settings) {
  onnx::NodeProto proto;
  proto.set_op_type(op.str());
  for (const auto &[name, value] : settings) {
    onnx::AttributeProto attribute;
    attribute.set_name(name.str());
    if (const auto *integer = std::get_if<int64_t>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*integer);
    } else if (const auto *real = std::get_if<double>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(static_cast<float>(*real));
    } else if (const auto *text = std::get_if<StringRef>(&value)) {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(text->str());
    } else if (const onnx::AttributeProto *own = node.takeAttribute(name)) {
      attribute = *own;
    } else {
      continue;
    }
    *proto.add_attribute() = attribute;
  }

  Node inner(proto, node.getLoc(), operands, node.getModel());
  const Rule *rule = findRule(proto, kLatestOpset);
  FailureOr<SmallVector<Value>> results = failure();
  if (!graph.failed() && succeeded(rule->import(inner, graph)) &&
      !graph.failed())
    results = inner.finish();
  if (succeeded(results))
    return *results;
  return {graph.fail("its " + op + " is not supported", operands.front())};
}

static Value addIfAny(SizedBuilder &graph, Value x, Value bias) {
  return bias ? graph.add(x, bias) : x;
}

/// Input 1, if there is one, is a bias.
template <bool IsFast>
static LogicalResult importGelu(Node &node, SizedBuilder &graph) {
  Value x = addIfAny(graph, node.getInput(0), node.getInput(1));
  return node.yield(Composer(node, graph)(
      "Gelu", x, Setting{"approximate", IsFast ? "tanh" : "none"}));
}

static LogicalResult importQuickGelu(Node &node, SizedBuilder &graph) {
  return node.yield(Composer(node, graph)(
      "Swish", node.getInput(0),
      Setting{"alpha", node.getFloat("alpha").value_or(1.702)}));
}

static LogicalResult importSkipLayerNorm(Node &node, SizedBuilder &graph) {
  Value sum = addIfAny(graph, graph.add(node.getInput(0), node.getInput(1)),
                       node.getInput(4));
  SmallVector<Value> results =
      Composer(node, graph)
          .applyAll(
              "LayerNormalization", {sum, node.getInput(2), node.getInput(3)},
              Setting{"epsilon", node.getFloat("epsilon").value_or(1e-12)});
  results.push_back(sum);
  return node.yield(results);
}

/// Applies the op that the attribute `activation` names.
static LogicalResult yieldActivated(Node &node, SizedBuilder &graph, Value x,
                                    ArrayRef<Setting> settings) {
  FailureOr<StringRef> op = node.getChoice(
      "activation",
      {"Identity", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu",
       "Selu", "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"});
  return failed(op) ? failure()
                    : node.yield(Composer(node, graph)(*op, x, settings));
}

static LogicalResult importFusedConv(Node &node, SizedBuilder &graph) {
  Value y = Composer(node, graph)(
      "Conv", {node.getInput(0), node.getInput(1), node.getInput(2)},
      {{"auto_pad"},
       {"dilations"},
       {"group"},
       {"kernel_shape"},
       {"pads"},
       {"strides"}});
  y = addIfAny(graph, y, node.getInput(3));
  std::vector<float> numbers =
      node.getFloats("activation_params").value_or(std::vector<float>());
  bool clips = node.getString("activation") == "Clip";
  if (clips ? numbers.size() != 2 : numbers.size() > 2)
    return node.emitError() << "the activation does not take " << numbers.size()
                            << " activation_params";
  if (clips)
    return node.yield(
        graph.create<MinOp>(graph.create<MaxOp>(y, graph.splat(y, numbers[0])),
                            graph.splat(y, numbers[1])));
  SmallVector<Setting> settings;
  for (auto [name, number] : llvm::zip(std::array{"alpha", "beta"}, numbers))
    settings.push_back({name, double{number}});
  return yieldActivated(node, graph, y, settings);
}

static LogicalResult importFusedGemm(Node &node, SizedBuilder &graph) {
  Value y = Composer(node, graph)(
      "Gemm", {node.getInput(0), node.getInput(1), node.getInput(2)},
      {{"alpha"}, {"beta"}, {"transA"}, {"transB"}});
  SmallVector<Setting> settings;
  for (StringRef name : {"alpha", "beta", "gamma"})
    if (std::optional<double> number =
            node.getFloat("activation_" + name.str()))
      settings.push_back({name, *number});
  return yieldActivated(node, graph, y, settings);
}

static LogicalResult importFusedMatMul(Node &node, SizedBuilder &graph) {
  auto getOperand = [&](unsigned index, const std::string &letter) {
    Value x = node.getInput(index);
    int64_t rank = getRank(x);
    // The rows come first, before the axes of the batch.
    if (node.getFlag("transBatch" + letter) && rank > 2)
      x = moveAxis(graph, x, 0, rank - 2);
    return node.getFlag("trans" + letter) && rank > 1
               ? moveAxis(graph, x, rank - 1, rank - 2)
               : x;
  };
  Value y =
      Composer(node, graph)("MatMul", {getOperand(0, "A"), getOperand(1, "B")});
  return node.yield(scaleBy(graph, y, node.getFloat("alpha").value_or(1)));
}

ArrayRef<Rule> importer::getMicrosoftRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"BiasGelu", 1, 2, importGelu</*IsFast=*/false>},
      {"FastGelu", 1, 1, importGelu</*IsFast=*/true>},
      {"FusedConv", 1, 2, importFusedConv},
      {"FusedGemm", 1, 2, importFusedGemm},
      {"FusedMatMul", 1, 2, importFusedMatMul},
      {"Gelu", 1, 1, importGelu</*IsFast=*/false>},
      {"QuickGelu", 1, 1, importQuickGelu},
      {"SkipLayerNormalization", 1, 3, importSkipLayerNorm},
  });
  return kRules;
}
