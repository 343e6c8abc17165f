//===- Reduction.cpp - Rules for products and reductions ------------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Removes axes of extent 1, given in increasing order.
static Value dropAxes(SizedBuilder &graph, Value input,
                      ArrayRef<int64_t> axes) {
  if (graph.failed())
    return input;
  Sizes shape = graph.getSizes(input);
  for (int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return graph.reshape(input, shape);
}

static LogicalResult importGemm(Node &node, SizedBuilder &graph) {
  Value lhs = node.getInput(0), rhs = node.getInput(1);
  int64_t rank = getRank(lhs);
  if ((node.getOpset() < 29 ? rank != 2 : rank < 1) || getRank(rhs) != 2)
    return node.emitError() << "inputs " << toString(getShape(lhs)) << " and "
                            << toString(getShape(rhs)) << " must be matrices";
  if (node.getFlag("transA") && rank > 1)
    lhs = moveAxis(graph, lhs, rank - 1, rank - 2);
  if (node.getFlag("transB"))
    rhs = graph.transpose(rhs, {1, 0});
  double alpha = node.getFloat("alpha").value_or(1);
  double beta = node.getFloat("beta").value_or(1);
  if (holdsIntegers(lhs) &&
      (alpha != std::trunc(alpha) || beta != std::trunc(beta)))
    return node.emitError() << "Gemm of integers needs a whole alpha and beta";
  Value result = graph.create<MatMulOp>(
      graph.alignRank(lhs, std::max<int64_t>(rank, 2)), rhs);
  result = scaleBy(graph, rank == 1 ? graph.squeeze(result, 0) : result, alpha);

  // In opset 6 this only permits what later ones always do.
  node.skip("broadcast");
  Value bias = node.getInput(2);
  if (!bias || beta == 0)
    return node.yield(result);
  if (failed(checkBroadcastsTo(node, "bias", bias, result)))
    return failure();
  bias = graph.alignTo(bias, graph.getSizes(result));
  return node.yield(graph.add(result, scaleBy(graph, bias, beta)));
}

/// A vector is a matrix of one row on the left, and of one column on the right.
Value importer::multiplyLikeNumPy(SizedBuilder &graph, Value lhs, Value rhs,
                                  function_ref<Value(Value, Value)> multiply) {
  bool isRow = getRank(lhs) == 1, isColumn = getRank(rhs) == 1;
  if (isRow)
    lhs = graph.alignRank(lhs, 2);
  if (isColumn)
    rhs = graph.unsqueeze(rhs, 1);
  std::array<Value, 2> matrices{lhs, rhs};
  graph.align(matrices, /*kept=*/2);
  Value result = multiply(matrices[0], matrices[1]);
  Shape added;
  if (isRow)
    added.push_back(getRank(result) - 2);
  if (isColumn)
    added.push_back(getRank(result) - 1);
  return dropAxes(graph, result, added);
}

static LogicalResult importMatMul(Node &node, SizedBuilder &graph) {
  if (holdsBytes(node.getInput(0)))
    return node.emitError() << "MatMul takes no bytes; that is MatMulInteger";
  return node.yield(multiplyLikeNumPy(
      graph, node.getInput(0), node.getInput(1),
      [&](Value lhs, Value rhs) { return graph.create<MatMulOp>(lhs, rhs); }));
}

/// Reduces axes in increasing order, which stay with extent 1.
using Reducer = Value (*)(SizedBuilder &, Value, const Shape &);

template <ReduceKind Kind>
static Value reduce(SizedBuilder &graph, Value x, const Shape &axes) {
  return axes.empty() ? x : graph.create<ReduceOp>(Kind, x, axes);
}

static Value reduceL1(SizedBuilder &graph, Value x, const Shape &axes) {
  return reduce<ReduceKind::Sum>(graph, graph.create<AbsOp>(x), axes);
}

static Value reduceSquares(SizedBuilder &graph, Value x, const Shape &axes) {
  return reduce<ReduceKind::Sum>(graph, graph.mul(x, x), axes);
}

static Value reduceL2(SizedBuilder &graph, Value x, const Shape &axes) {
  return graph.create<SqrtOp>(reduceSquares(graph, x, axes));
}

static Value reduceLogSum(SizedBuilder &graph, Value x, const Shape &axes) {
  return graph.create<LogOp>(reduce<ReduceKind::Sum>(graph, x, axes));
}

static Value reduceLogSumExp(SizedBuilder &graph, Value x, const Shape &axes) {
  // An infinite shift would cancel the infinity that it came from.
  Value shift = reduce<ReduceKind::Max>(graph, x, axes);
  shift = selectOr(
      graph,
      graph.compare(Predicate::Less, graph.create<AbsOp>(shift), INFINITY),
      shift, 0);
  Value powers = graph.create<ExpOp>(graph.sub(x, shift));
  return graph.add(reduceLogSum(graph, powers, axes), shift);
}

/// Exporters multiply the few extents of a shape, so this is unrolled.
static Value reduceProduct(SizedBuilder &graph, Value x, const Shape &axes) {
  constexpr int64_t kMaxFactors = 64;
  Shape shape = getShape(x);
  // Neighbours in memory go first, as in other runtimes. The order decides
  // whether a partial product overflows before it meets a zero.
  Shape order = axes;
  llvm::sort(order, std::greater<>());
  for (int64_t axis : order) {
    if (shape[axis] == kDynamic || shape[axis] > kMaxFactors)
      return graph.fail(absl::StrCat("ReduceProd takes axes of at most ",
                                     kMaxFactors, " elements, not axis ", axis,
                                     " of ", toString(shape)),
                        x);
    Value result =
        graph.slice(graph.pad(x, axis, 0, shape[axis] == 0, 1), axis, 0, 1);
    for (int64_t i : llvm::seq<int64_t>(1, std::max<int64_t>(shape[axis], 1)))
      result = graph.mul(result, graph.slice(x, axis, i, 1));
    x = result;
  }
  return x;
}

/// The axes are an input from `InputOpset` on.
template <Reducer Reduce, int64_t InputOpset = 18>
static LogicalResult importReduce(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  FailureOr<Shape> axes = node.getList("axes", 1, InputOpset);
  if (failed(axes))
    return failure();
  if (!node.getFlag("noop_with_empty_axes") && axes->empty())
    axes = getAxesFrom(0, getRank(x));
  axes = node.resolveAxes(*axes, getRank(x));
  if (failed(axes))
    return failure();
  llvm::sort(*axes);

  Value result = Reduce(graph, x, *axes);
  if (!node.getFlag("keepdims", /*byDefault=*/true))
    result = dropAxes(graph, result, *axes);
  return node.yield(result);
}

template <ReduceKind Kind>
static LogicalResult importGlobalPool(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  return node.yield(
      reduce<Kind>(graph, x, getAxesFrom(kFirstSpatialAxis, getRank(x))));
}

template <bool IsMin>
static LogicalResult importArgMax(Node &node, SizedBuilder &graph) {
  Value x = IsMin ? flipOrder(graph, node.getInput(0)) : node.getInput(0);
  FailureOr<int64_t> axis = node.getAxis(0, getRank(x));
  if (failed(axis))
    return failure();
  Value result =
      graph.create<ArgMaxOp>(x, *axis, node.getFlag("select_last_index"));
  bool keepsAxis = node.getFlag("keepdims", /*byDefault=*/true);
  return node.yield(keepsAxis ? result : dropAxes(graph, result, *axis));
}

static LogicalResult importCumSum(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  FailureOr<Shape> axes = node.getIntegers(1, "axis");
  if (succeeded(axes))
    axes = node.resolveAxes(*axes, getRank(x));
  if (failed(axes))
    return failure();
  if (axes->size() != 1)
    return node.emitError() << "the axis must be one number";
  bool isExclusive = node.getFlag("exclusive"),
       isReversed = node.getFlag("reverse");
  return node.yield(
      isEmpty(x)
          ? x
          : graph.create<CumSumOp>(x, axes->front(), isExclusive, isReversed));
}

ArrayRef<Rule> importer::getReductionRules() {
  using enum ReduceKind;
  static constexpr auto kRules = std::to_array<Rule>({
      {"ArgMax", 1, 1, importArgMax</*IsMin=*/false>},
      {"ArgMin", 1, 1, importArgMax</*IsMin=*/true>},
      {"CumSum", 11, 2, importCumSum},
      {"Gemm", 1, 2, importGemm},
      {"GlobalAveragePool", 1, 1, importGlobalPool<Mean>},
      {"GlobalMaxPool", 1, 1, importGlobalPool<Max>},
      {"MatMul", 1, 2, importMatMul},
      {"ReduceL1", 1, 1, importReduce<reduceL1>},
      {"ReduceL2", 1, 1, importReduce<reduceL2>},
      {"ReduceLogSum", 1, 1, importReduce<reduceLogSum>},
      {"ReduceLogSumExp", 1, 1, importReduce<reduceLogSumExp>},
      {"ReduceMax", 1, 1, importReduce<reduce<Max>>},
      {"ReduceMean", 1, 1, importReduce<reduce<Mean>>},
      {"ReduceMin", 1, 1, importReduce<reduce<Min>>},
      {"ReduceProd", 1, 1, importReduce<reduceProduct>},
      {"ReduceSum", 1, 1, importReduce<reduce<Sum>, /*InputOpset=*/13>},
      {"ReduceSumSquare", 1, 1, importReduce<reduceSquares>},
  });
  return kRules;
}
