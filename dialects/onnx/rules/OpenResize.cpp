//===- OpenResize.cpp - Resizing from or to an open size ------------------===//

#include "dialects/onnx/rules/OpenResize.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

SmallVector<Value> importer::getCubicWeights(SizedBuilder &graph,
                                             Value fraction, double a) {
  auto evaluate = [&](Value x, std::array<double, 4> coefficients) {
    Value sum = graph.splat(x, coefficients[0]);
    for (double coefficient : llvm::drop_begin(coefficients)) {
      sum = graph.mul(sum, x);
      sum = graph.add(sum, graph.splat(x, coefficient));
    }
    return sum;
  };
  std::array<double, 4> outer{a, -2 * a, a, 0}, inner{a + 2, -a - 3, 0, 1};
  Value rest = graph.sub(graph.splat(fraction, 1), fraction);
  return {evaluate(fraction, outer), evaluate(fraction, inner),
          evaluate(rest, inner), evaluate(rest, outer)};
}

/// As `getPositions`, in the f32 arithmetic that ONNX defines. A fixed point
/// then holds each position exactly, unless that is close to 0.
static std::pair<Value, Value>
computePositions(SizedBuilder &graph, const ResizedAxis &axis, StringRef mode) {
  constexpr int64_t kDenominator = 1 << 24;
  Value scale = axis.computed, list = graph.iota(0, axis.to);
  auto toFloat = [&](Value x) { return graph.castTo(x, scale.getType()); };
  Value half = graph.splat(scale, 0.5), x = toFloat(list);
  x = graph.div(mode == "asymmetric" ? x : graph.add(x, half), scale);
  if (mode == "half_pixel_symmetric") {
    Value from = toFloat(graph.scalar(axis.from));
    Value kept =
        graph.div(toFloat(graph.scalar(axis.to)), graph.mul(scale, from));
    x = graph.add(x, graph.mul(graph.mul(from, half),
                               graph.sub(graph.splat(scale, 1), kept)));
  }
  if (mode != "asymmetric" && mode != "tf_half_pixel_for_nn")
    x = graph.sub(x, half);
  if (mode == "pytorch_half_pixel")
    x = graph.mul(x, toFloat(graph.scalar(graph.min(axis.to, 2) - 1)));
  return {graph.castTo(scaleBy(graph, x, kDenominator), list.getType()),
          graph.scalar(kDenominator)};
}

/// Where each element of the result samples the input, as a list of numerators
/// and their denominator. Integers keep the choice of the nearest one exact.
static std::pair<Value, Value>
getPositions(SizedBuilder &graph, const ResizedAxis &axis, StringRef mode) {
  Value list = graph.iota(0, axis.to), one = graph.splat(list, 1);
  if (mode == "align_corners")
    return {graph.mul(list, graph.scalar(axis.from - 1)),
            graph.create<MaxOp>(graph.scalar(axis.to - 1), one)};
  if (axis.computed)
    return computePositions(graph, axis, mode);
  Size origin = axis.bottom - axis.top;
  if (mode == "asymmetric")
    origin = 0;
  if (mode == "tf_half_pixel_for_nn")
    origin = axis.bottom;
  if (mode == "half_pixel_symmetric")
    origin += axis.from * axis.top - axis.to * axis.bottom;
  list = graph.mul(list, graph.scalar(2 * axis.bottom));
  list = graph.add(list, graph.scalar(origin));
  if (mode == "pytorch_half_pixel")
    list = graph.mul(list, graph.create<MinOp>(graph.scalar(axis.to - 1), one));
  return {list, graph.scalar(2 * axis.top)};
}

FailureOr<Value> importer::resizeOpenAxis(Node &node, SizedBuilder &graph,
                                          Value x, const ResizedAxis &axis,
                                          StringRef mode,
                                          const Resampling &how) {
  using enum Resampling::Filter;
  if (holdsIntegers(x) && how.interpolates())
    return node.emitError() << "only the mode 'nearest' resizes integers";
  if (axis.from == 1) {
    Sizes sizes = graph.getSizes(x);
    sizes[axis.axis] = axis.to;
    return graph.broadcast(x, sizes);
  }
  if (mode == "align_corners" &&
      (axis.computed || axis.from * axis.top != axis.to * axis.bottom))
    return refuseOpenSize(node.getLoc());

  auto [top, bottom] = getPositions(graph, axis, mode);
  auto constant = [&, like = top](double value) {
    return graph.splat(like, value);
  };
  // No position is below -1, and division rounds towards 0.
  auto floorOf = [&](Value a, Value b) {
    Value shifted = graph.div(graph.add(a, b), b);
    return graph.sub(shifted, constant(1));
  };
  auto read = [&](Value index) {
    index = graph.create<MaxOp>(index, constant(0));
    index = graph.castTo(index, IntegerType::get(graph.getContext(), 32));
    return graph.create<GatherOp>(x, index, axis.axis);
  };
  if (!how.interpolates()) {
    // The others are floors too, of a position that is moved by 1/2 or 1.
    Value twice = graph.add(top, top), whole = graph.add(bottom, bottom);
    if (how.filter != Floor)
      twice = graph.add(twice, how.filter == Ceil ? whole : bottom);
    if (how.filter == Ceil || how.filter == RoundDown)
      twice = graph.sub(twice, constant(1));
    return read(floorOf(twice, whole));
  }

  Value first = floorOf(top, bottom);
  Type real = Float32Type::get(graph.getContext());
  Value fraction = graph.castTo(graph.sub(top, graph.mul(first, bottom)), real);
  fraction = graph.div(fraction, graph.castTo(bottom, real));
  SmallVector<Value> weights, indices;
  if (how.filter == Cubic)
    weights = getCubicWeights(graph, fraction, how.cubicCoefficient);
  else
    weights = {graph.sub(graph.splat(fraction, 1), fraction), fraction};
  Value total;
  for (auto [tap, weight] : llvm::enumerate(weights)) {
    Value index = indices.emplace_back(graph.add(
        first, constant(static_cast<double>(tap) - (how.filter == Cubic))));
    if (!how.excludeOutside)
      continue;
    Value zero = graph.splat(weight, 0);
    weight = graph.create<SelectOp>(isNegative(graph, index), zero, weight);
    weight =
        graph.create<SelectOp>(graph.create<CompareOp>(Predicate::Less, index,
                                                       graph.scalar(axis.from)),
                               weight, zero);
    total = total ? graph.add(total, weight) : weight;
  }
  Value sum;
  for (auto [index, weight] : llvm::zip(indices, weights)) {
    Value share =
        graph.castTo(total ? graph.div(weight, total) : weight, x.getType());
    share = graph.along(share, axis.axis, getRank(x));
    Value term = graph.mul(read(index), share);
    sum = sum ? graph.add(sum, term) : term;
  }
  return sum;
}
