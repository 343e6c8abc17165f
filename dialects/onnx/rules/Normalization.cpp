//===- Normalization.cpp - Rules for norms and softmax --------------------===//

#include "dialects/onnx/rules/Rules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static double getEpsilon(Node &node) {
  return node.getFloat("epsilon").value_or(1e-5F);
}

static FailureOr<int64_t> getChannels(Node &node) {
  Shape shape = getShape(node.getInput(0));
  if (shape.size() <= kChannelAxis || shape[kChannelAxis] == kDynamic)
    return node.emitError() << "input " << toString(shape)
                            << " must have a batch and static channels";
  return shape[kChannelAxis];
}

/// Input 0, widened to the precision that its statistics must have.
static FailureOr<Value> getStashedInput(Node &node, SizedBuilder &graph) {
  constexpr int64_t kFloat32 = 1;
  if (int64_t code = node.getInt("stash_type").value_or(kFloat32);
      code != kFloat32)
    return node.emitError() << "stash_type " << code << " is not supported";
  Value x = node.getInput(0);
  if (isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(x)))
    return graph.castTo(x, Float32Type::get(graph.getContext()));
  return x;
}

static LogicalResult importBatchNorm(Node &node, SizedBuilder &graph) {
  node.skip("momentum");
  node.skip("is_test");
  if (node.getFlag("training_mode") || node.getNumOutputs() > 1)
    return node.emitError() << "training mode is not supported";

  Value x = node.getInput(0);
  std::array<Value, 4> parameters;
  for (auto [index, parameter] : llvm::enumerate(parameters))
    parameter = graph.castTo(node.getInput(index + 1), x.getType());
  auto &[scale, shift, mean, variance] = parameters;
  FailureOr<int64_t> channels = getChannels(node);
  if (failed(channels))
    return failure();
  // Exporters also clear this flag beside parameters for each channel.
  if (node.getFlag("spatial", /*byDefault=*/true) ||
      getShape(scale) == Shape{*channels})
    return node.yield(graph.create<BatchNormOp>(x, scale, shift, mean, variance,
                                                getEpsilon(node)));

  // Each element of a sample has parameters of its own.
  for (Value &parameter : parameters)
    parameter =
        graph.reshape(parameter, ArrayRef(graph.getSizes(x)).drop_front());
  Value deviation = graph.create<SqrtOp>(
      graph.add(variance, graph.splat(x, getEpsilon(node))));
  Value centered = graph.sub(x, mean);
  return node.yield(
      graph.add(graph.mul(centered, graph.div(scale, deviation)), shift));
}

/// Applies inputs 1 and 2, a scale and a shift for each of `count` equal runs
/// of the channels of `x`.
static FailureOr<Value> scaleAndShift(Node &node, SizedBuilder &graph, Value x,
                                      int64_t count) {
  Value scale = node.getInput(1), shift = node.getInput(2);
  if (graph.failed() || failed(checkLength(node, "scale", scale, count)) ||
      failed(checkLength(node, "bias", shift, count)))
    return failure();
  Shape shape = getShape(x);
  int64_t run = shape[kChannelAxis] / count;
  auto spread = [&](Value list) {
    if (run > 1)
      list = graph.create<BroadcastOp>(graph.reshape(list, {count, 1}),
                                       Shape{count, run});
    return graph.failed() ? list : graph.alongChannels(list, shape.size());
  };
  if (!node.isFilledWith(scale, 1))
    x = graph.mul(x, spread(scale));
  if (!node.isFilledWith(shift, 0))
    x = graph.add(x, spread(shift));
  return x;
}

/// PyTorch writes a group norm as an instance norm of the tensor reshaped to
/// `[N, groups, -1]`. Returns that tensor, or else `x`.
static Value getUngrouped(SizedBuilder &graph, Value x) {
  Operation *reshape = x.getDefiningOp();
  if (!isa_and_present<ReshapeOp, DynamicReshapeOp>(reshape))
    return x;
  Sizes from = graph.getSizes(reshape->getOperand(0)), to = graph.getSizes(x);
  bool splitsChannels = to.size() == 3 && from.size() >= 3 &&
                        from[0] == to[0] && from[kChannelAxis].isConstant() &&
                        divideExactly(from[kChannelAxis], to[kChannelAxis]);
  return splitsChannels ? reshape->getOperand(0) : x;
}

static LogicalResult importInstanceNorm(Node &node, SizedBuilder &graph) {
  FailureOr<int64_t> groups = getChannels(node);
  if (failed(groups))
    return failure();
  Value x = node.getInput(0);
  Value normal = graph.create<GroupNormOp>(getUngrouped(graph, x), *groups,
                                           getEpsilon(node));
  FailureOr<Value> result = scaleAndShift(node, graph, normal, *groups);
  return failed(result) ? failure()
                        : node.yield(graph.reshape(*result, graph.getSizes(x)));
}

static LogicalResult importGroupNorm(Node &node, SizedBuilder &graph) {
  FailureOr<int64_t> channels = getChannels(node);
  FailureOr<Value> x = getStashedInput(node, graph);
  if (failed(channels) || failed(x))
    return failure();
  int64_t groups = node.getInt("num_groups").value_or(0);
  Value normal = graph.create<GroupNormOp>(*x, groups, getEpsilon(node));
  // Before opset 21, the scale and bias go with the groups.
  return node.yieldOrFail(scaleAndShift(
      node, graph, graph.castTo(normal, node.getInput(0).getType()),
      node.getOpset() < 21 ? groups : *channels));
}

static LogicalResult importLayerNorm(Node &node, SizedBuilder &graph) {
  Value input = node.getInput(0), scale = node.getInput(1);
  Value shift = node.getInput(2);
  FailureOr<Value> x = getStashedInput(node, graph);
  FailureOr<int64_t> first = node.getAxis(-1, getRank(input));
  if (failed(x) || failed(first) ||
      failed(checkBroadcastsTo(node, "scale", scale, input)) ||
      (shift && failed(checkBroadcastsTo(node, "bias", shift, input))))
    return failure();

  Shape axes = getAxesFrom(*first, getRank(input));
  Value mean = graph.create<ReduceOp>(ReduceKind::Mean, *x, axes);
  Value centered = graph.sub(*x, mean);
  Value variance = graph.create<ReduceOp>(ReduceKind::Mean,
                                          graph.mul(centered, centered), axes);
  Value deviation = graph.create<SqrtOp>(
      graph.add(variance, graph.splat(*x, getEpsilon(node))));
  Value inverse = graph.div(graph.splat(*x, 1), deviation);
  Value normal = graph.castTo(graph.mul(centered, inverse), input.getType());
  Sizes sizes = graph.getSizes(input);
  Value result = graph.mul(normal, graph.alignTo(scale, sizes));
  if (shift)
    result = graph.add(result, graph.alignTo(shift, sizes));
  return node.yield({result, mean, inverse});
}

static LogicalResult importRMSNorm(Node &node, SizedBuilder &graph) {
  Value input = node.getInput(0), scale = node.getInput(1);
  FailureOr<Value> x = getStashedInput(node, graph);
  FailureOr<int64_t> first = node.getAxis(-1, getRank(input));
  if (failed(x) || failed(first) ||
      failed(checkBroadcastsTo(node, "scale", scale, input)))
    return failure();
  Value square = graph.create<ReduceOp>(ReduceKind::Mean, graph.mul(*x, *x),
                                        getAxesFrom(*first, getRank(input)));
  Value root = graph.create<SqrtOp>(
      graph.add(square, graph.splat(*x, getEpsilon(node))));
  Value normal = graph.mul(*x, graph.div(graph.splat(*x, 1), root));
  scale = graph.alignTo(scale, graph.getSizes(input));
  return node.yield(graph.mul(graph.castTo(normal, scale.getType()), scale));
}

/// What has a norm of 0 stays 0.
static LogicalResult importLpNorm(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  int64_t order = node.getInt("p").value_or(2);
  FailureOr<int64_t> axis = node.getAxis(-1, getRank(x));
  if (failed(axis))
    return failure();
  if (order != 1 && order != 2)
    return node.emitError() << "p (" << order << ") must be 1 or 2";
  Value norm = graph.create<ReduceOp>(
      ReduceKind::Sum, order == 1 ? graph.create<AbsOp>(x) : graph.mul(x, x),
      Shape{*axis});
  if (order == 2)
    norm = graph.create<SqrtOp>(norm);
  Value isZero = graph.compare(Predicate::Equal, norm, 0);
  return node.yield(
      graph.div(x, graph.create<SelectOp>(isZero, graph.splat(x, 1), norm)));
}

/// `x / (bias + alpha * mean(x^2))^beta`. The mean over neighbouring channels
/// is a pool of the tensor read as `[N, 1, C, rest]`.
static LogicalResult importLRN(Node &node, SizedBuilder &graph) {
  FailureOr<int64_t> channels = getChannels(node);
  if (failed(channels))
    return failure();
  int64_t size = node.getInt("size").value_or(0);
  if (size < 1)
    return node.emitError() << "size (" << size << ") must be positive";
  Value x = node.getInput(0);
  Sizes shape = graph.getSizes(x);
  Value squares =
      graph.reshape(graph.mul(x, x),
                    {shape[0], 1, *channels,
                     product(ArrayRef(shape).drop_front(kFirstSpatialAxis))});
  Window window{
      {.size = size, .padBefore = (size - 1) / 2, .padAfter = size / 2}, {}};
  Value mean = graph.reshape(graph.pool(ReduceKind::Mean, squares, window,
                                        /*ceilMode=*/false, /*countPads=*/true),
                             shape);
  Value scaled = scaleBy(graph, mean, node.getFloat("alpha").value_or(1e-4));
  Value base =
      graph.add(scaled, graph.splat(x, node.getFloat("bias").value_or(1)));
  Value exponent = graph.splat(x, node.getFloat("beta").value_or(0.75));
  return node.yield(graph.div(x, graph.create<PowOp>(base, exponent)));
}

/// Before opset 13, a softmax spans all axes from `axis` on.
template <bool IsLog>
static LogicalResult importSoftmax(Node &node, SizedBuilder &graph) {
  bool isFlat = node.getOpset() < 13;
  Value x = node.getInput(0);
  Sizes shape = graph.getSizes(x);
  FailureOr<int64_t> axis = node.getAxis(isFlat ? 1 : -1, std::ssize(shape));
  if (failed(axis))
    return failure();
  if (isFlat && product(ArrayRef(shape).drop_front(*axis + 1)) != 1)
    x = graph.reshape(x, mergeAxes(shape, *axis, std::ssize(shape)));
  return node.yield(
      graph.reshape(graph.create<SoftmaxOp>(x, *axis, IsLog), shape));
}

ArrayRef<Rule> importer::getNormalizationRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"BatchNormalization", 6, 5, importBatchNorm},
      {"GroupNormalization", 18, 3, importGroupNorm},
      {"InstanceNormalization", 1, 3, importInstanceNorm},
      // ONNX Runtime has had this since long before opset 17.
      {"LayerNormalization", 1, 2, importLayerNorm},
      {"LogSoftmax", 1, 1, importSoftmax</*IsLog=*/true>},
      {"LpNormalization", 1, 1, importLpNorm},
      {"LRN", 1, 1, importLRN},
      {"RMSNormalization", 23, 2, importRMSNorm},
      {"Softmax", 1, 1, importSoftmax</*IsLog=*/false>},
  });
  return kRules;
}
