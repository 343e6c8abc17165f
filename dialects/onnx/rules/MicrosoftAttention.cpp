//===- MicrosoftAttention.cpp - ONNX Runtime's attention ------------------===//
//
// Unlike ONNX's, it makes its own queries, keys and values, and its mask lowers
// a score by a finite amount.
//
//===----------------------------------------------------------------------===//

#include "dialects/onnx/rules/Microsoft.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// The queries, keys and values, each as `[batch, heads, length, width]`.
static FailureOr<SmallVector<Value>> project(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), weights = node.getInput(1);
  if (failed(checkRank(node, "input", x, 3)) ||
      failed(checkRank(node, "weights", weights, 2)))
    return failure();
  int64_t columns = getShape(weights)[1];
  int64_t heads = node.getInt("num_heads").value_or(0);
  Shape widths =
      node.getInts("qkv_hidden_sizes").value_or(Shape(3, columns / 3));
  if (widths.size() != 3 || heads < 1 ||
      llvm::any_of(
          widths,
          [&](int64_t n) { return n < 1 || n > columns || n % heads; }) ||
      llvm::sum_of(widths) != columns)
    return node.emitError() << "weights " << toString(getShape(weights))
                            << " must have three parts, each of num_heads ("
                            << heads << ") equal ones";
  Value bias = node.getInput(2);
  if (bias && failed(checkLength(node, "bias", bias, columns)))
    return failure();

  Sizes sizes = graph.getSizes(x);
  SmallVector<Value> parts;
  int64_t start = 0;
  for (int64_t width : widths) {
    Value part =
        graph.create<MatMulOp>(x, graph.slice(weights, 1, start, width));
    if (bias)
      part = graph.add(part, graph.slice(bias, 0, start, width));
    part = graph.reshape(part, {sizes[0], sizes[1], heads, width / heads});
    parts.push_back(moveAxis(graph, part, 2, 1));
    start += width;
  }
  return parts;
}

/// Whether each query may see each key, to broadcast to scores of `sizes`.
static FailureOr<Value> readMask(Node &node, SizedBuilder &graph, Value mask,
                                 const Sizes &sizes) {
  int64_t rank = getRank(mask);
  if (rank < 1 || rank > 3)
    return node.emitError()
           << "a mask_index of " << rank << " axes is not supported";
  if (rank > 1) {
    Value sees = graph.unsqueeze(graph.compare(Predicate::Greater, mask, 0), 1);
    return rank == 2 ? graph.unsqueeze(sees, 1) : sees;
  }
  // A list has the end of each sample, and then perhaps the start of each.
  Value keys = graph.castTo(graph.iota(0, sizes[3]), mask.getType());
  auto isBefore = [&](Value list) {
    return graph.create<CompareOp>(Predicate::Less, keys,
                                   graph.reshape(list, {sizes[0], 1, 1, 1}));
  };
  if (graph.getSizes(mask)[0] != 2 * sizes[0])
    return isBefore(mask);
  Value isEarly = isBefore(graph.slice(mask, 0, sizes[0], sizes[0]));
  Value isWithin = isBefore(graph.slice(mask, 0, 0, sizes[0]));
  return graph.create<SelectOp>(isEarly, graph.splat(isEarly, 0), isWithin);
}

static LogicalResult importPackedAttention(Node &node, SizedBuilder &graph) {
  if (node.getFlag("do_rotary") || node.getFlag("past_present_share_buffer"))
    return node.emitError()
           << "do_rotary and past_present_share_buffer are not supported";
  node.skip("rotary_embedding_dim");
  FailureOr<SmallVector<Value>> parts = project(node, graph);
  if (failed(parts) || graph.failed())
    return failure();
  Value query = (*parts)[0], key = (*parts)[1], value = (*parts)[2];
  if (node.hasInput(4)) {
    Value past = node.getInput(4);
    if (failed(checkRank(node, "past", past, 5)))
      return failure();
    auto extend = [&](Value own, int64_t half) {
      return graph.concat(
          {graph.squeeze(graph.slice(past, 0, half, 1), 0), own}, 2);
    };
    key = extend(key, 0);
    value = extend(value, 1);
  }

  double scale = node.getFloat("scale").value_or(0);
  Value scaled =
      scaleBy(graph, query, scale ? scale : 1 / std::sqrt(getShape(query)[3]));
  Value scores = graph.create<MatMulOp>(scaled, moveAxis(graph, key, 3, 2));
  if (graph.failed())
    return failure();
  Sizes sizes = graph.getSizes(scores);
  double penalty = node.getFloat("mask_filter_value").value_or(-10000);
  if (Value mask = node.getInput(3)) {
    FailureOr<Value> sees = readMask(node, graph, mask, sizes);
    if (failed(sees))
      return failure();
    scores = graph.add(scores,
                       selectOr(graph, *sees, graph.splat(scores, 0), penalty));
  }
  if (Value bias = node.getInput(5))
    scores = graph.add(scores, bias);
  if (node.getFlag("unidirectional")) {
    Value own = graph.along(graph.iota(sizes[3] - sizes[2], sizes[2]), 2, 4);
    Value sees = graph.create<CompareOp>(Predicate::LessOrEqual,
                                         graph.iota(0, sizes[3]), own);
    scores = selectOr(graph, sees, scores, -INFINITY);
  }

  Value shares = graph.create<SoftmaxOp>(scores, 3, /*log=*/false);
  Value result = moveAxis(graph, graph.create<MatMulOp>(shares, value), 1, 2);
  if (graph.failed())
    return failure();
  result = graph.reshape(result, mergeAxes(graph.getSizes(result), 2, 4));
  if (node.getNumOutputs() < 2)
    return node.yield(result);
  return node.yield(
      {result,
       graph.concat({graph.unsqueeze(key, 0), graph.unsqueeze(value, 0)}, 0)});
}

ArrayRef<Rule> importer::getMicrosoftAttentionRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Attention", 1, 2, importPackedAttention},
  });
  return kRules;
}
