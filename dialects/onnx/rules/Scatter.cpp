//===- Scatter.cpp - Rules for scatters -----------------------------------===//

#include "dialects/onnx/rules/Indexing.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static FailureOr<StringRef> getReduction(Node &node) {
  FailureOr<StringRef> reduction =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (reduction == StringRef("mean") &&
      getElementTypeOrSelf(node.getInput(0)).isInteger(1))
    return node.emitError() << "truth values have no mean";
  return reduction;
}

/// The mean of each element and its updates. That of integers is rounded down.
static Value scatterMean(SizedBuilder &graph, Value data, Value indices,
                         Value updates, int64_t axis) {
  Builder types(graph.getContext());
  Type own = getElementTypeOrSelf(data), wide = own;
  if (holdsIntegers(data))
    wide = types.getI64Type();
  else if (holdsShortFloats(data))
    wide = types.getF32Type();
  data = graph.castTo(data, wide);
  updates = graph.castTo(updates, wide);
  auto sum = [&](function_ref<Value(Value)> getTerm) {
    Value first = getTerm(data);
    return graph.create<ScatterOp>(ScatterKind::Add, first, indices,
                                   getTerm(updates), axis);
  };
  Value counts = checked(sum([&](Value x) {
    return graph.broadcast(graph.scalar(1), graph.getSizes(x));
  }));
  if (!holdsIntegers(data))
    return graph.castTo(graph.div(sum(std::identity()), //
                                  graph.castTo(counts, wide)),
                        own);

  // The sums of the two halves cannot overflow, and long division joins them.
  Value base = graph.scalar(int64_t{1} << 32);
  auto getRest = [&](Value x, Value divisor) {
    return graph.sub(x, graph.mul(graph.div(x, divisor), divisor));
  };
  Value high = sum([&](Value x) { return graph.div(x, base); });
  Value low = sum([&](Value x) { return getRest(x, base); });
  low = graph.add(low, graph.mul(getRest(high, counts), base));
  Value mean = graph.mul(graph.div(high, counts), base);
  mean = graph.add(mean, graph.div(low, counts));
  Value wasRoundedUp = isNegative(graph, getRest(low, counts));
  return graph.castTo(graph.sub(mean, graph.castTo(wasRoundedUp, wide)), own);
}

/// `areValid` says that the indices have been checked already.
static Value scatter(SizedBuilder &graph, StringRef reduction, Value data,
                     Value indices, Value updates, int64_t axis,
                     bool areValid) {
  if (reduction == "mean")
    return scatterMean(graph, data, indices, updates, axis);
  Value result = graph.create<ScatterOp>(
      symbolizeScatterKind(reduction).value_or(ScatterKind::Replace), data,
      indices, updates, axis);
  return areValid ? result : checked(result);
}

static LogicalResult importScatterElements(Node &node, SizedBuilder &graph) {
  FailureOr<int64_t> axis = getIndexedAxis(node);
  FailureOr<StringRef> reduction = getReduction(node);
  if (failed(axis) || failed(reduction))
    return failure();
  Value data = node.getInput(0), indices = node.getInput(1),
        updates = node.getInput(2);
  if (failed(verifyCompatibleShape(getShape(updates), getShape(indices))))
    return node.emitError() << "updates " << toString(getShape(updates))
                            << " must have the shape of the indices, "
                            << toString(getShape(indices));
  if (isEmpty(indices))
    return node.yield(data);
  indices = getUnexpanded(graph, indices, *axis);
  // Constant indices are checked before any run.
  bool areKnown = node.getEvaluator().isKnown(indices);
  if (areKnown)
    indices = resolveIndices(graph, indices, graph.getSizes(data)[*axis]);
  return node.yield(
      scatter(graph, *reduction, data, indices, updates, *axis, areKnown));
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

static LogicalResult importScatterND(Node &node, SizedBuilder &graph) {
  FailureOr<StringRef> reduction = getReduction(node);
  if (failed(reduction))
    return failure();
  Value data = node.getInput(0), tuples = node.getInput(1),
        updates = node.getInput(2);
  Sizes sizes = graph.getSizes(data), list = graph.getSizes(tuples);
  int64_t depth = list.empty() ? 0 : list.back().toExtent();
  if (depth < 1 || depth > std::ssize(sizes))
    return node.emitError() << "indices " << toString(getShape(tuples))
                            << " do not fit data " << toString(getShape(data));
  list.pop_back();
  ArrayRef<Size> indexed = ArrayRef(sizes).take_front(depth),
                 row = ArrayRef(sizes).drop_front(depth);
  if (failed(
          verifyCompatibleShape(getShape(updates), toShape(join(list, row)))))
    return node.emitError()
           << "updates " << toString(getShape(updates)) << " must have shape "
           << graph.describe(join(list, row));
  if (isEmpty(updates))
    return node.yield(data);

  Value offsets = tuples;
  if (Shape extents = toShape(indexed);
      node.getEvaluator().isKnown(tuples) && isStatic(extents)) {
    FailureOr<Shape> known = getOffsets(node, extents);
    if (failed(known))
      return failure();
    if (auto box = findBox(*known, extents); box && *reduction == "none")
      return node.yield(paste(graph, data,
                              graph.reshape(updates, join(box->second, row)),
                              box->first));
    offsets = graph.indices(*known);
  } else if (depth > 1 || node.getEvaluator().isKnown(tuples)) {
    offsets = computeOffsets(graph, tuples, indexed);
  }

  // Each tuple names a row of the data.
  Size count = product(list);
  bool areValid = offsets != tuples;
  Value rows = graph.reshape(data, mergeAxes(sizes, 0, depth));
  offsets = graph.reshape(offsets, join(Sizes{count}, Sizes(row.size(), 1)));
  updates = graph.reshape(updates, join(Sizes{count}, row));
  return node.yield(graph.reshape(
      scatter(graph, *reduction, rows, offsets, updates, 0, areValid), sizes));
}

ArrayRef<Rule> importer::getScatterRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Scatter", 9, 3, importScatterElements},
      {"ScatterElements", 11, 3, importScatterElements},
      {"ScatterND", 11, 3, importScatterND},
  });
  return kRules;
}
