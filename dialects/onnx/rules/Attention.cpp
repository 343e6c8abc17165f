//===- Attention.cpp - The rule for scaled dot-product attention ----------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Input `index` as `[batch, heads, length, width]`.
static FailureOr<Value> splitHeads(Node &node, SizedBuilder &graph,
                                   unsigned index, StringRef attribute) {
  Value x = node.getInput(index);
  std::optional<int64_t> heads = node.getInt(attribute);
  Sizes sizes = graph.getSizes(x);
  if (sizes.size() == 4 && sizes[1].isConstant() && sizes[3].isConstant())
    return x;
  std::optional<Size> width = sizes.size() == 3 && heads > 0
                                  ? divideExactly(sizes[2], *heads)
                                  : std::nullopt;
  if (!width || !width->isConstant())
    return node.emitError()
           << "input " << graph.describe(sizes)
           << " must have static heads, as its second of 4 axes "
           << "or as " << attribute << " parts of its third";
  return moveAxis(graph, graph.reshape(x, {sizes[0], sizes[1], *heads, *width}),
                  2, 1);
}

/// What the mask, the causal order, the window and the lengths add to the
/// scores, or null. `earlier` counts the keys before the first query.
static Value buildBias(Node &node, SizedBuilder &graph, Value scores,
                       const Size &earlier) {
  Sizes sizes = graph.getSizes(scores);
  Value bias = node.getInput(3);
  auto allow = [&](Value condition) {
    bias = selectOr(graph, condition, bias ? bias : graph.splat(scores, 0),
                    -INFINITY);
  };
  if (bias && getElementTypeOrSelf(bias).isInteger(1))
    allow(std::exchange(bias, nullptr));
  if (bias) {
    bias = graph.alignRank(graph.castTo(bias, scores.getType()), 4);
    // A mask that is too short hides the last keys.
    Size missing = sizes[3] - graph.getSizes(bias)[3];
    if (!graph.isAtMost(missing, 0))
      bias = graph.pad(bias, 3, 0, missing, -INFINITY);
    bias = graph.alignTo(bias, sizes);
  }

  Value keys = graph.iota(0, sizes[3]), offset = graph.scalar(earlier);
  if (Value lengths = node.getInput(6)) {
    lengths = graph.along(lengths, 0, 4);
    allow(graph.create<CompareOp>(Predicate::Less, keys, lengths));
    offset = graph.sub(lengths, graph.scalar(sizes[2]));
  }
  Value ahead =
      graph.sub(keys, graph.add(countAlong(graph, sizes[2], 2, 4), offset));
  int64_t left = node.getInt("left_window_size").value_or(-1),
          right = node.getInt("right_window_size").value_or(-1);
  if (node.getFlag("is_causal"))
    right = 0;
  if (left >= 0)
    allow(graph.compare(Predicate::GreaterOrEqual, ahead,
                        static_cast<double>(-left)));
  if (right >= 0)
    allow(graph.compare(Predicate::LessOrEqual, ahead,
                        static_cast<double>(right)));
  return bias;
}

/// Multiplies each head of `lhs` by that of `rhs` which its group shares.
static Value multiplyHeads(SizedBuilder &graph, Value lhs, Value rhs) {
  if (graph.failed())
    return lhs;
  Sizes left = graph.getSizes(lhs), right = graph.getSizes(rhs);
  if (left[1] == right[1])
    return graph.create<MatMulOp>(lhs, rhs);
  lhs = graph.reshape(
      lhs, {left[0], right[1], divFloor(left[1], right[1]), left[2], left[3]});
  return graph.reshape(graph.create<MatMulOp>(lhs, graph.unsqueeze(rhs, 2)),
                       {left[0], left[1], left[2], right[3]});
}

static LogicalResult importAttention(Node &node, SizedBuilder &graph) {
  FailureOr<Value> query = splitHeads(node, graph, 0, "q_num_heads"),
                   key = splitHeads(node, graph, 1, "kv_num_heads"),
                   value = splitHeads(node, graph, 2, "kv_num_heads");
  if (failed(query) || failed(key) || failed(value) || graph.failed())
    return failure();
  Size earlier = 0;
  if (!node.getInput(4) != !node.getInput(5) ||
      (node.getInput(4) &&
       failed(checkRank(node, "past_key", node.getInput(4), 4))))
    return node.emitError() << "past_key and past_value must come together";
  if (node.getInput(4)) {
    earlier = graph.getSizes(node.getInput(4))[2];
    key = graph.concat({node.getInput(4), *key}, 2);
    value = graph.concat({node.getInput(5), *value}, 2);
  }

  Sizes sizes = graph.getSizes(*query);
  double scale =
      node.getFloat("scale").value_or(1 / std::sqrt(sizes[3].toExtent()));
  Value scaled = scaleBy(graph, *query, scale);
  Value scores = multiplyHeads(graph, scaled, moveAxis(graph, *key, 3, 2));
  if (graph.failed())
    return failure();
  // The fourth output is one of these.
  SmallVector<Value, 4> steps{scores};
  if (double cap = node.getFloat("softcap").value_or(0); cap > 0)
    scores = scaleBy(
        graph, graph.create<TanhOp>(scaleBy(graph, scores, 1 / cap)), cap);
  steps.push_back(scores);
  Value bias = buildBias(node, graph, scores, earlier);
  steps.push_back(bias ? graph.add(scores, bias) : scores);
  // The softmax is as precise as any type that this could name needs.
  node.skip("softmax_precision");
  Value shares = graph.create<SoftmaxOp>(steps.back(), 3, /*log=*/false);
  if (bias) {
    // A query that may see no key gives zeros.
    Value most = graph.create<ReduceOp>(ReduceKind::Max, bias, Shape{3});
    shares =
        graph.create<SelectOp>(graph.compare(Predicate::Equal, most, -INFINITY),
                               graph.splat(shares, 0), shares);
  }
  steps.push_back(shares);
  int64_t shown = node.getInt("qk_matmul_output_mode").value_or(0);
  if (shown < 0 || shown >= std::ssize(steps))
    return node.emitError() << "qk_matmul_output_mode must be from 0 to 3";

  Value result =
      multiplyHeads(graph, shares, graph.castTo(*value, shares.getType()));
  if (getRank(node.getInput(0)) == 3 && !graph.failed()) {
    result = moveAxis(graph, result, 1, 2);
    result = graph.reshape(result, mergeAxes(graph.getSizes(result), 2, 4));
  }
  return node.yield({result, *key, *value, steps[shown]});
}

ArrayRef<Rule> importer::getAttentionRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Attention", 23, 3, importAttention},
  });
  return kRules;
}
