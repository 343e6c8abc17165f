//===- WinogradTiles.cpp - One way to tile a convolution ------------------===//

#include "passes/algorithm/WinogradTiles.h"

#include "passes/support/Expand.h"
#include "lib/Support.h"
#include "lib/window/Winograd.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// More points lose too much accuracy, and no longer fit in registers at all.
static constexpr int64_t kMaxPoints = 36;

WinogradTiles::WinogradTiles(ConvOp op, Shape tileSizes)
    : op(op), tile(std::move(tileSizes)),
      input(withTypicalExtents(getOperandShape(op, 0))),
      kernel(op.getWorkload().shapes[1]),
      result(withTypicalExtents(getResultShape(op))),
      transformed(op.getWindow()), direct(transformed.size()), before(input),
      weights(kernel), after(result) {
  for (auto [i, axis] : llvm::enumerate(transformed)) {
    size_t dim = kFirstSpatialAxis + i;
    if (tile[i] == 1) {
      std::swap(axis, direct[i]);
      continue;
    }
    points *= tile[i] + axis.size - 1;
    weights[dim] = 1;
    before[dim] = after[dim] =
        divCeil(result[dim], tile[i] * axis.dilation) * axis.dilation;
  }
  before[kChannelAxis] *= points;
  weights[0] *= points;
  after[kChannelAxis] *= points;
}

std::vector<Shape> WinogradTiles::list(const Window &window, int64_t points) {
  constexpr std::array<int64_t, 4> kPointCounts{1, 4, 6, 8};
  std::vector<Shape> tiles;
  forEachIndex(
      Shape(window.size(), kPointCounts.size()), [&](const Shape &choice) {
        Shape tile, counts;
        for (auto [axis, index] : llvm::zip(window, choice)) {
          int64_t count = counts.emplace_back(kPointCounts[index]);
          tile.push_back(index ? count - axis.size + 1 : 1);
          if (index && (axis.stride > 1 || (points && count != points) ||
                        !Winograd::exists(tile.back(), axis.size)))
            return;
        }
        // The errors of the axes multiply, so 8 points are for one axis alone.
        if (product(counts) > 1 &&
            product(counts) <= (llvm::is_contained(counts, 8) ? 8 : kMaxPoints))
          tiles.push_back(tile);
      });
  auto countDirect = [](const Shape &tile) { return llvm::count(tile, 1); };
  if (points && !tiles.empty())
    std::erase_if(tiles, [&, fewest = countDirect(std::ranges::min(
                                 tiles, {}, countDirect))](const Shape &tile) {
      return countDirect(tile) > fewest;
    });
  return tiles;
}

std::array<Workload, 3> WinogradTiles::getWorkloads() const {
  // The image that the tiles cover, with no regard for its borders.
  auto cover = [&](Shape shape) {
    shape[kChannelAxis] /= points;
    for (auto [i, size] : llvm::enumerate(tile))
      shape[kFirstSpatialAxis + i] *= size;
    return shape;
  };
  return {{{Workload::Kind::Winograd, {cover(before), before}, transformed},
           {Workload::Kind::Conv,
            {before, weights, after},
            direct,
            points * ConvOp(op).getGroups()},
           {Workload::Kind::Winograd, {after, cover(after)}, transformed}}};
}

int64_t WinogradTiles::getGrowth() const {
  return (product(weights) - product(kernel)) * int64_t{sizeof(float)};
}

/// From `[O, I, taps...]` to `[points * O, I, direct taps...]`.
Value WinogradTiles::transformKernel(PlainBuilder &graph) {
  std::vector<Winograd> axes;
  // The transformed axes go first, where one matrix product reaches them all.
  Shape counts, sizes, order, others{0, 1};
  for (auto [i, axis] : llvm::enumerate(transformed)) {
    axes.emplace_back(tile[i], axis.size);
    counts.push_back(tile[i] + axis.size - 1);
    sizes.push_back(axis.size);
    (tile[i] > 1 ? order : others)
        .push_back(kFirstSpatialAxis + static_cast<int64_t>(i));
  }
  llvm::append_range(order, others);
  Tensor matrix(ElementType::F32, {points, product(sizes)});
  int64_t next = 0;
  forEachIndex(counts, [&](const Shape &point) {
    forEachIndex(sizes, [&](const Shape &tap) {
      double entry = 1;
      for (size_t i = 0; i < axes.size(); ++i)
        entry *= axes[i].kernel[point[i]][tap[i]];
      matrix.set(next++, entry);
    });
  });
  Value taps = graph.reshape(graph.transpose(graph.read(op, 1), order),
                             {product(sizes), -1});
  Value sums = graph.create<MatMulOp>(graph.constant(std::move(matrix)), taps);
  sums.getDefiningOp()->setDiscardableAttr(kWinogradAttr,
                                           UnitAttr::get(op.getContext()));
  return graph.reshape(sums, weights);
}

Value WinogradTiles::build(PlainBuilder &graph) {
  Value filter = transformKernel(graph), data = graph.read(op, 0);
  // Pads crop the overhang of the tiles.
  Window writing = transformed;
  for (auto [i, axis] : llvm::enumerate(writing)) {
    size_t dim = kFirstSpatialAxis + i;
    axis.padBefore = 0;
    axis.padAfter = after[dim] * tile[i] - result[dim];
  }
  WindowAttrs from(op.getContext(), transformed), to(op.getContext(), writing);
  Value products = graph.conv(
      graph.create<WinogradInputOp>(data, from.strides, from.dilations,
                                    from.pads, from.size.asArrayRef(), tile),
      filter, direct, points * op.getGroups());
  auto conv = products.getDefiningOp<ConvOp>();
  conv.setKind(conv.inferKind());
  conv->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  conv->setDiscardableAttr(
      kWinogradAttr,
      DenseI64ArrayAttr::get(
          op.getContext(),
          {input[kChannelAxis], result[kChannelAxis], op.getGroups()}));
  return graph.create<WinogradOutputOp>(products, to.strides, to.dilations,
                                        to.pads, to.size.asArrayRef(), tile);
}
