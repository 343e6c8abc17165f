//===- Selection.cpp - The rule for TopK ----------------------------------===//
//
// The place of an element in the sorted list is the number of those that beat
// it. Counting compares every pair, but is one sum that stores nothing, and has
// no branch. A long list is first cut down to its best runs, which leaves about
// 2 n k comparisons.
//
//===----------------------------------------------------------------------===//

#include "dialects/onnx/rules/Rules.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// The positions, along the last axis, of the `count` largest `keys` in their
/// order. Of equal keys, that with the lower of `names` is first. Names and
/// positions are floats, whose sums run in any order.
static Value findLargest(SizedBuilder &graph, Value keys, Value names,
                         const Size &count) {
  int64_t last = getRank(keys) - 1;
  Size length = graph.getSizes(keys).back();
  auto countFromZero = [&](const Size &extent) {
    return graph.castTo(graph.iota(0, extent), names.getType());
  };
  // A sum that is longer than this would be split after it is stored.
  constexpr int64_t kLongestRun = 4096;
  int64_t runs =
      length.isConstant() ? divCeil(length.toExtent(), kLongestRun) : 1;
  Size run = divCeil(length, runs);
  auto asOwn = [&](Value x) {
    return graph.unsqueeze(graph.unsqueeze(x, getRank(x)), getRank(x) + 1);
  };
  auto asRival = [&](Value x, double filler) {
    x = graph.pad(x, getRank(x) - 1, 0, run * runs - length, filler);
    return graph.reshape(
        x, join(ArrayRef(graph.getSizes(x)).drop_back(), Sizes{1, runs, run}));
  };
  Value own = asOwn(keys), rival = asRival(keys, getLowest(keys));
  Value isEarlier = asRival(names, INFINITY);
  isEarlier = graph.create<CompareOp>(Predicate::Less, isEarlier, asOwn(names));
  Value ties = graph.create<CompareOp>(Predicate::GreaterOrEqual, rival, own);
  Value beats = graph.create<SelectOp>(
      isEarlier, ties, graph.create<CompareOp>(Predicate::Greater, rival, own));
  Value places = graph.create<ReduceOp>(
      ReduceKind::Sum, selectOr(graph, beats, graph.splat(names, 1), 0),
      Shape{last + 1, last + 2});
  places = graph.unsqueeze(graph.reshape(places, graph.getSizes(keys)), last);

  // The slice has an open length checked.
  Value wanted = graph.slice(countFromZero(length), 0, 0, count);
  Value isThere = graph.create<CompareOp>(Predicate::Equal, places,
                                          graph.along(wanted, 0, 2));
  Value positions = graph.create<ReduceOp>(
      ReduceKind::Max, selectOr(graph, isThere, countFromZero(length), 0),
      Shape{last + 1});
  return graph.castTo(graph.squeeze(positions, last + 1),
                      IntegerType::get(graph.getContext(), 32));
}

/// The largest keys lie in the runs with the largest maxima.
static Value findLargestByRuns(SizedBuilder &graph, Value keys, int64_t count,
                               int64_t run) {
  Type real = Float32Type::get(graph.getContext());
  Sizes sizes = graph.getSizes(keys);
  ArrayRef<Size> outer = ArrayRef(sizes).drop_back();
  int64_t last = std::ssize(outer);
  Size runs = divCeil(sizes.back(), run);
  keys = graph.pad(keys, last, 0, runs * run - sizes.back(), getLowest(keys));
  keys = graph.reshape(keys, join(outer, Sizes{runs, run}));
  Value maxima = graph.squeeze(
      graph.create<ReduceOp>(ReduceKind::Max, keys, Shape{last + 1}), last + 1);
  Value best = graph.unsqueeze(
      findLargest(graph, maxima, graph.castTo(graph.iota(0, runs), real),
                  count),
      last + 1);

  Sizes flat = join(outer, Sizes{count * run});
  keys = graph.reshape(graph.create<TakeAlongOp>(keys, best, last), flat);
  Value names =
      scaleBy(graph, graph.castTo(best, real), static_cast<double>(run));
  names = graph.reshape(
      graph.add(names, graph.castTo(graph.iota(0, run), real)), flat);
  return graph.create<TakeAlongOp>(
      names, findLargest(graph, keys, names, count), last);
}

static LogicalResult importTopK(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0);
  FailureOr<int64_t> axis = node.getAxis(-1, getRank(x));
  FailureOr<Sizes> counts = node.getOpset() >= 10
                                ? node.getSizes(1, "k")
                                : Sizes{node.getInt("k").value_or(0)};
  if (failed(axis) || failed(counts))
    return failure();
  constexpr int64_t kMaxExactFloat = 1 << 24;
  Size length = graph.getSizes(x)[*axis];
  if (counts->size() != 1 || isAtMost(counts->front(), 0) ||
      isAtMost(length + 1, counts->front()) || isAtMost(kMaxExactFloat, length))
    return node.emitError()
           << "k " << graph.describe(*counts)
           << " must be one number from 1 to " << graph.describe(length)
           << ", for an axis of less than " << kMaxExactFloat;
  // The result is always sorted.
  node.skip("sorted");

  int64_t last = getRank(x) - 1;
  x = moveAxis(graph, x, *axis, last);
  // A NaN counts as infinitely large.
  Value keys =
      holdsIntegers(x)
          ? x
          : selectOr(graph, graph.create<CompareOp>(Predicate::Equal, x, x), x,
                     INFINITY);
  if (!node.getFlag("largest", /*byDefault=*/true))
    keys = flipOrder(graph, keys);
  const Size &count = counts->front();
  int64_t run =
      isStatic(toShape({length, count}))
          ? std::llround(std::sqrt(length.toExtent() / count.toExtent()))
          : 1;
  Value positions =
      run > 2 ? findLargestByRuns(graph, keys, count.toExtent(), run)
              : findLargest(graph, keys,
                            graph.castTo(graph.iota(0, length),
                                         Float32Type::get(graph.getContext())),
                            count);
  positions = graph.castTo(positions, IntegerType::get(graph.getContext(), 64));
  Value values = graph.create<TakeAlongOp>(x, positions, last);
  values = moveAxis(graph, values, last, *axis);
  return node.yield({values, moveAxis(graph, positions, last, *axis)});
}

ArrayRef<Rule> importer::getSelectionRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"TopK", 1, 1, importTopK},
      {"TopK", 10, 2, importTopK},
  });
  return kRules;
}
