//===- WinogradSemantics.cpp - What Winograd's transforms compute ---------===//

#include "dialects/interpreter/Semantics.h"
#include "lib/window/Winograd.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using reference::BasicArray;

/// Visits each element of a tile that contributes to each element of `points`,
/// with its index in `plain` and its coefficient.
/// Returns the scale of the outputs.
template <typename Op, typename T, typename Visitor>
static int64_t forEachPair(Op op, const BasicArray<T> &points,
                           const BasicArray<T> &plain, bool isInput,
                           const Visitor &visit) {
  Window window = op.getWindow();
  std::vector<Winograd> axes;
  Shape pointCounts, elementCounts;
  int64_t scale = 1;
  for (auto [tile, size] : llvm::zip(op.getTile(), op.getSize())) {
    scale *= axes.emplace_back(tile, size, std::is_integral_v<T>).scale;
    pointCounts.push_back(tile + size - 1);
    elementCounts.push_back(isInput ? tile + size - 1 : tile);
  }
  Shape pointStrides = rowMajorStrides(pointCounts), place;
  int64_t channels = plain.shape[kChannelAxis];
  forEachIndex(points.shape, [&](const Shape &index) {
    place = index;
    place[kChannelAxis] %= channels;
    forEachIndex(elementCounts, [&](const Shape &element) {
      double coefficient = 1;
      for (auto [i, axis] : llvm::enumerate(window)) {
        int64_t point =
            index[kChannelAxis] / channels / pointStrides[i] % pointCounts[i];
        int64_t position = index[kFirstSpatialAxis + i];
        int64_t first =
            position / axis.dilation * op.getTile()[i] * axis.dilation +
            position % axis.dilation;
        int64_t at = place[kFirstSpatialAxis + i] =
            axis.element(first, element[i]);
        if (at < 0 || at >= plain.shape[kFirstSpatialAxis + i])
          return;
        coefficient *= isInput ? axes[i].input[point][element[i]]
                               : axes[i].output[element[i]][point];
      }
      if (coefficient != 0)
        visit(index, place, static_cast<T>(coefficient));
    });
  });
  return scale;
}

template <typename T>
bool reference::runWinograd(Operation *op, const BasicArray<T> &input,
                            BasicArray<T> &result) {
  if (auto forward = dyn_cast<WinogradInputOp>(op)) {
    forEachPair(forward, result, input, /*isInput=*/true,
                [&](const Shape &point, const Shape &element, T coefficient) {
                  result[point] += coefficient * input[element];
                });
    return true;
  }
  auto backward = dyn_cast<WinogradOutputOp>(op);
  if (!backward)
    return false;
  ExactDivision division(
      forEachPair(backward, input, result, /*isInput=*/false,
                  [&](const Shape &point, const Shape &element, T coefficient) {
                    result[element] += coefficient * input[point];
                  }));
  if constexpr (std::is_integral_v<T>)
    for (T &element : result.data)
      element = division.apply(element);
  return true;
}

template bool reference::runWinograd(Operation *, const Array &, Array &);
template bool reference::runWinograd(Operation *, const IntegerArray &,
                                     IntegerArray &);
