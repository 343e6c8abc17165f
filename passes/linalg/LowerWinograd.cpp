//===- LowerWinograd.cpp - Winograd's transforms as linalg.generic --------===//
//
// One iteration transforms one tile. The op has an input for each element that
// it reads and a result for each that it writes, and a concat joins the
// results.
//
//===----------------------------------------------------------------------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/Attributes.h"
#include "lib/window/Winograd.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
using Row = std::vector<double>;
} // namespace

/// `sum + factor * x`, where a null sum is 0.
static Value addScaled(TensorBuilder &b, Value sum, double factor, Value x) {
  if (sum && factor == -1)
    return buildSubtract(b, sum, x);
  if (factor != 1)
    x = buildMultiply(b, x, b.scalar(x.getType(), factor));
  return sum ? buildCombine(b, ReduceKind::Sum, sum, x) : x;
}

static Value dot(TensorBuilder &b, const Row &row, ArrayRef<Value> values) {
  // A term whose coefficient is 1 starts the sum without a multiplication.
  Value sum;
  for (bool isOne : {true, false})
    for (auto [factor, x] : llvm::zip(row, values))
      if (factor != 0 && (factor == 1) == isOne)
        sum = addScaled(b, sum, factor, x);
  return sum;
}

/// The rows for points p and -p are `even + p * odd` and `even - p * odd`.
static SmallVector<Value> applyInput(TensorBuilder &b, const Winograd &winograd,
                                     ArrayRef<Value> elements) {
  const Winograd::Matrix &rows = winograd.input;
  SmallVector<Value> points{dot(b, rows.front(), elements)};
  for (size_t point = 1; point + 1 < rows.size(); point += 2) {
    double p = winograd.output[1][point];
    Row evenRow(rows.size()), oddRow(rows.size());
    for (auto [i, factor] : llvm::enumerate(rows[point]))
      (i % 2 ? oddRow : evenRow)[i] = i % 2 ? factor / p : factor;
    Value even = dot(b, evenRow, elements), odd = dot(b, oddRow, elements);
    points.append({addScaled(b, even, p, odd), addScaled(b, even, -p, odd)});
  }
  points.push_back(dot(b, rows.back(), elements));
  return points;
}

/// Points p and -p enter even outputs by their sum, and odd ones by their
/// difference.
static SmallVector<Value> applyOutput(TensorBuilder &b,
                                      const Winograd &winograd,
                                      ArrayRef<Value> points) {
  SmallVector<Value> folded(points), elements;
  for (size_t point = 1; point + 1 < points.size(); point += 2) {
    folded[point] = addScaled(b, points[point], 1, points[point + 1]);
    folded[point + 1] = addScaled(b, points[point], -1, points[point + 1]);
  }
  for (auto [i, original] : llvm::enumerate(winograd.output)) {
    Row row = original;
    for (size_t point = 1; point + 1 < points.size(); point += 2)
      std::tie(row[point + i % 2], row[point + 1 - i % 2]) =
          std::pair(original[point], 0.0);
    elements.push_back(dot(b, row, folded));
  }
  return elements;
}

static Value divideExactly(TensorBuilder &b, Value multiple, int64_t divisor) {
  ExactDivision division(divisor);
  Type type = multiple.getType();
  return arith::ShRSIOp::create(
      b, addScaled(b, nullptr, division.inverse, multiple),
      b.scalar(type, division.shift));
}

/// Transforms a row-major tile along each axis in turn.
template <typename Op>
static SmallVector<Value> transformTile(TensorBuilder &b, Op op, Shape shape,
                                        SmallVector<Value> values) {
  Type type = getElementTypeOrSelf(op.getType());
  for (Value &value : values)
    value = buildCast(b, value, type);
  bool isInput = isa<WinogradInputOp>(*op);
  int64_t scale = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1)
      continue;
    Winograd winograd(op.getTile()[axis], op.getSize()[axis], type.isInteger());
    scale *= winograd.scale;
    int64_t count = shape[axis], stride = rowMajorStrides(shape)[axis];
    int64_t lines = product(shape) / count;
    shape[axis] = isInput ? count : op.getTile()[axis];
    SmallVector<Value> next(product(shape));
    for (int64_t line = 0; line < lines; ++line) {
      auto at = [&](int64_t i, int64_t length) {
        return (line / stride * length + i) * stride + line % stride;
      };
      auto from = llvm::map_to_vector(
          llvm::seq(count), [&](int64_t i) { return values[at(i, count)]; });
      for (auto [i, value] :
           llvm::enumerate(isInput ? applyInput(b, winograd, from)
                                   : applyOutput(b, winograd, from)))
        next[at(i, shape[axis])] = value;
    }
    values = std::move(next);
  }
  if (!isInput && scale > 1)
    for (Value &value : values)
      value = divideExactly(b, value, scale);
  return values;
}

template <typename Op>
static Shape countPoints(Op op) {
  Shape counts;
  for (auto [tile, size] : llvm::zip(op.getTile(), op.getSize()))
    counts.push_back(tile + size - 1);
  return counts;
}

/// Builds the generic op, whose results have `sizes`, and joins them along
/// `dim`.
template <typename Op>
static Value buildTransform(TensorBuilder &b, Op op, Value source,
                            SmallVector<AffineMap> maps,
                            const TensorBuilder::Sizes &sizes, int64_t count,
                            int64_t dim) {
  SmallVector<Value> inputs(maps.size(), source);
  SmallVector<Value> inits(count,
                           b.empty(sizes, getElementTypeOrSelf(op.getType())));
  maps.append(count, b.getMultiDimIdentityMap(sizes.size()));
  auto generic = linalg::GenericOp::create(
      b, ValueRange(inits).getTypes(), inputs, inits, maps,
      SmallVector<utils::IteratorType>(sizes.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange elements) {
        TensorBuilder body(loc, builder);
        linalg::YieldOp::create(body, transformTile(body, op, countPoints(op),
                                                    elements.drop_back(count)));
      });
  tag(generic.getResult(0), op->getName().stripDialect(), getResultLayout(op));
  if (isa<WinogradInputOp>(*op))
    generic->setDiscardableAttr(kDeferredAttr, b.getUnitAttr());
  return tensor::ConcatOp::create(b, dim, generic.getResults());
}

namespace {
/// The dimensions of a tensor of points: the channels' outer one is split into
/// points and channels, and each spatial one into tiles and phases.
struct PointDims {
  explicit PointDims(const Layout &layout) {
    for (auto [axis, block] : layout.dims()) {
      first.push_back(count);
      count += !block && axis != 0 ? 2 : 1;
    }
    point = first[layout.outerDim(kChannelAxis)];
  }

  /// For each dimension of the layout, the first of those that it becomes.
  Shape first;
  int64_t point, count = 0;
};
} // namespace

/// The sizes of those dimensions, for points of the sizes `physical`.
static TensorBuilder::Sizes
getPointSizes(TensorBuilder &b, const TensorBuilder::Sizes &physical,
              const Layout &layout, const Window &window, int64_t points) {
  TensorBuilder::Sizes sizes;
  for (auto [size, entry] : llvm::zip(physical, layout.dims())) {
    if (entry.block || entry.axis == 0) {
      sizes.push_back(size);
      continue;
    }
    int64_t inner = entry.axis == kChannelAxis
                        ? *getConstantIntValue(size) / points
                        : window[entry.axis - kFirstSpatialAxis].dilation;
    sizes.append({b.compute(b.getAffineSymbolExpr(0).floorDiv(inner), size),
                  b.getIndexAttr(inner)});
  }
  return sizes;
}

Value relayout::lower(TensorBuilder &b, WinogradInputOp op) {
  Layout layout = getResultLayout(op);
  Window window = op.getWindow();
  Shape counts = countPoints(op), tiles = getResultShape(op),
        extents = getOperandShape(op);
  TensorBuilder::Sizes physical = buildResultSizes(b, op);
  // Where the overhang is dynamic, the pad allows for the largest.
  for (auto [i, axis] : llvm::enumerate(window))
    axis.padAfter = extents[kFirstSpatialAxis + i] == kDynamic
                        ? axis.padAfter + op.getTile()[i] * axis.dilation - 1
                        : tiles[kFirstSpatialAxis + i] * op.getTile()[i] +
                              axis.span() - 1 - axis.padBefore -
                              extents[kFirstSpatialAxis + i];

  PointDims dims(layout);
  SmallVector<AffineExpr> loops = b.getLoops(dims.count);
  SmallVector<AffineMap> maps;
  forEachIndex(counts, [&](const Shape &element) {
    SmallVector<AffineExpr> indices;
    for (auto [entry, loop] : llvm::zip(layout.dims(), dims.first)) {
      int slot = entry.axis - kFirstSpatialAxis;
      if (slot < 0)
        indices.push_back(loops[loop + (loop == dims.point)]);
      else
        indices.push_back((loops[loop] * op.getTile()[slot] + element[slot]) *
                              window[slot].dilation +
                          loops[loop + 1]);
    }
    maps.push_back(AffineMap::get(dims.count, 0, indices, b.getContext()));
  });
  TensorBuilder::Sizes sizes =
      getPointSizes(b, physical, layout, window, product(counts));
  sizes[dims.point] = b.getIndexAttr(1);
  Value points =
      buildTransform(b, op, b.padWindow(op.getInput(), layout, window, 0), maps,
                     sizes, product(counts), dims.point);
  for (auto [dim, entry] : llvm::enumerate(layout.dims()))
    if (!entry.block && entry.axis != 0)
      points = b.collapseDims(points, dim, 2);
  return points;
}

Value relayout::lower(TensorBuilder &b, WinogradOutputOp op) {
  Layout layout = getResultLayout(op);
  Window window = op.getWindow();
  int64_t count = product(countPoints(op));
  PointDims dims(layout);
  TensorBuilder::Sizes sizes =
      getPointSizes(b, b.getSizes(op.getInput()), layout, window, count);
  Value points = op.getInput();
  SmallVector<int64_t> physical = decomposeMixedValues(sizes).first;
  for (auto [entry, dim] : llvm::zip(layout.dims(), dims.first))
    if (!entry.block && entry.axis != 0)
      points = b.expandDim(points, dim, {physical[dim], physical[dim + 1]});

  SmallVector<AffineMap> maps;
  for (int64_t point = 0; point < count; ++point) {
    SmallVector<AffineExpr> indices = b.getLoops(dims.count);
    indices[dims.point] = b.getAffineConstantExpr(point);
    maps.push_back(AffineMap::get(dims.count, 0, indices, b.getContext()));
  }
  sizes[dims.point] = b.getIndexAttr(1);
  Value result = b.expandDim(buildTransform(b, op, points, maps, sizes,
                                            product(op.getTile()), dims.point),
                             dims.point, op.getTile().vec());

  // Each axis of the tile moves between its axis's tiles and phases.
  auto moved = [&](int64_t dim) {
    return dim < dims.point ? dim : dim + std::ssize(window) - 1;
  };
  SmallVector<int64_t> order;
  for (auto [entry, dim] : llvm::zip(layout.dims(), dims.first)) {
    if (entry.axis >= kFirstSpatialAxis)
      order.append({moved(dim), dims.point + entry.axis - kFirstSpatialAxis,
                    moved(dim + 1)});
    else
      order.push_back(moved(dim + (dim == dims.point)));
  }
  result = b.transpose(result, order);
  for (auto [dim, entry] : llvm::enumerate(layout.dims()))
    if (entry.axis >= kFirstSpatialAxis)
      result = b.collapseDims(result, dim, 3);
  for (WindowAxis &axis : window)
    axis.padAfter = -axis.padAfter;
  return b.padWindow(result, layout, window, 0);
}
