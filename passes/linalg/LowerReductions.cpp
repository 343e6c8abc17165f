//===- LowerReductions.cpp - Pools and reductions as linalg.generic -------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/Attributes.h"
#include "lib/window/Padding.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The mean of narrow integers fits their type, though their sum may not.
static Value widenForMean(TensorBuilder &b, ReduceKind kind, Value input) {
  if (kind != ReduceKind::Mean || !getElementTypeOrSelf(input).isInteger())
    return input;
  return b.map(
      input,
      [](TensorBuilder &body, ValueRange elements) {
        return buildCast(body, elements[0], body.getI64Type());
      },
      b.getI64Type());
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
  Type type = op.getType().getElementType();
  return b.map(
      sums,
      [&](TensorBuilder &body, ValueRange elements) {
        Value count = body.index(1);
        for (auto [slot, axis] : llvm::enumerate(window)) {
          int dim = layout.outerDim(kFirstSpatialAxis + slot);
          bool seesPads =
              !op.getCountPads() && (axis.padBefore || axis.padAfter);
          Value taps = body.index(axis.size);
          if (seesPads || op.getCeilMode()) {
            Value end = body.createOrFold<arith::AddIOp>(
                body.materialize(extents[dim]),
                body.index(seesPads ? 0 : axis.padAfter));
            taps =
                countTaps(body, axis, dim, seesPads ? 0 : -axis.padBefore, end);
          }
          count = body.createOrFold<arith::MulIOp>(count, taps);
        }
        Value divisor = buildCast(body, count, elements[0].getType());
        return buildCast(body, buildDivide(body, elements[0], divisor), type);
      },
      type);
}

/// Windows that together do what `window` does, with fewer loads for each of
/// its results. They have no padding, unless the only one is `window` itself.
static std::vector<Window> splitWindow(const Window &window) {
  // What storing a result and starting again is worth, in taps.
  constexpr double kPassTaps = 12;
  // The loads for each result of the last pass.
  auto price = [&](const std::vector<Window> &passes) {
    double cost = 0, results = 1;
    for (const Window &pass : llvm::reverse(passes)) {
      double taps = 1, strides = 1;
      for (const WindowAxis &axis : pass) {
        taps *= static_cast<double>(axis.size);
        strides *= static_cast<double>(axis.stride);
      }
      cost += results * (taps + kPassTaps);
      results *= strides;
    }
    return cost;
  };
  // One axis after another, and a long one as runs and then runs of those.
  std::vector<Window> passes;
  for (auto [slot, axis] : llvm::enumerate(window)) {
    auto along = [&, at = slot](WindowAxis own) {
      Window pass(window.size());
      pass[at] = own;
      return pass;
    };
    std::vector<Window> best{along({axis.size, axis.stride, axis.dilation})};
    for (int64_t run = 2; run * run <= axis.size; ++run) {
      int64_t stride = std::gcd(axis.stride, run * axis.dilation);
      std::vector<Window> two{along({run, stride, axis.dilation}),
                              along({axis.size / run, axis.stride / stride,
                                     run * axis.dilation / stride})};
      if (axis.size % run == 0 && price(two) < price(best))
        best = two;
    }
    if (axis.size > 1 || axis.stride > 1)
      llvm::append_range(passes, best);
  }
  return !passes.empty() && price(passes) < price({window})
             ? passes
             : std::vector(1, window);
}

/// Combines each window of `input`, which is already padded.
static Value buildPool(TensorBuilder &b, ReduceKind kind, Value input,
                       const Layout &layout, const Window &window,
                       const TensorBuilder::Sizes &sizes) {
  // The second input only gives the taps' loops their extents.
  Type type = getElementTypeOrSelf(input);
  TensorBuilder::Indexed data{input, b.getLoops(layout.physicalRank())}, taps;
  TensorBuilder::Sizes counts;
  for (auto [slot, axis] : llvm::enumerate(window)) {
    counts.push_back(b.getIndexAttr(axis.size));
    taps.indices.push_back(b.getAffineDimExpr(layout.physicalRank() + slot));
    AffineExpr &index = data.indices[layout.outerDim(kFirstSpatialAxis + slot)];
    index = index * axis.stride + taps.indices.back() * axis.dilation;
  }
  taps.value = b.empty(counts, type);
  return b.generic({data, taps},
                   b.filled(sizes, b.scalar(type, getIdentity(kind, type))),
                   [&](TensorBuilder &body, ValueRange elements) {
                     return buildCombine(body, kind, elements[2], elements[0]);
                   });
}

Value relayout::lower(TensorBuilder &b, PoolOp op) {
  Layout layout = getResultLayout(op);
  Window window = op.getWindow(), padded = window;
  TensorBuilder::Sizes sizes = buildResultSizes(b, op);
  for (WindowAxis &axis : padded)
    axis.padAfter += op.getCeilMode() ? axis.stride - 1 : 0;
  Value result =
      b.padWindow(widenForMean(b, op.getKind(), op.getInput()), layout, padded,
                  getIdentity(op.getKind(), op.getType().getElementType()));

  std::vector<Window> passes = splitWindow(window);
  for (const Window &pass : ArrayRef(passes).drop_back()) {
    TensorBuilder::Sizes own = b.getSizes(result);
    for (auto [slot, axis] : llvm::enumerate(pass)) {
      OpFoldResult &size = own[layout.outerDim(kFirstSpatialAxis + slot)];
      size = b.compute(
          toAffine(countPositions(axis, Size::symbol(0)), b.getContext()),
          size);
    }
    result = buildPool(b, op.getKind(), result, layout, pass, own);
  }
  result = buildPool(b, op.getKind(), result, layout, passes.back(), sizes);
  tag(result, "pool", layout);
  if (op.getKind() == ReduceKind::Mean)
    result = divideByTaps(b, op, result);
  // Only a dilated window can miss the input, and so leave a lane not zero.
  return op.getDilations() ? b.zeroUnusedLanes(result, layout) : result;
}

namespace {
/// The loops of a reduction whose result keeps each reduced dimension as 1.
struct ReducedLoops {
  ReducedLoops(TensorBuilder &b, Value value, ArrayRef<int64_t> dims)
      : input{value, b.getLoops(std::ssize(getShape(value)))},
        sizes(b.getSizes(value)) {
    unsigned next = sizes.size();
    for (int64_t dim : dims) {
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
                            const ReducedLoops &loops, bool skipsNan = false) {
  Type type = getElementTypeOrSelf(loops.input.value);
  return b.generic(
      {loops.input},
      b.filled(loops.sizes, b.scalar(type, getIdentity(kind, type))),
      [&](TensorBuilder &body, ValueRange elements) {
        Value next = buildCombine(body, kind, elements[1], elements[0]);
        if (skipsNan)
          next.getDefiningOp()->setDiscardableAttr(kSkipsNanAttr,
                                                   body.getUnitAttr());
        return next;
      });
}

/// A running sum loses the low bits of each term once it is large, so a long
/// one is taken in stages, from the innermost dimension.
static Value buildSum(TensorBuilder &b, Value value, ArrayRef<int64_t> dims) {
  constexpr int64_t kLongestRun = 4096;
  Shape shape = getShape(value);
  size_t first = dims.size();
  for (int64_t run = 1; first > 0; --first) {
    // A dynamic dimension has a stage to itself.
    int64_t extent = shape[dims[first - 1]];
    run *= extent == kDynamic ? kLongestRun : extent;
    if (run > kLongestRun)
      break;
  }
  if (first == dims.size() && first > 0) {
    int64_t dim = dims.back(), runs = divCeil(shape[dim], kLongestRun);
    int64_t length = divCeil(shape[dim], runs);
    value = b.expandDim(b.padDim(value, dim, 0, runs * length - shape[dim]),
                        dim, {runs, length});
    value = buildReduction(b, ReduceKind::Sum, {b, value, dim + 1});
    return buildSum(b, b.collapseDims(value, dim, 2), dims);
  }
  value =
      buildReduction(b, ReduceKind::Sum, {b, value, dims.drop_front(first)});
  return first ? buildSum(b, value, dims.take_front(first)) : value;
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
  SmallVector<int64_t> dims;
  for (auto [dim, entry] : llvm::enumerate(layout.dims()))
    if (llvm::is_contained(op.getAxes(), entry.axis))
      dims.push_back(static_cast<int64_t>(dim));
  if (kind == ReduceKind::Max || kind == ReduceKind::Min) {
    Value result = tag(
        buildReduction(b, kind, {b, input, dims}, op->hasAttr(kSkipsNanAttr)),
        "reduce", layout);
    return input == op.getInput()
               ? result
               : b.zeroUnusedLanes(result, getResultLayout(op));
  }
  input = widenForMean(b, kind, input);
  Value result = tag(buildSum(b, input, dims), "reduce", layout);
  if (kind == ReduceKind::Sum)
    return result;

  Value count = b.index(1);
  for (int axis : op.getAxes())
    count = b.createOrFold<arith::MulIOp>(
        count, shape[axis] == kDynamic
                   ? b.materialize(b.getSize(input, layout.outerDim(axis)))
                   : b.index(shape[axis]));
  return b.map(
      result,
      [&](TensorBuilder &body, ValueRange elements) {
        Value divisor = buildCast(body, count, elements[0].getType());
        return buildCast(body, buildDivide(body, elements[0], divisor), type);
      },
      type);
}

Value relayout::lower(TensorBuilder &b, ArgMaxOp op) {
  Layout layout = getOperandLayout(op);
  ReducedLoops loops(b, op.getInput(), layout.outerDim(op.getAxis()));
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
