//===- OpenTiling.cpp - Cutting a loop of open extent into tiles ----------===//

#include "passes/cpu/OpenTiling.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace relayout;

/// Adds `limit` to a list of which only the largest counts.
static void keepLargest(Sizes &limits, const Size &limit) {
  if (llvm::any_of(limits,
                   [&](const Size &other) { return isAtMost(limit, other); }))
    return;
  llvm::erase_if(limits,
                 [&](const Size &other) { return isAtMost(other, limit); });
  limits.push_back(limit);
}

/// Within a piece, the step is `tile * steps` plus the piece's origin. Take two
/// pieces of tiles of 4 steps, from tile 2 at step 10 and from tile 5 at step
/// 40. Their origins are 2 and 20, so this is `4 * tile + (tile < 5 ? 2 : 20)`.
/// An affine expression has no such choice. But `tile - 5`, divided by a number
/// that is past any tile, rounds down to -1 before tile 5 and to 0 from there
/// on. So each piece takes back that multiple of its change of origin.
AffineExpr OpenTiling::Segment::getFirstStep(AffineExpr tile) const {
  constexpr int64_t kPastAnyTile = int64_t{1} << 32;
  auto getOrigin = [&](const Piece &piece) {
    return piece.step - piece.tile * steps;
  };
  AffineExpr sum = tile * steps + getOrigin(pieces.back());
  for (auto [before, piece] : llvm::zip(pieces, llvm::drop_begin(pieces)))
    sum = sum + (tile - piece.tile).floorDiv(kPastAnyTile) *
                    (getOrigin(piece) - getOrigin(before));
  return sum;
}

OpenTiling::Span
OpenTiling::findInterior(const OpenNest &nest, size_t loop, int64_t lanes,
                         ArrayRef<const OpenBound *> candidates) {
  // The interior starts at the largest of one list, and ends at the negative of
  // the largest of the other. Both count steps.
  Sizes starts{0}, ends{-divFloor(nest.extents[loop], lanes)};
  for (const OpenBound *bound : candidates) {
    OpenLinear others = bound->index;
    Size stride = others[loop];
    if (stride == 0 || !stride.isConstant())
      continue;
    others.set(loop, 0);
    OpenInterval rest = nest.getRange(others);
    OpenInterval allowed{-rest.least, bound->limit - 1 - rest.most};
    if (isAtMost(stride, 0))
      std::tie(allowed, stride) = std::pair(allowed * -1, -stride);
    keepLargest(starts, divCeil(allowed.least, stride * lanes));
    keepLargest(ends, -divFloor(divFloor(allowed.most, stride) + 1, lanes));
    bounds.push_back(bound);
  }

  ImplicitLocOpBuilder &b = invariants.b;
  Value last = invariants.getValue(divCeil(nest.extents[loop], lanes));
  Value start = invariants.getValue(0), end = last;
  for (const Size &limit : starts)
    start = b.createOrFold<arith::MaxSIOp>(start, invariants.getValue(limit));
  if (starts != Sizes{0})
    start = b.createOrFold<arith::MinSIOp>(start, last);
  for (const Size &limit : ends)
    end = b.createOrFold<arith::MinSIOp>(end, invariants.getValue(-limit));
  if (starts != Sizes{0} || ends != Sizes{-divFloor(nest.extents[loop], lanes)})
    end = b.createOrFold<arith::MaxSIOp>(end, start);
  return {start, end};
}

/// The loop over the taps of a dilated window, if `bound` is that of one.
static std::optional<size_t> findDilatedTaps(const OpenNest &nest,
                                             const Schedule &schedule,
                                             size_t loop,
                                             const OpenBound &bound) {
  constexpr int64_t kLeastDilation = 3, kMostTaps = 7;
  auto others = llvm::filter_to_vector(
      llvm::seq(bound.index.strides.size()),
      [&](size_t other) { return other != loop && bound.index[other] != 0; });
  if (others.size() != 1 || others[0] < nest.parallelLoops ||
      others[0] >= nest.extents.size())
    return std::nullopt;
  size_t taps = others[0];
  Size stride = bound.index[loop], dilation = bound.index[taps];
  if (!isStatic(toShape({stride, dilation, nest.extents[taps]})) ||
      !isAtMost(1, stride) || !isAtMost(kLeastDilation * stride, dilation) ||
      !isAtMost(nest.extents[taps], kMostTaps) ||
      schedule.lanes[loop] * schedule.lanes[taps] * schedule.tile[taps] > 1)
    return std::nullopt;
  return taps;
}

std::vector<OpenTiling::Span> OpenTiling::cutAtTaps(const OpenNest &nest,
                                                    size_t loop, size_t taps) {
  ImplicitLocOpBuilder &b = invariants.b;
  const auto &[index, limit] = *bounds.front();
  const Size &extent = nest.extents[loop];
  Value first = invariants.getValue(0), last = invariants.getValue(extent);
  SmallVector<Value> cuts{first};
  for (int64_t tap : llvm::seq(nest.extents[taps].getConstantPart())) {
    for (const Size &edge : {Size(0), limit}) {
      Size step = divCeil(edge - index.offset - tap * index[taps], index[loop]);
      if (isAtMost(step, 0) || isAtMost(extent, step))
        continue;
      // It sinks to its place in the sorted list.
      Value cut =
          b.createOrFold<arith::MinSIOp>(invariants.getValue(step), last);
      cut = b.createOrFold<arith::MaxSIOp>(cut, first);
      for (Value &other : llvm::drop_begin(cuts))
        std::tie(other, cut) =
            std::pair(b.createOrFold<arith::MinSIOp>(other, cut),
                      b.createOrFold<arith::MaxSIOp>(other, cut));
      cuts.push_back(cut);
    }
  }
  cuts.push_back(last);
  std::vector<Span> spans;
  for (auto [from, to] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    spans.emplace_back(from, to);
  return spans;
}

/// For each size, how many tiles of it best cover each length below twice the
/// largest. Each step has `width` accumulators, and single steps take the rest.
static std::vector<Shape> tabulateCovers(ArrayRef<int64_t> sizes,
                                         int64_t width) {
  // Fewer accumulators than this wait for their own results.
  constexpr int64_t kBusyAccumulators = 8, kOverhead = 2;
  auto getCost = [&](int64_t size) {
    return std::max(size * width, kBusyAccumulators) + kOverhead;
  };
  int64_t lengths = 2 * sizes.front();
  std::vector<Shape> counts(sizes.size(), Shape(lengths));
  Shape costs(lengths);
  for (int64_t length = 1; length < lengths; ++length) {
    costs[length] = length * getCost(1) + 1;
    for (auto [number, size] : llvm::enumerate(sizes)) {
      if (size > length ||
          costs[length - size] + getCost(size) >= costs[length])
        continue;
      costs[length] = costs[length - size] + getCost(size);
      for (Shape &column : counts)
        column[length] = column[length - size];
      ++counts[number][length];
    }
  }
  return counts;
}

/// Adds a segment for each of `sizes`, from the largest. What they leave of a
/// span is at its end.
void OpenTiling::cover(MutableArrayRef<Span> spans, ArrayRef<int64_t> sizes,
                       int64_t width, Knowledge knowledge) {
  ImplicitLocOpBuilder &b = invariants.b;
  auto apply = [&]<typename Op>(Op, Value x, int64_t constant) {
    return b.createOrFold<Op>(x, invariants.getValue(constant));
  };
  // For each span, the tiles of each size.
  std::vector<SmallVector<Value>> counts;
  std::vector<Shape> table = tabulateCovers(sizes, width);
  for (auto [from, to] : spans) {
    Value length = b.createOrFold<arith::SubIOp>(to, from);
    SmallVector<Value> &own = counts.emplace_back();
    own.push_back(apply(arith::DivUIOp(), length, sizes[0]));
    if (sizes.size() == 1)
      continue;
    Value whole = apply(arith::MaxSIOp(), apply(arith::SubIOp(), own[0], 1), 0);
    Value rest = b.createOrFold<arith::SubIOp>(
        length, apply(arith::MulIOp(), whole, sizes[0]));
    own.clear();
    for (const Shape &column : table)
      own.push_back(vector::ExtractOp::create(
          b, arith::ConstantOp::create(b, b.getIndexVectorAttr(column)),
          OpFoldResult(rest)));
    own[0] = b.createOrFold<arith::AddIOp>(own[0], whole);
  }
  for (auto [number, size] : llvm::enumerate(sizes)) {
    Segment &segment = segments.emplace_back(Segment{{}, {}, size, knowledge});
    for (auto [span, own] : llvm::zip(spans, counts)) {
      segment.pieces.push_back(
          {invariants.getExpr(count), invariants.getExpr(span.first)});
      count = b.createOrFold<arith::AddIOp>(count, own[number]);
      span.first = size == 1 ? span.second
                             : b.createOrFold<arith::AddIOp>(
                                   span.first,
                                   apply(arith::MulIOp(), own[number], size));
    }
    segment.end = invariants.getExpr(count);
  }
}

/// Each size of tile costs its share of code, and the sizes of two open loops
/// multiply. They repay that most where each tile is a pass over the weights.
static Shape chooseSizes(const OpenNest &nest, const Schedule &schedule,
                         size_t loop) {
  int64_t largest = schedule.tile[loop];
  Shape sizes{largest};
  auto isTiledOpen = [&](size_t inner) {
    return schedule.tile[inner] > 1 && !nest.extents[inner].isConstant();
  };
  if (!nest.reduces() || loop >= nest.parallelLoops ||
      llvm::any_of(llvm::seq(loop + 1, nest.parallelLoops), isTiledOpen))
    return sizes;
  for (int64_t size :
       schedule.lanes[loop] > 1
           ? Shape{divCeil(largest, 2)}
           : Shape{divCeil(2 * largest, 3), largest / 2, largest / 4})
    if (size > 1 && size < sizes.back())
      sizes.push_back(size);
  return sizes;
}

OpenTiling::OpenTiling(Invariants &invariants, const OpenNest &nest,
                       const Schedule &schedule, size_t loop,
                       ArrayRef<const OpenBound *> candidates,
                       ArrayRef<const OpenBound *> skippable)
    : count(invariants.getValue(0)), invariants(invariants) {
  int64_t lanes = schedule.lanes[loop];
  Shape sizes = chooseSizes(nest, schedule, loop);
  int64_t width = std::max<int64_t>(
      product(ArrayRef(schedule.tile).take_front(nest.parallelLoops)) /
          sizes[0],
      1);
  if (candidates.size() == 1 && llvm::is_contained(skippable, candidates[0]))
    if (auto taps = findDilatedTaps(nest, schedule, loop, *candidates[0])) {
      bounds = {candidates[0]};
      std::vector<Span> spans = cutAtTaps(nest, loop, *taps);
      cover(spans, sizes, width, Knowledge::SameForEachStep);
      if (sizes[0] > 1)
        cover(spans, 1, width, Knowledge::SameForEachStep);
      return;
    }

  Span interior = findInterior(nest, loop, lanes, candidates);
  SmallVector<Span> borders;
  if (!isZeroInteger(interior.first))
    borders.emplace_back(invariants.getValue(0), interior.first);
  cover(interior, sizes, width, Knowledge::AllHold);
  Value last = invariants.getValue(divCeil(nest.extents[loop], lanes));
  if (interior.first != last)
    borders.emplace_back(interior.first, last);
  if (!borders.empty())
    cover(borders, 1, width, Knowledge::Nothing);
}
