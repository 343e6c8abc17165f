//===- Quantization.cpp - Rules for quantized ops -------------------------===//
//
// The QLinear ops become dequantize, op, quantize, as the QDQ form has them, so
// that one pass makes integer ops of both.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/IntegerProducts.h"
#include "dialects/onnx/TensorProto.h"
#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Shapes a scale or a zero point to broadcast to `x`: as a scalar, as a list
/// along `axis`, or with one element for each `block` along it.
static FailureOr<Value> spread(Node &node, SizedBuilder &graph, Value parameter,
                               Value x, int64_t axis, int64_t block = 0) {
  Shape shape = getShape(parameter);
  if (isStatic(shape) && product(shape) == 1)
    return graph.reshape(parameter, {});
  FailureOr<int64_t> own = node.resolveAxis(axis, getRank(x));
  if (failed(own))
    return failure();
  if (block > 0) {
    Value positions = graph.iota(0, graph.getSizes(x)[*own]);
    parameter = graph.create<GatherOp>(
        parameter,
        graph.div(positions,
                  graph.splat(positions, static_cast<double>(block))),
        *own);
  } else if (shape.size() == 1) {
    parameter = graph.along(parameter, *own, getRank(x));
  }
  if (failed(checkBroadcastsTo(node, "scale or zero point", parameter, x)))
    return failure();
  return parameter;
}

/// Applies `Op` to `x`, with the scale in input `first` and the zero point in
/// the next. An absent one is 0 in `type`.
template <typename Op>
static FailureOr<Value> convert(Node &node, SizedBuilder &graph, Value x,
                                unsigned first, ElementType type, int64_t axis,
                                int64_t block = 0) {
  FailureOr<Value> scale =
      spread(node, graph, node.getInput(first), x, axis, block);
  FailureOr<Value> zero =
      node.hasInput(first + 1)
          ? spread(node, graph, node.getInput(first + 1), x, axis, block)
          : makeScalar(graph, type, 0);
  if (failed(scale) || failed(zero))
    return failure();
  return graph.create<Op>(x, *scale, *zero);
}

static FailureOr<Value> dequantizeInput(Node &node, SizedBuilder &graph,
                                        unsigned input, int64_t axis,
                                        int64_t block = 0) {
  Value x = node.getInput(input);
  return convert<DequantizeOp>(node, graph, x, input + 1,
                               *getElementType(x.getType()), axis, block);
}

/// The attribute `output_dtype`, where 0 leaves the choice to the inputs.
static FailureOr<ElementType> getOutputType(Node &node, ElementType byDefault) {
  int64_t code = node.getInt("output_dtype").value_or(0);
  absl::StatusOr<ElementType> type = code ? decodeElementType(code) : byDefault;
  if (!type.ok())
    return node.emitError() << messageOf(type.status());
  return *type;
}

static LogicalResult importQuantize(Node &node, SizedBuilder &graph) {
  // This concerns only 8-bit floats.
  node.skip("saturate");
  FailureOr<ElementType> type = getOutputType(node, ElementType::U8);
  if (failed(type))
    return failure();
  Value x = graph.castTo(node.getInput(0), node.getInput(1).getType());
  return node.yieldOrFail(convert<QuantizeOp>(
      node, graph, x, 1, *type, node.getInt("axis").value_or(1),
      node.getInt("block_size").value_or(0)));
}

/// As `dequantizeInput`. The blocks of a fixed shape get an axis of their own,
/// so that no scale is repeated.
static FailureOr<Value> dequantizeBlocks(Node &node, SizedBuilder &graph,
                                         int64_t axis, int64_t block) {
  Value x = node.getInput(0), scale = node.getInput(1);
  Value zero = node.hasInput(2) ? node.getInput(2) : graph.splat(x, 0);
  Shape shape = getShape(x), blocks = shape;
  FailureOr<int64_t> own = node.resolveAxis(axis, getRank(x));
  if (failed(own))
    return failure();
  bool isFixed = isStatic(shape) && !isEmpty(x);
  if (isFixed)
    blocks[*own] = divCeil(shape[*own], block = std::min(block, shape[*own]));
  if (!isFixed || shape.size() == Layout::kMaxRank ||
      getShape(scale) != blocks ||
      (getRank(zero) > 0 && getShape(zero) != blocks))
    return dequantizeInput(node, graph, 0, axis, block);

  Sizes padded = toSizes(shape), split = toSizes(blocks);
  padded[*own] = blocks[*own] * block;
  split.insert(split.begin() + *own + 1, block);
  x = graph.pad(x, *own, 0, padded[*own] - shape[*own], 0);
  Value y = graph.create<DequantizeOp>(
      graph.reshape(x, split), graph.unsqueeze(scale, *own + 1),
      getRank(zero) > 0 ? graph.unsqueeze(zero, *own + 1) : zero);
  return graph.slice(graph.reshape(y, padded), *own, 0, shape[*own]);
}

static LogicalResult importDequantize(Node &node, SizedBuilder &graph) {
  FailureOr<ElementType> type =
      getOutputType(node, *getElementType(node.getInput(1).getType()));
  int64_t axis = node.getInt("axis").value_or(1),
          block = node.getInt("block_size").value_or(0);
  FailureOr<Value> result = block > 0 && getRank(node.getInput(1)) > 0
                                ? dequantizeBlocks(node, graph, axis, block)
                                : dequantizeInput(node, graph, 0, axis);
  if (failed(type) || failed(result))
    return failure();
  return node.yield(
      graph.castTo(*result, toMlirType(graph.getContext(), *type)));
}

static LogicalResult importDynamicQuantize(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), zero = graph.splat(x, 0);
  auto findEnd = [&](ReduceKind kind) {
    return getRank(x) == 0
               ? x
               : graph.reshape(graph.create<ReduceOp>(
                                   kind, x, getAxesFrom(0, getRank(x))),
                               {});
  };
  Value least = graph.create<MinOp>(findEnd(ReduceKind::Min), zero);
  Value most = graph.create<MaxOp>(findEnd(ReduceKind::Max), zero);
  Value scale = graph.div(graph.sub(most, least), graph.splat(x, 255));
  // For a tensor of zeros, this is ONNX Runtime's choice. A NaN stays.
  scale = graph.create<SelectOp>(graph.compare(Predicate::Equal, scale, 0),
                                 graph.splat(x, 1), scale);
  Value zeroPoint = graph.create<QuantizeOp>(
      graph.create<NegOp>(least), scale, makeScalar(graph, ElementType::U8, 0));
  return node.yield(
      {graph.create<QuantizeOp>(x, scale, zeroPoint), scale, zeroPoint});
}

static LogicalResult importQLinearConv(Node &node, SizedBuilder &graph) {
  FailureOr<Value> x = dequantizeInput(node, graph, 0, kChannelAxis),
                   kernel = dequantizeInput(node, graph, 3, 0);
  if (failed(x) || failed(kernel) || graph.failed())
    return failure();
  FailureOr<Window> window = readConvWindow(node, graph, *x, *kernel);
  if (failed(window))
    return failure();
  Value y = graph.conv(*x, *kernel, *window, node.getInt("group").value_or(1));
  if (Value bias = node.getInput(8); bias && !graph.failed()) {
    if (failed(checkLength(node, "bias", bias, getShape(y)[kChannelAxis])))
      return failure();
    bias = graph.create<DequantizeOp>(
        bias, graph.mul(node.getInput(1), node.getInput(4)),
        graph.splat(bias, 0));
    y = graph.add(y, graph.alongChannels(bias, getRank(y)));
  }
  return node.yieldOrFail(
      convert<QuantizeOp>(node, graph, y, 6, ElementType::U8, kChannelAxis));
}

static LogicalResult importQLinearMatMul(Node &node, SizedBuilder &graph) {
  FailureOr<Value> lhs = dequantizeInput(node, graph, 0, -2),
                   rhs = dequantizeInput(node, graph, 3, -1);
  if (failed(lhs) || failed(rhs))
    return failure();
  Value y = multiplyLikeNumPy(graph, *lhs, *rhs, [&](Value a, Value b) {
    return graph.create<MatMulOp>(a, b);
  });
  return node.yieldOrFail(
      convert<QuantizeOp>(node, graph, y, 6, ElementType::U8, -2));
}

/// Input `index` with its zero point, which is two inputs on.
static FailureOr<Bytes> getBytes(Node &node, SizedBuilder &graph,
                                 unsigned index, int64_t axis) {
  Bytes bytes{node.getInput(index), nullptr};
  if (!holdsBytes(bytes.value))
    return node.emitError() << "input #" << index << " must be int8 or uint8";
  if (!node.hasInput(index + 2))
    return bytes;
  Value zero = node.getInput(index + 2);
  if (getElementTypeOrSelf(zero) != getElementTypeOrSelf(bytes.value))
    return node.emitError()
           << "input #" << index << " and its zero point differ in type";
  FailureOr<Value> shaped = spread(node, graph, zero, bytes.value, axis);
  if (failed(shaped))
    return failure();
  bytes.zeroPoint = *shaped;
  return bytes;
}

/// Whether the zero point of `bytes` has several elements along `axis`, which
/// counts from the end.
static bool variesAlong(const Bytes &bytes, int64_t axis) {
  return bytes.zeroPoint && getRank(bytes.zeroPoint) >= -axis &&
         getShape(bytes.zeroPoint).end()[axis] != 1;
}

static LogicalResult importConvInteger(Node &node, SizedBuilder &graph) {
  FailureOr<Bytes> data = getBytes(node, graph, 0, kChannelAxis),
                   kernel = getBytes(node, graph, 1, 0);
  if (failed(data) || failed(kernel))
    return failure();
  if ((data->zeroPoint && getRank(data->zeroPoint) > 0) ||
      (kernel->zeroPoint && getRank(node.getInput(3)) > 1))
    return node.emitError() << "the zero points must be one for the input, and "
                               "one for the kernel or for each of its outputs";
  Value padded = data->value;
  FailureOr<Window> window = readConvWindow(node, graph, padded, kernel->value);
  if (failed(window))
    return failure();
  if (padded != data->value && data->zeroPoint)
    return refuseOpenSize(node.getLoc());
  data->value = padded;
  return node.yield(buildIntegerConv(graph, *data, *kernel, *window,
                                     node.getInt("group").value_or(1))
                        .result);
}

static LogicalResult importMatMulInteger(Node &node, SizedBuilder &graph) {
  FailureOr<Bytes> lhs = getBytes(node, graph, 0, -2),
                   rhs = getBytes(node, graph, 1, -1);
  if (failed(lhs) || failed(rhs))
    return failure();
  if (variesAlong(*lhs, -1) ||
      variesAlong(*rhs, getRank(rhs->value) > 1 ? -2 : -1))
    return node.emitError() << "a zero point must not vary along the sum";
  return node.yield(
      multiplyLikeNumPy(graph, lhs->value, rhs->value, [&](Value a, Value b) {
        return buildIntegerMatMul(graph, {a, lhs->zeroPoint},
                                  {b, rhs->zeroPoint})
            .result;
      }));
}

ArrayRef<Rule> importer::getQuantizationRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"ConvInteger", 10, 2, importConvInteger},
      {"DequantizeLinear", 10, 2, importDequantize},
      {"DynamicQuantizeLinear", 11, 1, importDynamicQuantize},
      {"MatMulInteger", 10, 2, importMatMulInteger},
      {"QLinearConv", 10, 8, importQLinearConv},
      {"QLinearMatMul", 10, 8, importQLinearMatMul},
      {"QuantizeLinear", 10, 2, importQuantize},
  });
  return kRules;
}
