//===- LowerReductions.cpp - Pools and reductions as linalg.generic -------===//

#include "passes/linalg/Lowering.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The value that `kind` ignores. Integers saturate to their own limits.
static double getIdentity(ReduceKind kind, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  bool isUnsigned = type.isInteger(1) || type.isInteger(8);
  if (kind == ReduceKind::Min)
    return kInfinity;
  return kind == ReduceKind::Max && !isUnsigned ? -kInfinity : 0;
}

static Value materialize(TensorBuilder &b, OpFoldResult size) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
}

/// Within a body, how many taps of the window at `loop` lie in `[low, high)`.
static Value countTaps(TensorBuilder &b, const WindowAxis &axis, int64_t loop,
                       int64_t low, Value high) {
  // Tap t is at start + t * dilation, so ceil((x - start) / dilation) taps lie
  // before x, clamped to the size of the window.
  Value position = linalg::IndexOp::create(b, loop);
  Value start = arith::SubIOp::create(
      b, arith::MulIOp::create(b, position, b.index(axis.stride)),
      b.index(axis.padBefore + axis.dilation - 1));
  auto countBefore = [&](Value limit) -> Value {
    Value distance = arith::MaxSIOp::create(
        b, arith::SubIOp::create(b, limit, start), b.index(0));
    return arith::MinSIOp::create(
        b, b.createOrFold<arith::DivSIOp>(distance, b.index(axis.dilation)),
        b.index(axis.size));
  };
  Value all = countBefore(high);
  return arith::SubIOp::create(b, all, countBefore(b.index(low)));
}

static Value divideByTaps(TensorBuilder &b, PoolOp op, Value sums) {
  Layout layout = getResultLayout(op);
  Window window = op.getWindow();
  TensorBuilder::Sizes extents = b.getSizes(op.getInput());
  return b.map(sums, [&](TensorBuilder &body, ValueRange elements) {
    Value count = body.index(1);
    for (auto [slot, axis] : llvm::enumerate(window)) {
      int dim = layout.outerDim(kFirstSpatialAxis + slot);
      bool seesPads = !op.getCountPads() && (axis.padBefore || axis.padAfter);
      Value taps = body.index(axis.size);
      if (seesPads || op.getCeilMode()) {
        Value end = body.createOrFold<arith::AddIOp>(
            materialize(body, extents[dim]),
            body.index(seesPads ? 0 : axis.padAfter));
        taps = countTaps(body, axis, dim, seesPads ? 0 : -axis.padBefore, end);
      }
      count = body.createOrFold<arith::MulIOp>(count, taps);
    }
    return buildDivide(body, elements[0],
                       buildCast(body, count, elements[0].getType()));
  });
}

Value relayout::lower(TensorBuilder &b, PoolOp op) {
  Layout layout = getResultLayout(op);
  Window window = op.getWindow(), padded = window;
  Type type = op.getType().getElementType();
  TensorBuilder::Sizes sizes = b.getSizes(op.getType(), [&](int64_t dim) {
    OpFoldResult extent = b.getSize(op.getInput(), dim);
    int slot = layout.dims()[dim].axis - kFirstSpatialAxis;
    return slot < 0 ? extent
                    : countPositions(b, window[slot], extent, op.getCeilMode());
  });

  // The second input only gives the taps' loops their extents.
  TensorBuilder::Indexed input{{}, b.getLoops(layout.physicalRank())};
  TensorBuilder::Indexed taps{
      b.empty(getAsIndexOpFoldResult(b.getContext(), op.getSize()), type), {}};
  for (auto [slot, axis] : llvm::enumerate(padded)) {
    taps.indices.push_back(b.getAffineDimExpr(layout.physicalRank() + slot));
    AffineExpr &index =
        input.indices[layout.outerDim(kFirstSpatialAxis + slot)];
    index = index * axis.stride + taps.indices.back() * axis.dilation;
    if (op.getCeilMode())
      axis.padAfter += axis.stride - 1;
  }
  double identity = getIdentity(op.getKind(), type);
  input.value = b.padWindow(op.getInput(), layout, padded, identity);
  Value result = b.generic(
      {input, taps}, b.filled(sizes, b.scalar(type, identity)),
      [&](TensorBuilder &body, ValueRange elements) {
        return buildCombine(body, op.getKind(), elements[2], elements[0]);
      });
  tag(result, "pool", layout);
  if (op.getKind() == ReduceKind::Mean)
    result = divideByTaps(b, op, result);
  // Only a dilated window can miss the input, and so leave a lane not zero.
  return op.getDilations() ? b.zeroUnusedLanes(result, layout) : result;
}

namespace {
/// The loops of a reduction whose result keeps each reduced dimension as 1.
struct ReducedLoops {
  ReducedLoops(TensorBuilder &b, Value value, const Layout &layout,
               ArrayRef<int64_t> axes)
      : input{value, b.getLoops(layout.physicalRank())},
        sizes(b.getSizes(value)) {
    unsigned next = layout.physicalRank();
    for (auto [dim, entry] : llvm::enumerate(layout.dims())) {
      if (!llvm::is_contained(axes, entry.axis))
        continue;
      input.indices[dim] = b.getAffineDimExpr(next++);
      sizes[dim] = b.getIndexAttr(1);
    }
  }

  Value getIndex(TensorBuilder &body, int dim) const {
    return linalg::IndexOp::create(
        body, cast<AffineDimExpr>(input.indices[dim]).getPosition());
  }

  TensorBuilder::Indexed input;
  TensorBuilder::Sizes sizes;
};
} // namespace

static Value buildReduction(TensorBuilder &b, ReduceKind kind,
                            const ReducedLoops &loops) {
  Type type = getElementTypeOrSelf(loops.input.value);
  return b.generic(
      {loops.input},
      b.filled(loops.sizes, b.scalar(type, getIdentity(kind, type))),
      [&](TensorBuilder &body, ValueRange elements) {
        return buildCombine(body, kind, elements[1], elements[0]);
      });
}

Value relayout::lower(TensorBuilder &b, ReduceOp op) {
  Layout layout = getOperandLayout(op);
  Shape shape = getOperandShape(op);
  ReduceKind kind = op.getKind();
  Type type = op.getType().getElementType();
  Value input = op.getInput();
  // Unused lanes are zero, which only a sum ignores.
  if ((kind == ReduceKind::Max || kind == ReduceKind::Min) &&
      llvm::any_of(op.getAxes(),
                   [&](int axis) { return layout.padding(axis); }))
    input =
        b.map(input, [&](TensorBuilder &body, ValueRange elements) -> Value {
          Value isUsed = body.isUsedLane(layout, shape);
          return arith::SelectOp::create(
              body, isUsed, elements[0],
              body.scalar(type, getIdentity(kind, type)));
        });
  Value result = tag(buildReduction(b, kind, {b, input, layout, op.getAxes()}),
                     "reduce", layout);
  if (input != op.getInput())
    return b.zeroUnusedLanes(result, getResultLayout(op));
  if (kind != ReduceKind::Mean)
    return result;

  Value count = b.index(1);
  for (int axis : op.getAxes())
    count = b.createOrFold<arith::MulIOp>(
        count, shape[axis] == kDynamic
                   ? materialize(b, b.getSize(input, layout.outerDim(axis)))
                   : b.index(shape[axis]));
  return b.map(result, [&](TensorBuilder &body, ValueRange elements) {
    return buildDivide(body, elements[0], buildCast(body, count, type));
  });
}

Value relayout::lower(TensorBuilder &b, ArgMaxOp op) {
  Layout layout = getOperandLayout(op);
  ReducedLoops loops(b, op.getInput(), layout, op.getAxis());
  Value largest = buildReduction(b, ReduceKind::Max, loops);

  Type i64 = b.getI64Type();
  ReduceKind kind = op.getLast() ? ReduceKind::Max : ReduceKind::Min;
  Value none = b.scalar(i64, getIdentity(kind, i64));
  return b.generic(
      {loops.input, {largest, b.getLoops(layout.physicalRank())}},
      b.filled(loops.sizes, none),
      [&](TensorBuilder &body, ValueRange elements) {
        Value x = elements[0];
        Value isLargest =
            isa<FloatType>(x.getType())
                ? arith::OrIOp::create(
                      body,
                      buildCompare(body, Predicate::Equal, x, elements[1]),
                      arith::CmpFOp::create(body, arith::CmpFPredicate::UNO, x,
                                            x))
                : buildCompare(body, Predicate::Equal, x, elements[1]);
        Value index = buildCast(
            body, loops.getIndex(body, layout.outerDim(op.getAxis())), i64);
        return buildCombine(
            body, kind, elements[2],
            arith::SelectOp::create(body, isLargest, index, none));
      });
}
