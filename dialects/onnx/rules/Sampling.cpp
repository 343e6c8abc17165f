//===- Sampling.cpp - Rules that read an image between pixels -------------===//

#include "dialects/onnx/rules/OpenResize.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

namespace {
/// One of the elements along an axis that a sample is made of.
struct Tap {
  /// Within the axis.
  Value index;
  /// Each is null if it changes nothing.
  Value weight, isInside;
};
using Taps = SmallVector<Tap, 4>;
} // namespace

static Value toReal(SizedBuilder &graph, const Size &size, Value like) {
  return graph.castTo(graph.scalar(size), like.getType());
}

static Value clamp(SizedBuilder &graph, Value x, Value most) {
  return graph.create<MinOp>(graph.create<MaxOp>(x, graph.splat(x, 0)), most);
}

/// Whether `x` is from `least` to `most`.
static Value isBetween(SizedBuilder &graph, Value x, double least, Value most) {
  Value isAbove = graph.compare(Predicate::GreaterOrEqual, x, least);
  return selectOr(graph, isAbove,
                  graph.create<CompareOp>(Predicate::LessOrEqual, x, most), 0);
}

static Value toIndex(SizedBuilder &graph, Value whole) {
  return graph.castTo(whole, IntegerType::get(graph.getContext(), 32));
}

/// The weighted term for each choice of a tap along every axis. `read` gives
/// the elements at some row-major offsets, and `spread` makes a weight meet
/// them.
static SmallVector<Value> listTerms(SizedBuilder &graph, ArrayRef<Taps> axes,
                                    ArrayRef<Size> extents,
                                    function_ref<Value(Value)> read,
                                    function_ref<Value(Value)> spread) {
  SmallVector<Value> terms;
  Shape counts(axes.size(), std::ssize(axes.front()));
  forEachIndex(counts, [&](const Shape &choice) {
    Tap all;
    for (auto [taps, number, extent] : llvm::zip(axes, choice, extents)) {
      const auto &[index, weight, isInside] = taps[number];
      if (all.index)
        all.index = graph.mul(all.index, toIndex(graph, graph.scalar(extent)));
      all.index = all.index ? graph.add(all.index, index) : index;
      all.weight = all.weight ? graph.mul(all.weight, weight) : weight;
      all.isInside =
          all.isInside ? selectOr(graph, all.isInside, isInside, 0) : isInside;
    }
    Value term = read(all.index);
    if (all.weight)
      term = graph.mul(term, graph.castTo(spread(all.weight), term.getType()));
    terms.push_back(
        all.isInside ? selectOr(graph, spread(all.isInside), term, 0) : term);
  });
  return terms;
}

template <typename Op>
static Value combine(SizedBuilder &graph, ArrayRef<Value> terms) {
  return std::accumulate(
      terms.begin() + 1, terms.end(), terms.front(),
      [&](Value a, Value b) { return graph.create<Op>(a, b); });
}

//===----------------------------------------------------------------------===//
// GridSample
//===----------------------------------------------------------------------===//

/// Folds whole numbers into an axis, as mirrors at its ends would. Those lie on
/// the outer elements if corners are aligned, and else beyond them.
static Value reflect(SizedBuilder &graph, Value index, const Size &extent,
                     bool alignsCorners) {
  Value one = graph.splat(index, 1);
  Value period = graph.create<MaxOp>(
      toReal(graph, 2 * (alignsCorners ? extent - 1 : extent), index), one);
  Value turns = graph.create<FloorOp>(graph.div(index, period));
  Value phase = graph.sub(index, graph.mul(turns, period));
  Value back = graph.sub(period, phase);
  return graph.create<MinOp>(phase,
                             alignsCorners ? back : graph.sub(back, one));
}

/// `grid` runs from -1 to 1 over an axis of `extent`.
static Taps findGridTaps(SizedBuilder &graph, Value grid, const Size &extent,
                         StringRef mode, StringRef padding,
                         bool alignsCorners) {
  Value one = graph.splat(grid, 1), last = toReal(graph, extent - 1, grid);
  Value position = graph.add(grid, one);
  position =
      graph.mul(position, alignsCorners ? last : toReal(graph, extent, grid));
  position =
      scaleBy(graph, alignsCorners ? position : graph.sub(position, one), 0.5);

  Value first = mode == "nearest" ? roundToEven(graph, position)
                                  : graph.create<FloorOp>(position);
  Value fraction = graph.sub(position, first);
  SmallVector<Value> weights{nullptr};
  if (mode.ends_with("linear"))
    weights = {graph.sub(one, fraction), fraction};
  if (mode.ends_with("cubic")) {
    weights = getCubicWeights(graph, fraction, -0.75);
    first = graph.sub(first, one);
  }
  Taps taps;
  for (Value weight : weights) {
    Value index = taps.empty() ? first : first = graph.add(first, one);
    Value isInside =
        padding == "zeros" ? isBetween(graph, index, 0, last) : nullptr;
    if (padding == "reflection")
      index = reflect(graph, index, extent, alignsCorners);
    taps.push_back(
        {toIndex(graph, clamp(graph, index, last)), weight, isInside});
  }
  return taps;
}

static LogicalResult importGridSample(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), grid = node.getInput(1);
  FailureOr<StringRef> mode = node.getChoice(
      "mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  FailureOr<StringRef> padding =
      node.getChoice("padding_mode", {"zeros", "border", "reflection"});
  if (failed(mode) || failed(padding))
    return failure();
  Sizes from = graph.getSizes(x), points = graph.getSizes(grid);
  int64_t spatial = std::ssize(from) - kFirstSpatialAxis;
  if (spatial < 1 || spatial > 3 || points.size() != from.size() ||
      points.back() != spatial || holdsIntegers(grid) ||
      (holdsIntegers(x) && *mode != "nearest"))
    return node.emitError()
           << "grid " << graph.describe(points)
           << " must have a float for each "
           << "of 1 to 3 spatial axes of input " << graph.describe(from)
           << ", which holds floats unless the mode is 'nearest'";

  ArrayRef<Size> outer = ArrayRef(points).slice(1, spatial);
  grid = graph.reshape(grid, {points[0], product(outer), spatial});
  grid = graph.transpose(grid, {0, 2, 1});
  bool alignsCorners = node.getFlag("align_corners");
  ArrayRef<Size> extents = ArrayRef(from).take_back(spatial);
  SmallVector<Taps> axes;
  for (int64_t axis : llvm::seq(spatial))
    axes.push_back(findGridTaps(graph,
                                graph.slice(grid, 1, spatial - 1 - axis, 1),
                                extents[axis], *mode, *padding, alignsCorners));
  x = graph.reshape(x, mergeAxes(from, kFirstSpatialAxis, std::ssize(from)));
  Value result =
      combine<AddOp>(graph, listTerms(
                                graph, axes, extents,
                                [&](Value offsets) {
                                  return graph.create<TakeAlongOp>(
                                      x, offsets, kFirstSpatialAxis);
                                },
                                [](Value weight) { return weight; }));
  return node.yield(graph.reshape(
      result, join(ArrayRef(from).take_front(kFirstSpatialAxis), outer)));
}

//===----------------------------------------------------------------------===//
// RoiAlign
//===----------------------------------------------------------------------===//

/// For `count` evenly spaced samples from `start` to `end` of each region,
/// which lie along `axis` of 3.
static Taps findRegionTaps(SizedBuilder &graph, Value start, Value end,
                           bool isWidened, int64_t count, int64_t axis,
                           const Size &extent) {
  Value one = graph.splat(start, 1), length = graph.sub(end, start);
  if (isWidened)
    length = graph.create<MaxOp>(length, one);
  Value shares =
      graph.castTo(countAlong(graph, count, axis, 3), start.getType());
  shares = graph.add(shares, graph.splat(start, 0.5));
  shares = graph.div(shares, graph.splat(start, static_cast<double>(count)));
  Value position = graph.add(start, graph.mul(length, shares));
  Value isInside = isBetween(graph, position, -1, toReal(graph, extent, start));
  Value last = toReal(graph, extent - 1, start);
  position = clamp(graph, position, last);
  Value low = graph.create<FloorOp>(position),
        fraction = graph.sub(position, low);
  Value high = graph.create<MinOp>(graph.add(low, one), last);
  return {{toIndex(graph, low), graph.sub(one, fraction), isInside},
          {toIndex(graph, high), fraction, isInside}};
}

static LogicalResult importRoiAlign(Node &node, SizedBuilder &graph) {
  Value x = node.getInput(0), regions = node.getInput(1);
  FailureOr<StringRef> mode = node.getChoice("mode", {"avg", "max"});
  FailureOr<StringRef> coordinates =
      node.getOpset() < 16
          ? StringRef("output_half_pixel")
          : node.getChoice("coordinate_transformation_mode",
                           {"half_pixel", "output_half_pixel"});
  if (failed(mode) || failed(coordinates) ||
      failed(checkRank(node, "input", x, 4)) ||
      failed(checkRank(node, "rois", regions, 2)))
    return failure();
  constexpr int64_t kMaxCount = 1 << 12;
  int64_t ratio = node.getInt("sampling_ratio").value_or(0);
  std::array bins{node.getInt("output_height").value_or(1),
                  node.getInt("output_width").value_or(1)};
  if (ratio == 0)
    return node.emitError() << "a sampling_ratio of 0 makes the work depend on "
                               "the data; export with a fixed one, such as 2";
  if (std::min({ratio, bins[0], bins[1]}) < 1 ||
      std::max({ratio, bins[0], bins[1]}) > kMaxCount)
    return node.emitError() << "sampling_ratio and the output's sizes must be "
                            << "from 1 to " << kMaxCount;

  Sizes from = graph.getSizes(x);
  Size count = graph.getSizes(regions)[0];
  bool isShifted = *coordinates == "half_pixel";
  regions = scaleBy(graph, graph.reshape(regions, {count, 4, 1}),
                    node.getFloat("spatial_scale").value_or(1));
  if (isShifted)
    regions = graph.sub(regions, graph.splat(regions, 0.5));
  // The image of a region comes before its rows, as one more axis.
  Value image = toIndex(
      graph, graph.reshape(resolveIndices(graph, node.getInput(2), from[0]),
                           {count, 1, 1}));
  SmallVector<Taps> axes;
  for (int64_t axis : {0, 1}) {
    Value start = graph.slice(regions, 1, 1 - axis, 1);
    axes.push_back(findRegionTaps(
        graph, start, graph.slice(regions, 1, 3 - axis, 1), !isShifted,
        bins[axis] * ratio, 1 + axis, from[kFirstSpatialAxis + axis]));
  }
  Value firstRow = graph.mul(image, toIndex(graph, graph.scalar(from[2])));
  for (Tap &tap : axes.front())
    tap.index = graph.add(tap.index, firstRow);

  // With the channels last, each sample reads whole vectors.
  x = graph.reshape(moveAxis(graph, x, kChannelAxis, 3),
                    {1, 1, from[0] * from[2] * from[3], from[kChannelAxis]});
  auto spread = [&](Value each) { return graph.unsqueeze(each, 3); };
  SmallVector<Value> terms = listTerms(
      graph, axes, ArrayRef(from).take_back(2),
      [&](Value offsets) {
        return graph.create<TakeAlongOp>(x, spread(offsets), 2);
      },
      spread);
  Value samples = *mode == "avg" ? combine<AddOp>(graph, terms)
                                 : combine<MaxOp>(graph, terms);
  return node.yield(
      graph.pool(*mode == "avg" ? ReduceKind::Mean : ReduceKind::Max,
                 moveAxis(graph, samples, 3, kChannelAxis),
                 Window(2, {.size = ratio, .stride = ratio})));
}

ArrayRef<Rule> importer::getSamplingRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"GridSample", 16, 2, importGridSample},
      {"RoiAlign", 10, 3, importRoiAlign},
  });
  return kRules;
}
