//===- Elements.cpp - Rules that index element by element -----------------===//

#include "dialects/onnx/rules/Indexing.h"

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

FailureOr<int64_t> importer::getIndexedAxis(Node &node) {
  int64_t rank = getRank(node.getInput(0));
  if (failed(checkRank(node, "indices", node.getInput(1), rank)))
    return failure();
  return node.getAxis(0, rank);
}

Value importer::getUnexpanded(SizedBuilder &graph, Value indices,
                              int64_t axis) {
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

ArrayRef<Rule> importer::getElementsRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"GatherElements", 11, 2, importGatherElements},
      {"Trilu", 14, 1, importTrilu},
  });
  return kRules;
}
