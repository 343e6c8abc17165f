//===- Selection.cpp - The rule for TopK ----------------------------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static LogicalResult importTopK(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  FailureOr<int64_t> axis = node.getAxis(-1, getRank(x));
  FailureOr<Sizes> counts = node.getOpset() >= 10
                                ? node.getSizes(1, "k")
                                : Sizes{node.getInt("k").value_or(0)};
  if (failed(axis) || failed(counts))
    return failure();
  Size length = graph.getSizes(x)[*axis];
  if (counts->size() != 1 || isAtMost(counts->front(), -1) ||
      isAtMost(length + 1, counts->front()))
    return node.emitError()
           << "k " << graph.describe(*counts)
           << " must be one number from 0 to " << graph.describe(length);
  // The result is always sorted.
  node.skip("sorted");
  bool isSmallest = !node.getFlag("largest", /*byDefault=*/true);
  Value indices = graph.createSized<ArgTopKOp>(x, *counts, *axis, isSmallest);
  return node.yield({graph.create<TakeAlongOp>(x, indices, *axis), indices});
}

ArrayRef<Rule> importer::getSelectionRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"TopK", 1, 1, importTopK},
      {"TopK", 10, 2, importTopK},
  });
  return kRules;
}
