//===- Elements.cpp - Rules that index element by element -----------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static LogicalResult importTrilu(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  Sizes sizes = graph.getSizes(x);
  if (sizes.size() < 2)
    return checkRank(node, "input", x, 2);
  Value columns = graph.iota(0, sizes.back());
  Value diagonal = graph.sub(columns, countAlong(graph, sizes.end()[-2], 0, 2));
  Value first =
      node.hasInput(1) ? graph.reshape(node.getInput(1), {}) : graph.scalar(0);
  Value isKept = graph.create<CompareOp>(
      node.getFlag("upper", /*byDefault=*/true) ? Predicate::GreaterOrEqual
                                                : Predicate::LessOrEqual,
      diagonal, first);
  return node.yield(selectOr(graph, isKept, x, 0));
}

/// The axis of a node whose indices have the rank of its data.
static FailureOr<int64_t> getIndexedAxis(Node &node) {
  int64_t rank = getRank(node.getInput(0));
  if (failed(checkRank(node, "indices", node.getInput(1), rank)))
    return failure();
  return node.getAxis(0, rank);
}

/// Exporters expand indices to the data's shape, which `nn.take_along` need
/// not.
static Value getUnexpanded(SizedBuilder &graph, Value indices, int64_t axis) {
  Operation *op = indices.getDefiningOp();
  if (!isa_and_present<BroadcastOp, DynamicBroadcastOp>(op))
    return indices;
  Value own = graph.alignRank(op->getOperand(0), getRank(indices));
  return graph.getSizes(own)[axis] == graph.getSizes(indices)[axis] ? own
                                                                    : indices;
}

static LogicalResult importGatherElements(Node &node, SizedBuilder &graph) {
  FailureOr<int64_t> axis = getIndexedAxis(node);
  if (failed(axis))
    return failure();
  Value data = node.getInput(0), indices = node.getInput(1);
  for (auto [other, extent] : llvm::enumerate(graph.getSizes(indices)))
    if (std::cmp_not_equal(other, *axis))
      data = graph.slice(data, static_cast<int64_t>(other), 0, extent);
  return node.yield(checked(graph.create<TakeAlongOp>(
      data, getUnexpanded(graph, indices, *axis), *axis)));
}

/// Each element of the result looks through the updates along its axis. That
/// takes time for each pair, but no memory, and needs no order between threads.
static LogicalResult importScatterElements(Node &node, SizedBuilder &graph) {
  FailureOr<int64_t> axis = getIndexedAxis(node);
  FailureOr<StringRef> reduction =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  if (failed(axis) || failed(reduction))
    return failure();
  Value data = node.getInput(0), indices = node.getInput(1),
        updates = node.getInput(2);
  if (getShape(updates) != getShape(indices))
    return node.emitError() << "updates " << toString(getShape(updates))
                            << " must have the shape of the indices, "
                            << toString(getShape(indices));
  if (isEmpty(indices))
    return node.yield(data);
  Sizes sizes = graph.getSizes(data), given = graph.getSizes(indices);
  int64_t rank = std::ssize(sizes), slot = *axis + 1;
  Type i32 = IntegerType::get(graph.getContext(), 32);
  indices = graph.castTo(resolveIndices(graph, indices, sizes[*axis]), i32);
  for (int64_t other : llvm::seq(rank)) {
    Size missing = other == *axis ? 0 : sizes[other] - given[other];
    indices = graph.pad(indices, other, 0, missing, -1);
    updates = graph.pad(updates, other, 0, missing, 0);
  }

  // The updates of a position lie along the axis after its own.
  Value positions =
      graph.castTo(countAlong(graph, sizes[*axis], *axis, rank + 1), i32);
  Value matches = graph.create<CompareOp>(
      Predicate::Equal, graph.unsqueeze(indices, *axis), positions);
  auto reduce = [&](ReduceKind kind, Value terms, double identity) {
    terms = selectOr(graph, matches, terms, identity);
    return graph.squeeze(graph.create<ReduceOp>(kind, terms, Shape{slot}),
                         slot);
  };
  if (*reduction == "none") {
    Value last = reduce(
        ReduceKind::Max,
        graph.castTo(countAlong(graph, given[*axis], slot, rank + 1), i32), -1);
    Value chosen = graph.create<TakeAlongOp>(updates, last, *axis);
    return node.yield(
        graph.create<SelectOp>(isNegative(graph, last), data, chosen));
  }
  updates = graph.unsqueeze(updates, *axis);
  if (*reduction == "add")
    return node.yield(graph.add(data, reduce(ReduceKind::Sum, updates, 0)));
  if (*reduction == "max")
    return node.yield(graph.create<MaxOp>(
        data, reduce(ReduceKind::Max, updates, getLowest(data))));
  if (*reduction == "min")
    return node.yield(
        graph.create<MinOp>(data, reduce(ReduceKind::Min, updates, INFINITY)));

  constexpr int64_t kMaxFactors = 64;
  if (!given[*axis].isConstant() || !isAtMost(given[*axis], kMaxFactors))
    return node.emitError() << "the reduction 'mul' takes at most "
                            << kMaxFactors << " updates along its axis";
  Value factors = selectOr(graph, matches, updates, 1);
  for (int64_t i : llvm::seq(given[*axis].toExtent()))
    data =
        graph.mul(data, graph.squeeze(graph.slice(factors, slot, i, 1), slot));
  return node.yield(data);
}

ArrayRef<Rule> importer::getElementsRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"GatherElements", 11, 2, importGatherElements},
      {"Scatter", 9, 3, importScatterElements},
      {"ScatterElements", 11, 3, importScatterElements},
      {"Trilu", 14, 1, importTrilu},
  });
  return kRules;
}
