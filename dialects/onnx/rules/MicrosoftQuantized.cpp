//===- MicrosoftQuantized.cpp - ONNX Runtime's ops on bytes ---------------===//
//
// As ONNX's own QLinear ops do, they become dequantize, op, quantize.
//
//===----------------------------------------------------------------------===//

#include "dialects/onnx/rules/Microsoft.h"

#include "mlir/IR/TypeUtilities.h"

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

static LogicalResult importQuantizedLeakyRelu(Node &node, SizedBuilder &graph) {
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

static LogicalResult importQuantizedGemm(Node &node, SizedBuilder &graph) {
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

/// Gives each field of `bits` in the rows of `bytes` its own, the lowest first.
static Value unpackRows(SizedBuilder &graph, Value bytes, int64_t rows,
                        int64_t bits) {
  int64_t count = product(getShape(bytes)) / rows;
  Value rest = graph.reshape(bytes, {rows, count, 1});
  SmallVector<Value> fields;
  while (std::ssize(fields) + 1 < 8 / bits) {
    Value base = graph.splat(rest, 1 << bits), above = graph.div(rest, base);
    fields.push_back(graph.sub(rest, graph.mul(above, base)));
    rest = above;
  }
  fields.push_back(rest);
  return graph.reshape(graph.concat(fields, 2), {rows, count * 8 / bits});
}

static LogicalResult checkElements(Node &node, StringRef role, Value value,
                                   Type type, int64_t count) {
  Shape shape = getShape(value);
  if (getElementTypeOrSelf(value) == type && isStatic(shape) &&
      product(shape) == count)
    return success();
  return node.emitError() << role << " ("
                          << toString(*getElementType(value.getType())) << " "
                          << toString(shape) << ") must have " << count
                          << " elements of " << toString(*getElementType(type));
}

/// The weights of MatMulNBits, in floats of `shape`: columns, blocks, and the
/// rows of a block.
static FailureOr<Value> dequantizeFields(Node &node, SizedBuilder &graph,
                                         const Shape &shape, int64_t bits) {
  Value bytes = node.getInput(1), scale = node.getInput(2),
        zero = node.getInput(3);
  Type byte = toMlirType(graph.getContext(), ElementType::U8),
       real = getElementTypeOrSelf(node.getInput(0));
  int64_t columns = shape[0], blocks = shape[1];
  bool isPacked = zero && holdsBytes(zero);
  if (failed(
          checkElements(node, "B", bytes, byte, product(shape) * bits / 8)) ||
      failed(checkElements(node, "scales", scale, real, columns * blocks)) ||
      (zero && failed(checkElements(
                   node, "zero_points", zero, isPacked ? byte : real,
                   columns * (isPacked ? divCeil(blocks * bits, 8) : blocks)))))
    return failure();
  bytes =
      graph.reshape(unpackRows(graph, bytes, columns, bits), toSizes(shape));
  scale = graph.reshape(scale, {columns, blocks, 1});
  if (isPacked)
    zero = graph.slice(unpackRows(graph, zero, columns, bits), 1, 0, blocks);
  zero = zero ? graph.reshape(zero, {columns, blocks, 1})
              : graph.splat(bytes, 1 << (bits - 1));
  if (holdsBytes(zero))
    return graph.create<DequantizeOp>(bytes, scale, zero);
  Value steps = graph.create<DequantizeOp>(bytes, graph.splat(scale, 1),
                                           graph.splat(bytes, 0));
  return graph.mul(graph.sub(steps, zero), scale);
}

static LogicalResult importMatMulNBits(Node &node, SizedBuilder &graph) {
  // It only allows less precision than f32.
  node.skip("accuracy_level");
  int64_t depth = node.getInt("K").value_or(0),
          columns = node.getInt("N").value_or(0),
          bits = node.getInt("bits").value_or(4),
          block = node.getInt("block_size").value_or(0);
  if (bits != 2 && bits != 4 && bits != 8)
    return node.emitError() << "bits (" << bits << ") must be 2, 4 or 8";
  if (std::min({depth, columns, block}) < 1 || block % 8 != 0 ||
      !isWithinLimit({std::max(depth, block), columns}))
    return node.emitError()
           << "K (" << depth << "), N (" << columns << ") and block_size ("
           << block << ") must be sizes, and the last a multiple of 8";
  int64_t blocks = divCeil(depth, block);
  FailureOr<Value> weights =
      dequantizeFields(node, graph, {columns, blocks, block}, bits);
  if (failed(weights))
    return failure();
  Value matrix = graph.slice(graph.reshape(*weights, {columns, blocks * block}),
                             1, 0, depth);
  Value y = Composer(node, graph)(
      "MatMul", {node.getInput(0), graph.transpose(matrix, {1, 0})});
  Value bias = node.getInput(5);
  if (bias && failed(checkLength(node, "bias", bias, columns)))
    return failure();
  return node.yield(bias ? graph.add(y, bias) : y);
}

ArrayRef<Rule> importer::getMicrosoftQuantizedRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"MatMulNBits", 1, 3, importMatMulNBits},
      {"QGemm", 1, 2, importQuantizedGemm},
      {"QLinearAdd", 1, 2, importBinary<AddOp>},
      {"QLinearAveragePool", 1, 2, importPool},
      {"QLinearConcat", 1, 5, importQuantizedConcat},
      {"QLinearGlobalAveragePool", 1, 2, importGlobalPool},
      {"QLinearLeakyRelu", 1, 2, importQuantizedLeakyRelu},
      {"QLinearMul", 1, 2, importBinary<MulOp>},
      {"QLinearSigmoid", 1, 2, importSigmoid},
  });
  return kRules;
}
