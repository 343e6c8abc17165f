//===- Idioms.cpp - Ops that front ends spell out as several --------------===//

#include "passes/raise/Raising.h"
#include "passes/support/Evaluator.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The op that makes `value`, if it is an `Op` in plain layouts.
template <typename Op>
static Op madeBy(Value value) {
  auto op = value ? value.getDefiningOp<Op>() : nullptr;
  return op && hasPlainLayouts(op) ? op : nullptr;
}

static Value skipReshape(Value value) {
  auto reshape = madeBy<ReshapeOp>(value);
  return reshape ? reshape.getInput() : value;
}

/// The operand of a commutative op that is not the constant `number`.
static Value getOtherThan(Operation *op, double number) {
  for (unsigned index : {0, 1})
    if (op && getSplatNumber(op->getOperand(index)) == number)
      return op->getOperand(1 - index);
  return nullptr;
}

/// Whether `value` is floats, and `op` does not broadcast it.
static bool isWholeOf(Operation *op, Value value) {
  return value && value.getType() == op->getResult(0).getType() &&
         isa<FloatType>(getElementTypeOrSelf(value));
}

// Each idiom returns its op's replacement. If it does not match, it builds
// nothing and returns null.

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

static Value findRelu(GraphBuilder &graph, MaxOp op) {
  Value x = getOtherThan(op, 0);
  return isWholeOf(op, x) ? graph.create<ReluOp>(x) : nullptr;
}

/// `!c ? a : b` is `c ? b : a`.
static Value findInversion(GraphBuilder &graph, SelectOp op) {
  auto test = madeBy<CompareOp>(op.getCondition());
  Value inverse = test && test.getPredicate() == Predicate::Equal
                      ? getOtherThan(test, 0)
                      : nullptr;
  if (!inverse || inverse.getType() != test.getType())
    return nullptr;
  return graph.create<SelectOp>(inverse, op.getRhs(), op.getLhs());
}

/// `x < 0 ? slope * x : x`, in either order.
static Value findLeakyRelu(GraphBuilder &graph, SelectOp op) {
  auto test = madeBy<CompareOp>(op.getCondition());
  if (!test || test.getPredicate() == Predicate::Equal ||
      getSplatNumber(test.getRhs()) != 0)
    return nullptr;
  bool testsBelow = test.getPredicate() == Predicate::Less ||
                    test.getPredicate() == Predicate::LessOrEqual;
  Value x = test.getLhs(), below = testsBelow ? op.getLhs() : op.getRhs();
  if (!isWholeOf(op, x) || (testsBelow ? op.getRhs() : op.getLhs()) != x)
    return nullptr;
  auto scaled = madeBy<MulOp>(below);
  if (!isWholeOf(op, below) || !scaled ||
      !llvm::is_contained(scaled.getOperands(), x))
    return nullptr;
  return graph.create<PReluOp>(x, scaled.getOperand(scaled.getLhs() == x));
}

/// `x < c ? c : x` and `x > c ? c : x`, for a constant `c`.
static Value findClamp(GraphBuilder &graph, SelectOp op) {
  auto test = madeBy<CompareOp>(op.getCondition());
  std::optional<double> bound = getSplatNumber(op.getLhs());
  Value x = op.getRhs();
  if (!test || test.getPredicate() == Predicate::Equal || !bound ||
      test.getLhs() != x || getSplatNumber(test.getRhs()) != bound ||
      !isWholeOf(op, x))
    return nullptr;
  if (test.getPredicate() == Predicate::Less ||
      test.getPredicate() == Predicate::LessOrEqual)
    return graph.create<MaxOp>(x, op.getLhs());
  return graph.create<MinOp>(x, op.getLhs());
}

/// `1 / (1 + exp(-x))`
static Value findSigmoid(GraphBuilder &graph, DivOp op) {
  auto exp = madeBy<ExpOp>(getOtherThan(madeBy<AddOp>(op.getRhs()), 1));
  auto negation = exp ? madeBy<NegOp>(exp.getInput()) : nullptr;
  if (!negation || getSplatNumber(op.getLhs()) != 1 || !isWholeOf(op, negation))
    return nullptr;
  return graph.create<SigmoidOp>(negation.getInput());
}

/// The reduction of `input` that `value` is, perhaps reshaped there and back.
static ReduceOp getReductionOf(Value value, Value input, ReduceKind kind) {
  auto reduce = madeBy<ReduceOp>(skipReshape(value));
  return reduce && reduce.getKind() == kind && reduce.getInput() == input &&
                 reduce.getType() == value.getType()
             ? reduce
             : nullptr;
}

/// `e / sum(e)`, where `e = exp(x - max(x))`.
static Value findSoftmax(GraphBuilder &graph, DivOp op) {
  auto exp = madeBy<ExpOp>(op.getLhs());
  auto shifted = exp ? madeBy<SubOp>(exp.getInput()) : nullptr;
  if (!shifted)
    return nullptr;
  ReduceOp sum = getReductionOf(op.getRhs(), exp, ReduceKind::Sum);
  ReduceOp max =
      getReductionOf(shifted.getRhs(), shifted.getLhs(), ReduceKind::Max);
  if (!sum || !max || sum.getAxes() != max.getAxes() ||
      sum.getAxes().size() != 1)
    return nullptr;
  return graph.create<SoftmaxOp>(shifted.getLhs(), sum.getAxes()[0],
                                 /*log=*/false);
}

//===----------------------------------------------------------------------===//
// Means
//===----------------------------------------------------------------------===//

/// TOSA reduces one axis at a time.
static Value findJointReduction(GraphBuilder &graph, ReduceOp op) {
  auto inner = madeBy<ReduceOp>(op.getInput());
  if (!inner || !inner->hasOneUse() || inner.getKind() != op.getKind() ||
      op.getKind() == ReduceKind::Mean)
    return nullptr;
  Shape axes;
  std::ranges::set_union(inner.getAxes(), op.getAxes(),
                         std::back_inserter(axes));
  return graph.create<ReduceOp>(op.getKind(), inner.getInput(), axes);
}

/// A sum over its count, or times the reciprocal of that.
template <typename Op>
static Value findMean(GraphBuilder &graph, Op op) {
  auto sum = madeBy<ReduceOp>(skipReshape(op.getLhs()));
  if (!sum || sum.getKind() != ReduceKind::Sum || !isWholeOf(op, op.getLhs()) ||
      (sum != op.getLhs().getDefiningOp() &&
       llvm::count(getShape(op), kDynamic) > 1))
    return nullptr;
  Shape extents;
  for (int64_t axis : sum.getAxes())
    extents.push_back(getShape(sum.getInput())[axis]);
  if (!isStatic(extents))
    return nullptr;
  auto count = static_cast<double>(product(extents));
  if (getSplatNumber(op.getRhs()) !=
      (isa<DivOp>(op) ? count
                      : roundTo(*getElementType(op.getType()), 1 / count)))
    return nullptr;
  return graph.reshape(
      graph.create<ReduceOp>(ReduceKind::Mean, sum.getInput(), sum.getAxes()),
      getShape(op));
}

/// Whether `divisors`, broadcast to the result of `pool`, count the taps of
/// each window that are on the input.
static bool countsTapsInside(PoolOp pool, const Tensor &divisors) {
  Window window = pool.getWindow();
  Shape input = getShape(pool.getInput()), shape = divisors.shape();
  shape.insert(shape.begin(), input.size() - shape.size(), 1);
  Shape strides = rowMajorStrides(shape), all = getShape(pool);
  std::copy_n(shape.begin(), kFirstSpatialAxis, all.begin());
  bool matches = isStatic(all);
  if (matches)
    forEachIndex(all, [&](const Shape &index) {
      int64_t count = 1, offset = 0;
      for (auto [dim, i] : llvm::enumerate(index))
        offset += shape[dim] == 1 ? 0 : i * strides[dim];
      for (auto [axis, position, extent] :
           llvm::zip(window, ArrayRef(index).drop_front(kFirstSpatialAxis),
                     ArrayRef(input).drop_front(kFirstSpatialAxis)))
        count *= llvm::count_if(llvm::seq(axis.size), [&](int64_t tap) {
          int64_t element = axis.element(position, tap);
          return element >= 0 && element < extent;
        });
      matches &= divisors.get(offset) == static_cast<double>(count);
    });
  return matches;
}

static Value findAveragePool(GraphBuilder &graph, DivOp op) {
  auto pool = madeBy<PoolOp>(op.getLhs());
  if (!pool || pool.getKind() != ReduceKind::Sum || pool.getCeilMode() ||
      !isWholeOf(op, pool) || !isConstant(op.getRhs()))
    return nullptr;
  FailureOr<Tensor> divisors = evaluate(op.getRhs());
  if (failed(divisors))
    return nullptr;
  bool countsPads = llvm::all_of(llvm::seq(divisors->size()), [&](int64_t i) {
    return divisors->get(i) == static_cast<double>(product(pool.getSize()));
  });
  if (!countsPads && !countsTapsInside(pool, *divisors))
    return nullptr;
  return graph.pool(ReduceKind::Mean, pool.getInput(), pool.getWindow(),
                    /*ceilMode=*/false, countsPads && pool.getPads());
}

/// Builds `value` in the type of the tensor that was widened for it, if it is
/// a variance: squared distances from a mean, summed and scaled. Without a
/// `graph` it only checks, and returns that tensor.
static Value narrowVariance(GraphBuilder *graph, Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !isNNOp(op) || !hasPlainLayouts(op))
    return nullptr;
  if (auto square = dyn_cast<MulOp>(op);
      square && square.getLhs() == square.getRhs()) {
    auto centered = madeBy<SubOp>(square.getLhs());
    auto widened = centered ? madeBy<CastOp>(centered.getLhs()) : nullptr;
    ReduceOp mean =
        widened ? getReductionOf(centered.getRhs(), widened, ReduceKind::Mean)
                : nullptr;
    if (!mean || !graph)
      return mean ? widened.getInput() : nullptr;
    Value x = widened.getInput(),
          distance = graph->sub(x, graph->cloneWith(mean, x));
    // This takes off what rounding the mean to f32 has left of it.
    distance = graph->sub(distance, graph->cloneWith(mean, distance));
    return graph->mul(distance, distance);
  }
  std::optional<double> factor =
      isa<MulOp, DivOp>(op) ? getSplatNumber(op->getOperand(1)) : std::nullopt;
  Value inner = factor || isa<ReduceOp, ReshapeOp, SqrtOp>(op)
                    ? narrowVariance(graph, op->getOperand(0))
                    : nullptr;
  if (!inner || !graph)
    return inner;
  SmallVector<Value> operands{inner};
  if (factor)
    operands.push_back(
        graph->splat(inner, *factor, getShape(op->getOperand(1))));
  return graph->cloneWith(op, operands);
}

/// PyTorch takes the variance of `f32` in `f64`. Once the mean is subtracted
/// twice, `f32` is accurate enough however large that is.
static Value findWideVariance(GraphBuilder &graph, CastOp op) {
  Value x =
      op.getTo().isF32() ? narrowVariance(nullptr, op.getInput()) : nullptr;
  return x && getElementTypeOrSelf(x) == op.getTo()
             ? narrowVariance(&graph, op.getInput())
             : nullptr;
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// A slice that only takes some padding off again.
static Value findShorterPad(GraphBuilder &graph, SliceOp op) {
  auto pad = madeBy<PadOp>(op.getInput());
  int64_t axis = op.getAxis();
  if (!pad || op.getStep() != 1 || pad.getType().isDynamicDim(axis))
    return nullptr;
  Shape pads = pad.getPads();
  int64_t &before = pads[axis], &after = pads[axis + pad.getType().getRank()];
  before -= op.getStart();
  after -= pad.getType().getDimSize(axis) - op.getStart() - op.getExtent();
  return before < 0 || after < 0
             ? nullptr
             : graph.create<PadOp>(pad.getInput(), pads, pad.getValue());
}

/// Padding that a maximum's initial value hides may as well be its own.
static Value findHiddenPad(GraphBuilder &graph, MaxOp op) {
  constexpr double kLowest = -std::numeric_limits<double>::infinity();
  auto pool = madeBy<PoolOp>(op.getLhs());
  auto pad = pool ? madeBy<PadOp>(pool.getInput()) : nullptr;
  if (!pad || pool.getKind() != ReduceKind::Max || pad.getValue() == kLowest ||
      !(pad.getValue() <= getSplatNumber(op.getRhs()).value_or(kLowest)))
    return nullptr;
  Value padded = graph.create<PadOp>(pad.getInput(), pad.getPads(), kLowest);
  return graph.create<MaxOp>(graph.cloneWith(pool, padded), op.getRhs());
}

/// A convolution of an image with zeros between its elements is a transposed
/// one, whose kernel is mirrored and has its two kinds of channel swapped.
static Value findTransposedConv(GraphBuilder &graph, ConvOp op) {
  auto spread = madeBy<OverlapAddOp>(op.getInput());
  if (!spread || product(spread.getSize()) != 1)
    return nullptr;
  Window window = op.getWindow();
  for (auto [axis, gaps] : llvm::zip(window, spread.getWindow())) {
    if (axis.stride != 1 || gaps.padBefore > 0 || gaps.padAfter > 0)
      return nullptr;
    axis.stride = gaps.stride;
    axis.padBefore = axis.span() - 1 + gaps.padBefore - axis.padBefore;
    axis.padAfter = axis.span() - 1 + gaps.padAfter - axis.padAfter;
  }

  Value kernel = op.getKernel();
  for (auto [slot, axis] : llvm::enumerate(window)) {
    Shape mirror(axis.size);
    std::iota(mirror.rbegin(), mirror.rend(), 0);
    kernel = graph.create<GatherOp>(kernel, graph.indices(mirror),
                                    kFirstSpatialAxis + slot);
  }
  int64_t groups = op.getGroups();
  Shape shape = getShape(kernel);
  int64_t outputs = shape[0] / groups, inputs = shape[1];
  kernel = graph.transpose(graph.reshape(kernel, {groups, outputs, inputs, -1}),
                           {0, 2, 1, 3});
  shape[0] = groups * inputs;
  shape[1] = outputs;
  return graph.convTranspose(spread.getInput(), graph.reshape(kernel, shape),
                             window, groups);
}

/// Equal convolutions of consecutive slices of one image, joined again, are one
/// grouped convolution. TOSA has no other way to write it.
static Value findGroupedConv(GraphBuilder &graph, ConcatOp op) {
  SmallVector<Value> kernels, biases;
  ConvOp first;
  Value image;
  int64_t reached = 0;
  for (Value part : op.getInputs()) {
    if (auto biased = madeBy<AddOp>(part)) {
      Shape shape(op.getType().getRank(), 1);
      shape[kChannelAxis] = getShape(part)[kChannelAxis];
      if (getShape(biased.getRhs()) != shape || !part.hasOneUse())
        return nullptr;
      biases.push_back(biased.getRhs());
      part = biased.getLhs();
    }
    auto conv = madeBy<ConvOp>(part);
    auto slice = conv ? madeBy<SliceOp>(conv.getInput()) : nullptr;
    if (!slice)
      return nullptr;
    first = first ? first : conv;
    image = image ? image : slice.getInput();
    if (!conv->hasOneUse() || slice.getInput() != image ||
        slice.getAxis() != kChannelAxis || slice.getStart() != reached ||
        slice.getStep() != 1 || conv.getGroups() != 1 ||
        conv.getWindow() != first.getWindow() ||
        conv.getKernel().getType() != first.getKernel().getType())
      return nullptr;
    reached += slice.getExtent();
    kernels.push_back(conv.getKernel());
  }
  if (op.getAxis() != kChannelAxis ||
      reached != getShape(image)[kChannelAxis] ||
      (!biases.empty() && biases.size() != kernels.size()))
    return nullptr;
  Value result = graph.conv(image, graph.concat(kernels, 0), first.getWindow(),
                            std::ssize(kernels));
  return biases.empty() ? result
                        : graph.add(result, graph.concat(biases, kChannelAxis));
}

template <typename Op>
static LogicalResult
replaceIdiom(Op op, PatternRewriter &rewriter, const Decisions &decisions,
             Value (*find)(GraphBuilder &, Op), StringRef remark) {
  GraphBuilder graph(rewriter, op.getLoc());
  Value found = hasPlainLayouts(op) ? find(graph, op) : nullptr;
  if (!found)
    return rewriter.notifyMatchFailure(op, "is not the idiom");
  if (!remark.empty())
    decisions.made(op.getLoc(), remark);
  inheritAttributes(op, found.getDefiningOp());
  rewriter.replaceOp(op, found);
  return success();
}

void relayout::populateIdiomPatterns(RewritePatternSet &patterns,
                                     const Decisions &decisions) {
  auto add = [&]<typename Op>(Value (*find)(GraphBuilder &, Op),
                              StringRef remark = "") {
    addPattern(patterns, replaceIdiom<Op>, decisions, find, remark);
  };
  add(findRelu);
  add(findInversion);
  add(findLeakyRelu);
  add(findClamp);
  add(findSigmoid);
  add(findSoftmax);
  add(findJointReduction);
  add(findMean<DivOp>);
  add(findMean<MulOp>);
  add(findAveragePool);
  add(findWideVariance, "computed a variance in f32, not f64");
  add(findShorterPad);
  add(findHiddenPad);
  add(findTransposedConv, "found a transposed convolution in inserted zeros");
  add(findGroupedConv, "joined convolutions of slices into a grouped one");
}
