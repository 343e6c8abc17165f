//===- WinogradGuard.cpp - Keeping Winograd's errors local ----------------===//
//
// Winograd's algorithm adds up all inputs of a tile, and relies on those that
// an output does not read to cancel. A NaN or an infinity never does, and a
// huge value leaves its rounding error behind. For tiles of 4 and 3 taps, an
// output shares its tile with at most these inputs:
//
//   . . . o o o . . .      o  its own window      .  the rest of its reach
//
// The *energy* of a pixel is the sum of the squares of its channels, each
// weighted by how much the filter makes of it. An output is *spoiled* if the
// energy within its reach is not finite, or dwarfs that in its own window. So
// is a blank window beside one that is not, and an exact zero stays one. Each
// group of channels has its own energy, lest a large one hide another's fault.
//
// Those sums are small convolutions, one along each axis:
//
//   excess = sum(energy in reach) / ratio - sum(energy in window)
//   result = -limit <= excess <= 0 ? Winograd's : direct convolution
//
// The direct one is marked as rare, and is computed only where it is chosen.
//
//===----------------------------------------------------------------------===//

#include "passes/algorithm/WinogradGuard.h"

#include "dialects/nn/Attributes.h"
#include "lib/Support.h"
#include "passes/support/Costs.h"
#include "passes/support/Decisions.h"
#include "passes/support/Expand.h"
#include "passes/support/Rounding.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// A tile's error is about 2e-6 of its size. With this ratio of energies, or
/// 256 of sizes, that stays within a thousandth of an output's own.
static constexpr double kDwarfingRatio = 0x1p16;
/// An exponential makes a relative error of an absolute one. Windows with more
/// energy than this give outputs above about 100.
static constexpr double kMostEnergyOfExponent = 0x1p17;

Value relayout::mark(Value value, StringRef name) {
  value.getDefiningOp()->setDiscardableAttr(name,
                                            UnitAttr::get(value.getContext()));
  return value;
}

WinogradGuard::WinogradGuard(const Workload &conv, const Shape &tile)
    : conv(conv) {
  // The innermost axis goes first, as its taps straddle cache lines.
  Shape shape = conv.shapes[0];
  shape[kChannelAxis] = conv.groups;
  for (size_t slot : llvm::reverse(llvm::seq(tile.size()))) {
    Window window(tile.size());
    WindowAxis &axis = window[slot] = conv.window[slot];
    int64_t lead = (tile[slot] - 1) * axis.stride;
    // The phases of a stride are padded to one length.
    int64_t trail =
        lead ? lead + roundUp(axis.size, axis.stride) - axis.size : 0;
    axis.size += lead + trail;
    axis.padBefore += lead * axis.dilation;
    axis.padAfter += trail * axis.dilation;

    size_t dim = kFirstSpatialAxis + slot;
    Shape before = shape, stencil(shape.size(), 1);
    shape[dim] = conv.shapes[2][dim];
    shape[kChannelAxis] = stencil[0] = conv.groups * (slot == 0 ? 1 : 2);
    int64_t groups = std::min(before[kChannelAxis], shape[kChannelAxis]);
    stencil[1] = before[kChannelAxis] / groups;
    stencil[dim] = axis.size;
    sums.push_back(
        {{Workload::Kind::Conv, {before, stencil, shape}, window, groups},
         lead,
         conv.window[slot].size});
    sums.back().conv.name = ConvOp::getOperationName();
  }
}

Workload WinogradGuard::getChannelSum() const {
  const Shape &data = conv.shapes[0], &energy = sums[0].conv.shapes[0];
  if (conv.groups == 1)
    return {.shapes = {data, energy},
            .name = ReduceOp::getOperationName().str()};
  Shape ones(data.size(), 1);
  ones[0] = conv.groups;
  ones[1] = conv.shapes[1][1];
  Workload sum{Workload::Kind::Conv,
               {data, ones, energy},
               Window(conv.window.size()),
               conv.groups};
  sum.name = ConvOp::getOperationName();
  return sum;
}

double WinogradGuard::estimate(const Target &target) const {
  double cost = getLeastCost(target, getChannelSum());
  for (const Sum &sum : sums)
    cost += getLeastCost(target, sum.conv);
  return cost;
}

Value WinogradGuard::findEnergy(PlainBuilder &graph, Value data,
                                Value filter) const {
  // As [groups, outputs, inputs, taps].
  const Shape &shape = conv.shapes[1];
  Value sizes = graph.create<AbsOp>(graph.reshape(
      filter, {conv.groups, shape[0] / conv.groups, shape[1], -1}));
  Value weights = graph.create<ReduceOp>(ReduceKind::Max, sizes, Shape{1, 3});
  // A value that could overflow a transform must count, whatever its weights.
  constexpr double kLeastWeight = 0x1p-40;
  weights = graph.create<MaxOp>(weights, graph.splat(weights, kLeastWeight));
  Value weighted = graph.mul(
      data, graph.alongChannels(graph.reshape(weights, {-1}), shape.size()));
  Value squares = graph.mul(weighted, weighted);
  if (conv.groups == 1)
    return graph.create<ReduceOp>(ReduceKind::Sum, squares,
                                  Shape{kChannelAxis});
  Workload sum = getChannelSum();
  Tensor ones(ElementType::F32, sum.shapes[1]);
  for (int64_t i : llvm::seq(ones.size()))
    ones.set(i, 1);
  return mark(graph.conv(squares, graph.constant(ones), sum.window, sum.groups),
              kWinogradAttr);
}

Tensor WinogradGuard::Sum::makeStencil(int64_t groups) const {
  Tensor stencil(ElementType::F32, conv.shapes[1]);
  bool isLast = stencil.shape()[0] == groups;
  int64_t taps = product(llvm::drop_begin(stencil.shape(), kFirstSpatialAxis));
  for (int64_t tap : llvm::seq(taps)) {
    double ofReach = isLast ? 1 / kDwarfingRatio : 1;
    double ofWindow = tap < lead || tap >= lead + size ? 0 : isLast ? -1 : 1;
    for (int64_t group : llvm::seq(groups)) {
      if (stencil.size() == groups * taps) {
        stencil.set(group * taps + tap, ofReach + ofWindow);
      } else {
        stencil.set(2 * group * taps + tap, ofReach);
        stencil.set((2 * group + 1) * taps + tap, ofWindow);
      }
    }
  }
  return stencil;
}

Value WinogradGuard::build(PlainBuilder &graph, ConvOp op, Value isSmall,
                           function_ref<Value()> fast) const {
  Value data = graph.read(op, 0), filter = graph.read(op, 1);
  Value excess = findEnergy(graph, data, filter);
  for (const Sum &sum : sums)
    excess =
        mark(graph.conv(excess, graph.constant(sum.makeStencil(conv.groups)),
                        sum.conv.window, sum.conv.groups),
             kWinogradAttr);
  double limit = feedsExponential(op) ? kMostEnergyOfExponent
                                      : std::numeric_limits<float>::max();
  auto ofAllGroups = [&](ReduceKind kind) -> Value {
    if (conv.groups == 1)
      return excess;
    return graph.create<ReduceOp>(kind, excess, Shape{kChannelAxis});
  };
  Value most = ofAllGroups(ReduceKind::Max),
        least = ofAllGroups(ReduceKind::Min);
  Value isSound = graph.create<MinOp>(
      graph.compare(Predicate::LessOrEqual, most, 0),
      graph.compare(Predicate::GreaterOrEqual, least, -limit));
  if (isSmall)
    isSound = graph.create<SelectOp>(isSmall, graph.splat(isSound, 0), isSound);
  return buildFallback(graph, op, isSound, fast);
}

Value relayout::buildFallback(PlainBuilder &graph, ConvOp op, Value isSound,
                              function_ref<Value()> fast) {
  Value data = graph.read(op, 0);
  Value direct =
      graph.conv(data, graph.read(op, 1), op.getWindow(), op.getGroups());
  auto rare = direct.getDefiningOp<ConvOp>();
  rare.setKind(rare.inferKind());
  return mark(graph.create<SelectOp>(isSound, fast(), mark(direct, kRareAttr)),
              kRareAttr);
}
