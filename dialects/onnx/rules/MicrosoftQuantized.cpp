//===- MicrosoftQuantized.cpp - ONNX Runtime's ops on bytes ---------------===//
//
// As ONNX's own QLinear ops do, they become dequantize, op, quantize.
//
//===----------------------------------------------------------------------===//

#include "dialects/onnx/rules/Microsoft.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using Setting = Composer::Setting;

static LogicalResult checkPresent(Node &node, ArrayRef<unsigned> inputs) {
  for (unsigned index : inputs)
    if (!node.getInput(index))
      return node.emitError() << "the op needs input #" << index;
  return success();
}

/// Input `index`, with the scale and the zero point that follow it.
static Value dequantize(Node &node, SizedBuilder &graph, unsigned index,
                        int64_t axis = 1) {
  return Composer(node, graph)("DequantizeLinear",
                               {node.getInput(index), node.getInput(index + 1),
                                node.getInput(index + 2)},
                               Setting{"axis", axis});
}

/// With the scale in input `index`, and the zero point in the next. An absent
/// one is 0 in the type of input 0.
static LogicalResult yieldQuantized(Node &node, SizedBuilder &graph, Value y,
                                    unsigned index) {
  Value zero = node.getInput(index + 1);
  return node.yield(Composer(node, graph)(
      "QuantizeLinear", {y, node.getInput(index),
                         zero ? zero : graph.splat(node.getInput(0), 0)}));
}

template <typename Op>
static LogicalResult importBinary(Node &node, SizedBuilder &graph) {
  if (failed(checkPresent(node, {3, 4, 6})))
    return failure();
  Value lhs = dequantize(node, graph, 0), rhs = dequantize(node, graph, 3);
  return yieldQuantized(node, graph, graph.create<Op>(lhs, rhs), 6);
}

static LogicalResult importAs(Node &node, SizedBuilder &graph, StringRef op,
                              ArrayRef<Setting> settings = {},
                              bool isChannelsLast = false) {
  if (failed(checkPresent(node, 3)))
    return failure();
  Value x = dequantize(node, graph, 0);
  int64_t last = getRank(x) - 1;
  if (isChannelsLast && last > kChannelAxis)
    x = moveAxis(graph, x, last, kChannelAxis);
  Value y = Composer(node, graph)(op, x, settings);
  if (isChannelsLast && last > kChannelAxis)
    y = moveAxis(graph, y, kChannelAxis, last);
  return yieldQuantized(node, graph, y, 3);
}

static LogicalResult importSigmoid(Node &node, SizedBuilder &graph) {
  return importAs(node, graph, "Sigmoid");
}

static LogicalResult importLeakyRelu(Node &node, SizedBuilder &graph) {
  return importAs(node, graph, "LeakyRelu", Setting{"alpha"});
}

static LogicalResult importPool(Node &node, SizedBuilder &graph) {
  return importAs(node, graph, "AveragePool",
                  {{"auto_pad"},
                   {"ceil_mode"},
                   {"count_include_pad"},
                   {"kernel_shape"},
                   {"pads"},
                   {"strides"}},
                  node.getFlag("channels_last"));
}

static LogicalResult importGlobalPool(Node &node, SizedBuilder &graph) {
  return importAs(node, graph, "GlobalAveragePool", {},
                  node.getFlag("channels_last"));
}

static LogicalResult importQuantizedConcat(Node &node, SizedBuilder &graph) {
  SmallVector<Value> parts;
  for (unsigned index = 2; node.getInput(index); index += 3) {
    if (failed(checkPresent(node, index + 1)))
      return failure();
    parts.push_back(dequantize(node, graph, index));
  }
  return yieldQuantized(
      node, graph, Composer(node, graph)("Concat", parts, Setting{"axis"}), 0);
}

static LogicalResult importGemm(Node &node, SizedBuilder &graph) {
  if (failed(checkPresent(node, {3, 4})))
    return failure();
  Value lhs = dequantize(node, graph, 0);
  Value rhs = dequantize(node, graph, 3, node.getFlag("transB") ? 0 : 1);
  Value bias = node.getInput(6);
  if (bias) {
    Value step = graph.mul(node.getInput(1), node.getInput(4));
    bias = graph.broadcast(
        bias, join(Sizes(getRank(bias) == 0, 1), graph.getSizes(bias)));
    bias = graph.create<DequantizeOp>(bias, step, graph.splat(bias, 0));
  }
  Value y =
      Composer(node, graph)("Gemm", {lhs, rhs, bias}, {{"transA"}, {"transB"}});
  y = scaleBy(graph, y, node.getFloat("alpha").value_or(1));
  return node.getInput(7) ? yieldQuantized(node, graph, y, 7) : node.yield(y);
}

ArrayRef<Rule> importer::getMicrosoftQuantizedRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"QGemm", 1, 2, importGemm},
      {"QLinearAdd", 1, 2, importBinary<AddOp>},
      {"QLinearAveragePool", 1, 2, importPool},
      {"QLinearConcat", 1, 5, importQuantizedConcat},
      {"QLinearGlobalAveragePool", 1, 2, importGlobalPool},
      {"QLinearLeakyRelu", 1, 2, importLeakyRelu},
      {"QLinearMul", 1, 2, importBinary<MulOp>},
      {"QLinearSigmoid", 1, 2, importSigmoid},
  });
  return kRules;
}
