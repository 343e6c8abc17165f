//===- Indexing.cpp - Rules for gathers -----------------------------------===//

#include "dialects/onnx/rules/Indexing.h"

#include "dialects/onnx/TensorProto.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

FailureOr<Shape> importer::getOffsets(Node &node, ArrayRef<int64_t> extents) {
  if (llvm::is_contained(extents, kDynamic))
    return refuseOpenSize(node.getLoc());
  FailureOr<Shape> indices = node.getIntegers(1, "indices");
  if (failed(indices))
    return failure();
  Shape offsets(indices->size() / extents.size());
  for (auto [position, index] : llvm::enumerate(*indices)) {
    int64_t extent = extents[position % extents.size()];
    if (index < -extent || index >= extent)
      return node.emitError() << "index " << index
                              << " is out of range for an axis of " << extent;
    int64_t &offset = offsets[position / extents.size()];
    offset = offset * extent + (index < 0 ? index + extent : index);
  }
  return offsets;
}

static Value takeAll(SizedBuilder &graph, Value input, int64_t axis,
                     ArrayRef<int64_t> indices) {
  return take(graph, input, axis, std::ssize(indices),
              [&](int64_t i) { return indices[i]; });
}

static LogicalResult yieldReshaped(Node &node, SizedBuilder &graph, Value value,
                                   const Sizes &shape) {
  if (graph.failed())
    return failure();
  if (absl::Status status = checkShape(toShape(shape)); !status.ok())
    return node.emitError() << messageOf(status);
  return node.yield(graph.reshape(value, shape));
}

static LogicalResult importGather(Node &node, SizedBuilder &graph) {
  Value data = node.getInput(0), indices = node.getInput(1);
  Sizes from = graph.getSizes(data), list = graph.getSizes(indices);
  FailureOr<int64_t> axis = node.getAxis(0, std::ssize(from));
  if (failed(axis))
    return failure();
  Sizes shape = from;
  shape.insert(shape.erase(shape.begin() + *axis), list.begin(), list.end());

  const Evaluator &evaluator = node.getEvaluator();
  bool isOpen = !from[*axis].isConstant();
  if (isOpen && product(list) == 1 && evaluator.isKnown(indices)) {
    FailureOr<Shape> index = node.getIntegers(1, "indices");
    if (failed(index))
      return failure();
    Size start = std::clamp(index->front(), -kMaxElements, kMaxElements);
    if (index->front() < 0)
      start += from[*axis];
    return yieldReshaped(node, graph, graph.slice(data, *axis, start, 1),
                         shape);
  }
  if (isOpen || !evaluator.isKnown(indices)) {
    indices = graph.reshape(indices, {product(list)});
    return yieldReshaped(node, graph,
                         checked(graph.create<GatherOp>(data, indices, *axis)),
                         shape);
  }
  FailureOr<Shape> offsets = getOffsets(node, from[*axis].toExtent());
  if (failed(offsets))
    return failure();
  return yieldReshaped(node, graph, takeAll(graph, data, *axis, *offsets),
                       shape);
}

namespace {
/// The data of a GatherND, read as a list of rows.
struct Rows {
  /// The data with its indexed axes merged into the first.
  Value data;
  /// The row that each tuple of indices names.
  Shape offsets;
  /// The shape of those rows together.
  Sizes shape;
};
} // namespace

static FailureOr<Rows> findRows(Node &node, SizedBuilder &graph,
                                int64_t batchAxes) {
  Value data = node.getInput(0);
  Shape from = getShape(data), tuples = getShape(node.getInput(1));
  if (batchAxes < 0 || batchAxes >= std::ssize(tuples) || tuples.back() < 1 ||
      batchAxes + tuples.back() > std::ssize(from) ||
      !std::equal(from.begin(), from.begin() + batchAxes, tuples.begin()))
    return node.emitError()
           << "indices " << toString(tuples) << " do not fit data "
           << toString(from) << " with " << batchAxes << " batch axes";
  ArrayRef<int64_t> indexed = ArrayRef(from).slice(batchAxes, tuples.back());
  FailureOr<Shape> offsets = getOffsets(node, indexed);
  if (failed(offsets))
    return failure();
  int64_t tuplesPerBatch =
      product(ArrayRef(tuples).drop_front(batchAxes).drop_back());
  for (int64_t i : llvm::seq(std::ssize(*offsets)))
    (*offsets)[i] += i / tuplesPerBatch * product(indexed);

  int64_t end = batchAxes + tuples.back();
  Sizes sizes = graph.getSizes(data);
  return Rows{
      graph.reshape(data, mergeAxes(sizes, 0, end)), *offsets,
      join(ArrayRef(tuples).drop_back(), ArrayRef(sizes).drop_front(end))};
}

Value importer::computeOffsets(SizedBuilder &graph, Value tuples,
                               ArrayRef<Size> extents) {
  tuples = graph.castTo(tuples, IntegerType::get(graph.getContext(), 64));
  Value offsets = graph.splat(tuples, 0);
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    Value index = resolveIndices(
        graph,
        graph.slice(tuples, getRank(tuples) - 1, static_cast<int64_t>(axis), 1),
        extent);
    offsets = graph.add(graph.mul(offsets, graph.scalar(extent)), index);
  }
  return graph.reshape(offsets, {product(graph.getSizes(offsets))});
}

/// A GatherND whose offsets are computed at run time.
static LogicalResult gatherComputedRows(Node &node, SizedBuilder &graph,
                                        int64_t depth) {
  Value data = node.getInput(0), tuples = node.getInput(1);
  Sizes from = graph.getSizes(data), list = graph.getSizes(tuples);
  list.pop_back();
  Value offsets =
      computeOffsets(graph, tuples, ArrayRef(from).take_front(depth));
  Value rows = graph.reshape(data, mergeAxes(from, 0, depth));
  return yieldReshaped(node, graph, graph.create<GatherOp>(rows, offsets, 0),
                       join(list, ArrayRef(from).drop_front(depth)));
}

static LogicalResult importGatherND(Node &node, SizedBuilder &graph) {
  int64_t batchAxes = node.getInt("batch_dims").value_or(0);
  Shape from = getShape(node.getInput(0)), tuples = getShape(node.getInput(1));
  int64_t depth = tuples.empty() ? 0 : tuples.back();
  if (batchAxes == 0 && depth > 0 && depth <= std::ssize(from) &&
      !(node.getEvaluator().isKnown(node.getInput(1)) &&
        isStatic(ArrayRef(from).take_front(depth).vec())))
    return gatherComputedRows(node, graph, depth);
  FailureOr<Rows> rows = findRows(node, graph, batchAxes);
  if (failed(rows))
    return failure();
  return yieldReshaped(
      node, graph, takeAll(graph, rows->data, 0, rows->offsets), rows->shape);
}

ArrayRef<Rule> importer::getIndexingRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Gather", 1, 2, importGather},
      {"GatherND", 11, 2, importGatherND},
  });
  return kRules;
}
