//===- WinogradTiles.cpp - One way to tile a convolution ------------------===//

#include "passes/algorithm/WinogradTiles.h"

#include "dialects/nn/Attributes.h"
#include "lib/Support.h"
#include "lib/nest/WorkloadNest.h"
#include "lib/window/Winograd.h"
#include "passes/algorithm/WinogradGuard.h"
#include "passes/support/Costs.h"
#include "passes/support/Expand.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether any bytes fit in 16 bits once they are transformed.
static bool fitsInShorts(const Shape &tile, const Shape &sizes) {
  if (!Winograd::isExact(tile, sizes))
    return false;
  double largest = -INT8_MIN;
  for (auto [outputs, size] : llvm::zip(tile, sizes)) {
    double most = 0;
    for (const auto &row : Winograd(outputs, size, /*inIntegers=*/true).kernel)
      most = std::max(most, llvm::sum_of(llvm::map_range(row, [](double entry) {
                        return std::abs(entry);
                      })));
    largest *= most;
  }
  return largest <= INT16_MAX;
}

WinogradTiles::WinogradTiles(const Workload &conv, Shape tileSizes)
    : conv(conv), inIntegers(conv.multiplies(ElementType::U8, ElementType::I8)),
      tile(std::move(tileSizes)), phases(tile.size(), 1),
      transformed(conv.window), direct(tile.size()), before(conv.shapes[0]),
      weights(conv.shapes[1]), after(conv.shapes[2]) {
  for (auto [i, axis] : llvm::enumerate(transformed)) {
    size_t dim = kFirstSpatialAxis + i;
    if (tile[i] == 1) {
      std::swap(axis, direct[i]);
      continue;
    }
    if (axis.stride > 1) {
      phases[i] = axis.stride;
      axis = {divCeil(axis.size, axis.stride)};
    }
    points *= tile[i] + axis.size - 1;
    weights[dim] = 1;
    before[dim] = after[dim] =
        divCeil(after[dim], tile[i] * axis.dilation) * axis.dilation;
  }
  before[kChannelAxis] *= points * product(phases);
  weights[0] *= points;
  weights[1] *= product(phases);
  after[kChannelAxis] *= points;
}

std::vector<Shape> WinogradTiles::list(const Workload &conv, int64_t points) {
  const Window &window = conv.window;
  constexpr std::array<int64_t, 4> kPointCounts{1, 4, 6, 8};
  std::vector<Shape> tiles;
  forEachIndex(
      Shape(window.size(), kPointCounts.size()), [&](const Shape &choice) {
        Shape tile, counts, sizes;
        for (auto [axis, index] : llvm::zip(window, choice)) {
          int64_t count = counts.emplace_back(kPointCounts[index]);
          int64_t size = divCeil(axis.size, axis.stride);
          sizes.push_back(index ? size : 1);
          tile.push_back(index ? count - size + 1 : 1);
          if (index && ((axis.stride > 1 && axis.dilation * conv.groups > 1) ||
                        (points && count != points) ||
                        !Winograd::exists(tile.back(), size)))
            return;
        }
        // The errors of the axes multiply, so 8 points are for one axis alone.
        if (product(counts) > 1 &&
            product(counts) <=
                (llvm::is_contained(counts, 8) ? 8 : Winograd::kMaxPoints) &&
            (!conv.multiplies(ElementType::U8, ElementType::I8) ||
             fitsInShorts(tile, sizes)))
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

int64_t WinogradTiles::getLargestSum() const {
  int64_t scale = 1;
  for (auto [outputs, axis] : llvm::zip(tile, transformed))
    scale *= Winograd(outputs, axis.size, /*inIntegers=*/true).scale;
  return ExactDivision(scale).getLimit();
}

double WinogradTiles::estimate(const Target &target) const {
  if (!target.allows(Algorithm::Winograd) ||
      !llvm::all_of(std::array{before, weights, after}, isWithinLimit))
    return std::numeric_limits<double>::infinity();
  // The image that the tiles cover, with no regard for its borders.
  auto cover = [&](Shape shape) {
    shape[kChannelAxis] /= points;
    for (auto [i, size] : llvm::enumerate(tile))
      shape[kFirstSpatialAxis + i] *= size;
    return shape;
  };
  using Kind = Workload::Kind;
  std::vector<Workload> steps{
      {Kind::Conv, {before, weights, after}, direct, points * conv.groups},
      {Kind::Winograd, {cover(before), before}, transformed},
      {Kind::Winograd, {after, cover(after)}, transformed}};
  steps[0].name = ConvOp::getOperationName();
  steps[1].name = WinogradInputOp::getOperationName();
  steps[2].name = WinogradOutputOp::getOperationName();
  if (inIntegers) {
    using enum ElementType;
    steps[0].types = {I16, I16, I32};
    steps[1].types = {U8, I16};
    steps[2].types = {I32, I32};
  }
  // Each phase reads every line of the image, and writes its share.
  if (product(phases) > 1)
    steps.insert(steps.end(), 2,
                 {.shapes = {conv.shapes[0], cover(before)},
                  .name = SliceOp::getOperationName().str()});
  double cost = inIntegers ? 0 : WinogradGuard(conv, tile).estimate(target);
  for (const Workload &step : steps)
    cost += getLeastCost(target, step);
  return cost;
}

int64_t WinogradTiles::getGrowth() const {
  return product(weights) *
         byteWidth(inIntegers ? ElementType::I16 : ElementType::F32);
}

/// Pads the data or the filter, and joins its phases along the channels.
/// `positions` has the sizes of the result for the data, and none for a filter.
Value WinogradTiles::splitPhases(PlainBuilder &graph, Value value,
                                 const Sizes &positions) const {
  if (product(phases) == 1)
    return value;
  Shape shape = getShape(value), pads(2 * shape.size());
  Sizes extents(tile.size());
  // A negative pad crops, so the phases start that much later.
  Shape starts(tile.size());
  for (auto [i, count] : llvm::enumerate(phases)) {
    size_t dim = kFirstSpatialAxis + i;
    if (count == 1)
      continue;
    const WindowAxis &axis = conv.window[i];
    extents[i] =
        transformed[i].size + (positions.empty() ? 0 : positions[dim] - 1);
    int64_t before = positions.empty() ? 0 : axis.padBefore;
    pads[dim] = std::max<int64_t>(before, 0);
    starts[i] = pads[dim] - before;
    // The last window ends within the pad, and whole phases a little later.
    pads[shape.size() + dim] = std::max<int64_t>(
        extents[i].isConstant()
            ? extents[i].getConstantPart() * count - shape[dim] - before
            : axis.padAfter + transformed[i].size * count - axis.size,
        0);
  }
  if (llvm::any_of(pads, std::identity()))
    value = graph.create<PadOp>(value, pads, 0.0);
  SmallVector<Value> parts;
  forEachIndex(phases, [&](const Shape &phase) {
    Value &part = parts.emplace_back(value);
    for (auto [i, count] : llvm::enumerate(phases))
      if (count > 1)
        part = graph.slice(part, kFirstSpatialAxis + static_cast<int64_t>(i),
                           starts[i] + phase[i], extents[i], count);
  });
  return graph.concat(parts, kChannelAxis);
}

/// From `[O, I, taps...]` to `[points * O, I, direct taps...]`.
Value WinogradTiles::transformKernel(PlainBuilder &graph, Value kernel) const {
  std::vector<Winograd> axes;
  // The transformed axes go first, where one matrix product reaches them all.
  Shape counts, sizes, order, others{0, 1};
  for (auto [i, axis] : llvm::enumerate(transformed)) {
    axes.emplace_back(tile[i], axis.size, inIntegers);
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
  Value taps =
      graph.reshape(graph.transpose(kernel, order), {product(sizes), -1});
  // Such small integers are exact in floats too.
  Builder types(graph.getContext());
  if (inIntegers)
    taps = mark(graph.castTo(taps, types.getF32Type()), kWinogradAttr);
  Value sums =
      mark(graph.create<MatMulOp>(graph.constant(std::move(matrix)), taps),
           kWinogradAttr);
  return graph.reshape(
      inIntegers ? graph.castTo(sums, types.getI16Type()) : sums, weights);
}

Value WinogradTiles::build(PlainBuilder &graph, ConvOp op, const Sizes &sizes,
                           const Target &target) const {
  Value isSmall = buildIsSmall(graph, sizes, target);
  auto fast = [&] { return buildTiles(graph, op, sizes, isSmall); };
  if (!inIntegers)
    return WinogradGuard(conv, tile).build(graph, op, isSmall, fast);
  if (!isSmall)
    return fast();
  return buildFallback(graph, op, graph.compare(Predicate::Equal, isSmall, 0),
                       fast);
}

/// The rows of a product that take as long as the reading of its weights.
static int64_t countRowsForEachRead(const Target &target) {
  // A target prices weights from main memory, but a cache often holds them.
  constexpr double kShareFromMemory = 0.5;
  constexpr int64_t kSide = 512;
  auto getCost = [&](int64_t rows) {
    return getLeastCost(
        target, {.kind = Workload::Kind::MatMul,
                 .shapes = {{rows, kSide}, {kSide, kSide}, {rows, kSide}},
                 .name = MatMulOp::getOperationName().str()});
  };
  double rows = kShareFromMemory * kSide * getCost(1) / getCost(kSide);
  return rows < kSide ? std::llround(rows) : 0;
}

/// An open image may be so small that most of its tiles is padding, or that the
/// enlarged weights take longer to read than the direct sum to compute.
Value WinogradTiles::buildIsSmall(PlainBuilder &graph, const Sizes &sizes,
                                  const Target &target) const {
  Size pixels = product(llvm::drop_begin(sizes, kFirstSpatialAxis));
  if (pixels.isConstant())
    return nullptr;
  auto isBelow = [&](const Size &count, int64_t limit) {
    return graph.compare(Predicate::Less,
                         graph.createSized<IotaOp>(nullptr, {count, 1}),
                         static_cast<double>(limit));
  };
  auto taps = static_cast<int64_t>(countTaps(transformed));
  int64_t fewest = std::max(product(tile) * 3 / 2,
                            countRowsForEachRead(target) * product(weights) /
                                product(conv.shapes[1]));
  return graph.create<MaxOp>(isBelow(pixels, points / taps + 1),
                             isBelow(sizes[0] * pixels, fewest));
}

/// Tiles that overhang read zeros, and pads of two values would take a copy. So
/// the pad of a zero point is extended, as what is exact may read anything
/// there.
Value WinogradTiles::readData(PlainBuilder &graph, ConvOp op,
                              const Sizes &sizes) const {
  Value data = graph.read(op, 0);
  auto pad = data.getDefiningOp<PadOp>();
  if (!inIntegers || !pad || !hasPlainLayouts(pad) || product(phases) > 1)
    return splitPhases(graph, data, sizes);
  Shape pads = pad.getPads().vec();
  for (auto [i, outputs] : llvm::enumerate(tile))
    if (size_t dim = kFirstSpatialAxis + i;
        outputs > 1 && sizes[dim].isConstant())
      pads[sizes.size() + dim] += after[dim] * outputs - conv.shapes[2][dim];
  return graph.create<PadOp>(pad.getInput(), pads, pad.getValue());
}

Value WinogradTiles::buildTiles(PlainBuilder &graph, ConvOp op,
                                const Sizes &sizes, Value isSmall) const {
  const Shape &input = conv.shapes[0], &result = conv.shapes[2];
  Value filter = transformKernel(
      graph, splitPhases(graph, graph.read(op, 1), /*positions=*/{}));
  Value data = readData(graph, op, sizes);
  // Pads crop the overhang of the tiles, or slices do where it is open.
  Window writing = transformed;
  for (auto [i, axis] : llvm::enumerate(writing)) {
    size_t dim = kFirstSpatialAxis + i;
    axis.padBefore = 0;
    axis.padAfter =
        sizes[dim].isConstant() ? after[dim] * tile[i] - result[dim] : 0;
  }
  WindowAttrs from(op.getContext(), transformed), to(op.getContext(), writing);
  Value products = graph.conv(
      graph.create<WinogradInputOp>(data, from.strides, from.dilations,
                                    from.pads, from.size.asArrayRef(), tile),
      filter, direct, points * op.getGroups());
  auto heir = products.getDefiningOp<ConvOp>();
  heir.setKind(heir.inferKind());
  heir->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  heir->removeDiscardableAttr(kTypicalAttr);
  heir->setDiscardableAttr(
      kWinogradAttr,
      DenseI64ArrayAttr::get(
          op.getContext(),
          {input[kChannelAxis], result[kChannelAxis], op.getGroups()}));
  // The kernel then skips the sum, and so does not read its weights.
  if (isSmall)
    products =
        graph.create<SelectOp>(isSmall, graph.splat(products, 0), products);
  Value whole = graph.create<WinogradOutputOp>(
      products, to.strides, to.dilations, to.pads, to.size.asArrayRef(), tile);
  for (auto [i, outputs] : llvm::enumerate(tile))
    if (auto dim = static_cast<int64_t>(kFirstSpatialAxis + i);
        outputs > 1 && !sizes[dim].isConstant())
      whole = graph.slice(whole, dim, 0, sizes[dim], 1);
  return whole;
}
