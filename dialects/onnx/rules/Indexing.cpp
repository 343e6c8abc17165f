//===- Indexing.cpp - Rules for gathers and scatters ----------------------===//

#include "dialects/onnx/TensorProto.h"
#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Reads input 1 as tuples of indices into axes with `extents`, and gives the
/// row-major offset of each tuple.
static FailureOr<Shape> getOffsets(Node &node, ArrayRef<int64_t> extents) {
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
  return node.yield(reshapeOrEmpty(graph, value, shape));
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
/// The data of a GatherND or ScatterND, read as a list of rows.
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

/// A GatherND whose offsets are computed at run time.
static LogicalResult gatherComputedRows(Node &node, SizedBuilder &graph,
                                        int64_t depth) {
  Value data = node.getInput(0);
  Value tuples =
      graph.castTo(node.getInput(1), IntegerType::get(graph.getContext(), 64));
  Sizes from = graph.getSizes(data), list = graph.getSizes(tuples);
  list.pop_back();
  Value offsets = graph.splat(tuples, 0);
  for (int64_t axis : llvm::seq(depth)) {
    Value index = resolveIndices(
        graph, graph.slice(tuples, std::ssize(list), axis, 1), from[axis]);
    offsets = graph.add(graph.mul(offsets, graph.scalar(from[axis])), index);
  }
  Value rows = graph.reshape(data, mergeAxes(from, 0, depth));
  offsets = graph.reshape(offsets, {product(list)});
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

/// Replaces row `offsets[i]` of `data` by row `i` of `updates`, through a list
/// of all rows.
static Value chooseRows(SizedBuilder &graph, Value data,
                        ArrayRef<int64_t> offsets, Value updates) {
  if (graph.failed())
    return data;
  Shape shape(getShape(data).size(), 1);
  shape[0] = getShape(data)[0];
  DenseMap<int64_t, int64_t> sources;
  for (auto [source, row] : llvm::enumerate(offsets))
    sources[row] = static_cast<int64_t>(source);
  Value spread = take(graph, updates, 0, shape[0],
                      [&](int64_t row) { return sources.lookup(row); });
  if (graph.failed())
    return data;
  Tensor isReplaced(ElementType::Bool, shape);
  for (int64_t row : offsets)
    isReplaced.setInteger(row, 1);
  return graph.create<SelectOp>(graph.constant(std::move(isReplaced)), spread,
                                data);
}

/// How many of `count` rows to join into a block, so that a list of all blocks
/// and a list of the rows in those that change are together shortest.
static int64_t chooseBlock(int64_t count, int64_t changes) {
  auto getLength = [&](int64_t block) {
    return count / block + changes * block;
  };
  int64_t best = 1;
  for (int64_t block = 2; changes * block < getLength(best); ++block)
    if (count % block == 0 && getLength(block) < getLength(best))
      best = block;
  return best;
}

/// As `chooseRows`, but only the blocks that change are put together row by
/// row. The others are copied whole.
static Value replaceRows(SizedBuilder &graph, Value data,
                         ArrayRef<int64_t> offsets, Value updates) {
  if (graph.failed())
    return data;
  Sizes shape = graph.getSizes(data);
  int64_t count = getShape(data)[0],
          block = chooseBlock(count, std::ssize(offsets));
  if (block == 1)
    return chooseRows(graph, data, offsets, updates);

  Shape changed, rows;
  DenseMap<int64_t, int64_t> places;
  for (int64_t row : offsets) {
    auto [place, isNew] = places.try_emplace(row / block, changed.size());
    if (isNew)
      changed.push_back(row / block);
    rows.push_back(place->second * block + row % block);
  }
  Size width = product(ArrayRef(shape).drop_front()) * block;
  Value blocks = graph.reshape(data, {count / block, width});
  Value part = takeAll(graph, blocks, 0, changed);
  Sizes partShape = shape;
  partShape[0] = std::ssize(changed) * block;
  part = chooseRows(graph, graph.reshape(part, partShape), rows, updates);
  part = chooseRows(graph, blocks, changed,
                    graph.reshape(part, {std::ssize(changed), width}));
  return graph.reshape(part, shape);
}

/// Where `offsets` start along axes with `extents`, and how far they go, if
/// they list a box in row-major order. Exporters so write an assignment to a
/// slice.
static std::optional<std::pair<Shape, Shape>> findBox(ArrayRef<int64_t> offsets,
                                                      const Shape &extents) {
  Shape strides = rowMajorStrides(extents), starts, sizes;
  for (auto [extent, stride] : llvm::zip(extents, strides)) {
    starts.push_back(offsets.front() / stride % extent);
    sizes.push_back(offsets.back() / stride % extent - starts.back() + 1);
  }
  if (*llvm::min_element(sizes) < 1 || product(sizes) != std::ssize(offsets))
    return std::nullopt;
  bool matches = true;
  const int64_t *next = offsets.begin();
  forEachIndex(sizes, [&](const Shape &index) {
    matches &= *next++ == std::inner_product(index.begin(), index.end(),
                                             strides.begin(), offsets.front());
  });
  return matches ? std::optional(std::pair(starts, sizes)) : std::nullopt;
}

/// `data` with `box` in place of its elements from `starts`, along the axes
/// from `axis` on.
static Value paste(SizedBuilder &graph, Value data, Value box,
                   ArrayRef<int64_t> starts, int64_t axis = 0) {
  if (axis == std::ssize(starts) || graph.failed())
    return box;
  int64_t start = starts[axis], size = getShape(box)[axis],
          rest = getShape(data)[axis] - start - size;
  SmallVector<Value> parts;
  if (start > 0)
    parts.push_back(graph.slice(data, axis, 0, start));
  parts.push_back(paste(graph, graph.slice(data, axis, start, size), box,
                        starts, axis + 1));
  if (rest > 0)
    parts.push_back(graph.slice(data, axis, start + size, rest));
  return graph.concat(parts, axis);
}

static Value combine(SizedBuilder &graph, StringRef reduction, Value lhs,
                     Value rhs) {
  if (reduction == "max")
    return graph.create<MaxOp>(lhs, rhs);
  if (reduction == "min")
    return graph.create<MinOp>(lhs, rhs);
  return reduction == "add" ? graph.add(lhs, rhs) : graph.mul(lhs, rhs);
}

/// Combines updates into their rows, in rounds that each touch a row once.
static Value reduceRows(SizedBuilder &graph, const Rows &rows, Value updates,
                        StringRef reduction) {
  constexpr size_t kMaxRounds = 64;
  struct Round {
    Shape offsets, updates;
  };
  SmallVector<Round> rounds;
  DenseMap<int64_t, size_t> uses;
  for (auto [update, offset] : llvm::enumerate(rows.offsets)) {
    size_t round = uses[offset]++;
    if (round == kMaxRounds)
      return graph.fail("an index may repeat at most " + Twine(kMaxRounds) +
                            " times",
                        rows.data);
    rounds.resize(std::max(rounds.size(), round + 1));
    rounds[round].offsets.push_back(offset);
    rounds[round].updates.push_back(static_cast<int64_t>(update));
  }

  Value data = rows.data;
  for (const Round &round : rounds) {
    Value lhs = takeAll(graph, data, 0, round.offsets);
    Value rhs = takeAll(graph, updates, 0, round.updates);
    data = replaceRows(graph, data, round.offsets,
                       combine(graph, reduction, lhs, rhs));
  }
  return data;
}

static LogicalResult importScatterND(Node &node, SizedBuilder &graph) {
  FailureOr<StringRef> reduction =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  FailureOr<Rows> rows = findRows(node, graph, /*batchAxes=*/0);
  if (failed(reduction) || failed(rows) || graph.failed())
    return failure();
  Value data = node.getInput(0), updates = node.getInput(2);
  if (getShape(updates) != toShape(rows->shape))
    return node.emitError()
           << "updates " << toString(getShape(updates)) << " must have shape "
           << graph.describe(rows->shape);
  if (rows->offsets.empty())
    return node.yield(data);

  Shape whole = getShape(data);
  auto end = whole.begin() + getShape(node.getInput(1)).back();
  if (auto box = findBox(rows->offsets, {whole.begin(), end});
      box && *reduction == "none") {
    Sizes sizes = graph.getSizes(data);
    llvm::copy(box->second, sizes.begin());
    return node.yield(
        paste(graph, data, graph.reshape(updates, sizes), box->first));
  }

  Sizes shape = graph.getSizes(rows->data);
  shape[0] = std::ssize(rows->offsets);
  updates = graph.reshape(updates, shape);
  return yieldReshaped(
      node, graph,
      *reduction == "none"
          ? replaceRows(graph, rows->data, rows->offsets, updates)
          : reduceRows(graph, *rows, updates, *reduction),
      graph.getSizes(data));
}

ArrayRef<Rule> importer::getIndexingRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Gather", 1, 2, importGather},
      {"GatherND", 11, 2, importGatherND},
      {"ScatterND", 11, 3, importScatterND},
  });
  return kRules;
}
