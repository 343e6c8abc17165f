//===- RandomGraph.cpp - Seeded random networks ---------------------------===//

#include "test/property/RandomGraph.h"

#include "dialects/nn/GraphBuilder.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// A smaller result could be all cancellation, and a larger one is slow.
static constexpr int64_t kFewestElements = 24, kMostElements = 12000;

namespace {
class Generator {
public:
  Generator(MLIRContext *context, uint64_t seed)
      : engine(seed), builder(context) {}
  Model generate();

private:
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine() % (most - least + 1));
  }
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, std::ssize(options) - 1)];
  }
  int64_t pickChannels() {
    return pick({1, 2, 3, 4, 5, 8, 8, 12, 16, 16, 17, 24, 32});
  }
  int64_t pickDivisor(int64_t number);
  int64_t pickAxis(Value x) {
    return oneIn(2) ? 1 : between(0, std::ssize(getShape(x)) - 1);
  }

  Value input(const Shape &shape);
  Value weights(const Shape &shape, double scale = 1, bool isPositive = false);
  Value operand(const Shape &shape) {
    return oneIn(5) ? input(shape) : weights(shape);
  }
  Window makeWindow(Value x, bool isTransposed, bool isPool);
  Value bytes(const Shape &shape, ElementType type, int64_t bits);

  Value conv(Value x, bool isTransposed,
             function_ref<Value(const Shape &)> makeKernel = nullptr);
  Value branches(Value x);
  Value pool(Value x);
  Value activation(Value x);
  Value arithmetic(Value x);
  Value integers(Value x);
  Value quantized(Value x);
  Value quantizedWeights();
  Value shortFloats(Value x);
  Value mixedPrecision(Value x);
  Value blankNorm();
  Value largeBlock();
  Value normalize(Value x);
  Value move(Value x);
  Value walkAlong(Value x);
  Value extend(Value x);

  std::mt19937_64 engine;
  OpBuilder builder;
  std::optional<GraphBuilder> graph;
  Block *body = nullptr;
  SmallVector<Value> values;
};
} // namespace

int64_t Generator::pickDivisor(int64_t number) {
  int64_t divisor = between(1, number);
  while (number % divisor != 0)
    ++divisor;
  return divisor;
}

Value Generator::input(const Shape &shape) {
  return body->addArgument(RankedTensorType::get(shape, builder.getF32Type()),
                           builder.getUnknownLoc());
}

Value Generator::weights(const Shape &shape, double scale, bool isPositive) {
  Tensor tensor = Tensor::random(ElementType::F32, shape, engine());
  for (int64_t i = 0; i < tensor.size(); ++i)
    tensor.set(i, scale * (isPositive ? 0.5 + std::abs(tensor.get(i))
                                      : tensor.get(i)));
  return graph->constant(std::move(tensor));
}

Window Generator::makeWindow(Value x, bool isTransposed, bool isPool) {
  Shape shape = getShape(x);
  bool isPointwise = !isPool && oneIn(4), isCommon = !isPool && oneIn(4);
  Window window;
  for (int64_t extent : llvm::drop_begin(shape, kFirstSpatialAxis)) {
    WindowAxis axis;
    while (!isPointwise) {
      axis.size = between(1, shape.size() == 3 ? 9 : shape.size() == 4 ? 4 : 3);
      axis.stride = oneIn(2) ? 1 : between(1, shape.size() == 3 ? 5 : 3);
      axis.dilation = oneIn(3) ? between(1, 3) : 1;
      int64_t least = !isPool && oneIn(6) ? -2 : 0;
      axis.padBefore = between(least, isPool ? axis.size - 1 : axis.span());
      axis.padAfter = between(least, isPool ? axis.size - 1 : axis.span());
      if (isCommon)
        axis = {3, 1, 1, 1, 1};
      // Each window of a pool must touch the input.
      if ((isTransposed ? axis.coveredExtent(extent)
                        : axis.positions(extent)) >= 1 &&
          (!isPool || axis.dilation <= extent))
        break;
    }
    window.push_back(axis);
  }
  return window;
}

Value Generator::conv(Value x, bool isTransposed,
                      function_ref<Value(const Shape &)> makeKernel) {
  if (!isTransposed && oneIn(8)) {
    Shape from = getShape(x);
    int64_t axis = between(kFirstSpatialAxis, std::ssize(from) - 1);
    x = graph->create<ResizeOp>(x, axis, 2 * from[axis], Filter::Floor, 0, 0.5,
                                -0.75, /*excludeOutside=*/false,
                                /*antialias=*/false);
  }
  int64_t channels = getShape(x)[kChannelAxis];
  auto groups = pick<int64_t>({1, 1, 1, channels, pickDivisor(channels)});
  int64_t outputs =
      groups == 1 ? pickChannels() : pick({1, 1, 2, 3, 4, groups < 5 ? 8 : 1});
  Window window = makeWindow(x, isTransposed, /*isPool=*/false);
  Shape shape{groups * outputs, channels / groups};
  if (isTransposed)
    shape = {channels, outputs};
  for (const WindowAxis &axis : window)
    shape.push_back(axis.size);
  Value kernel =
      makeKernel ? makeKernel(shape)
      : oneIn(8)
          ? input(shape)
          : weights(shape, std::sqrt(static_cast<double>(groups * outputs) /
                                     static_cast<double>(product(shape))));
  Value y = isTransposed ? graph->convTranspose(x, kernel, window, groups)
                         : graph->conv(x, kernel, window, groups);
  // A window may lie wholly in the padding, so a bias keeps the result from
  // being 0.
  return makeKernel || oneIn(3)
             ? y
             : graph->add(y, graph->alongChannels(weights({groups * outputs}),
                                                  shape.size()));
}

Value Generator::branches(Value x) {
  Window window = makeWindow(x, /*isTransposed=*/false, /*isPool=*/false);
  bool hasRelu = oneIn(2);
  SmallVector<Value> ends;
  for (int64_t count = between(2, 4); count > 0; --count) {
    Shape shape{pickChannels(), getShape(x)[kChannelAxis]};
    for (const WindowAxis &axis : window)
      shape.push_back(axis.size);
    Value y = graph->conv(x, weights(shape, 0.25), window);
    if (!oneIn(4))
      y = graph->add(y,
                     graph->alongChannels(weights({shape[0]}), shape.size()));
    ends.insert(ends.begin() + between(0, std::ssize(ends)),
                hasRelu || oneIn(4) ? graph->create<ReluOp>(y) : y);
  }
  if (oneIn(2))
    values.push_back(ends.pop_back_val());
  return graph->concat(ends, kChannelAxis);
}

Value Generator::pool(Value x) {
  Window window = makeWindow(x, /*isTransposed=*/false, /*isPool=*/true);
  ReduceKind kind = pick(
      {ReduceKind::Max, ReduceKind::Mean, ReduceKind::Mean, ReduceKind::Min});
  bool ceilMode = oneIn(3);
  return graph->pool(kind, x, window, ceilMode,
                     kind == ReduceKind::Mean && oneIn(2));
}

Value Generator::activation(Value x) {
  switch (between(0, 7)) {
  case 0:
    return graph->create<TanhOp>(x);
  case 1:
    return graph->mul(x, graph->create<SigmoidOp>(x));
  case 2:
    return graph->create<LogOp>(
        graph->add(graph->create<AbsOp>(x), graph->splat(x, 2)));
  case 3:
    return graph->create<PReluOp>(x, graph->splat(x, 0.25));
  case 4:
    return graph->create<SoftplusOp>(x);
  case 5:
    return graph->create<ErfOp>(x);
  default:
    return graph->create<ReluOp>(x);
  }
}

Value Generator::arithmetic(Value x) {
  Shape shape = getShape(x);
  Value other;
  for (Value earlier : values)
    if (earlier != x && earlier.getType() == x.getType() && oneIn(2))
      return graph->add(x, earlier);
  bool isPerChannel = oneIn(2);
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (isPerChannel ? axis != kChannelAxis : oneIn(2))
      extent = 1;
  shape.erase(shape.begin(),
              shape.begin() +
                  (isPerChannel ? 1 : between(0, std::ssize(shape))));
  if (oneIn(8))
    return graph->div(x, weights(shape, 1, /*isPositive=*/true));
  other = oneIn(4) ? weights(shape, 1, /*isPositive=*/true) : operand(shape);
  if (oneIn(3))
    std::swap(x, other);
  switch (between(0, 5)) {
  case 0:
    return graph->sub(x, other);
  case 1:
    return graph->create<MaxOp>(x, other);
  case 2:
    return graph->add(x, other);
  default:
    return graph->mul(x, other);
  }
}

/// They come from new operands, which no earlier rounding has touched.
Value Generator::integers(Value x) {
  Type type = builder.getIntegerType(pick({32, 64}));
  auto make = [&](const Shape &shape) {
    return graph->create<CastOp>(graph->mul(operand(shape), graph->splat(x, 4)),
                                 type);
  };
  Shape shape = getShape(x);
  int64_t columns = std::exchange(shape.back(), between(1, 9));
  Value rows = make(shape);
  Value product = graph->create<MatMulOp>(rows, make({shape.back(), columns}));
  return graph->add(x, graph->create<CastOp>(product, builder.getF32Type()));
}

Value Generator::bytes(const Shape &shape, ElementType type, int64_t bits) {
  Tensor tensor(type, shape);
  int64_t count = int64_t{1} << bits,
          least = type == ElementType::I8 ? -count / 2 : 0;
  for (int64_t i = 0; i < tensor.size(); ++i)
    tensor.setInteger(i, least + between(0, count - 1));
  return graph->constant(std::move(tensor));
}

/// Layers of bytes on a new input like `x`. The scales are powers of two, so
/// that floats are exact too, and there is one right answer.
Value Generator::quantized(Value x) {
  auto pickType = [&] { return pick({ElementType::U8, ElementType::I8}); };
  auto makeZeroPoint = [&](const Shape &shape, ElementType type) {
    return bytes(shape, type, pick({0, 0, 8}));
  };
  auto toSteps = [&](Value real, double step) {
    Value scale = graph->splat(real, step),
          zero = makeZeroPoint({}, pickType());
    return graph->create<DequantizeOp>(
        graph->create<QuantizeOp>(real, scale, zero), scale, zero);
  };
  auto makeKernel = [&](const Shape &shape, size_t outputAxis) {
    ElementType type = pickType();
    Shape each(shape.size(), 1);
    each[outputAxis] = oneIn(3) ? 1 : shape[outputAxis];
    Tensor scales(ElementType::F32, each);
    for (int64_t i = 0; i < scales.size(); ++i)
      scales.set(i, pick({0x1p-9, 0x1p-10}));
    Value kernel = oneIn(6) ? graph->create<QuantizeOp>(input(shape),
                                                        graph->splat(x, 0x1p-6),
                                                        bytes({}, type, 8))
                            : bytes(shape, type, pick({7, 8}));
    Value scale = graph->constant(std::move(scales));
    return graph->create<DequantizeOp>(kernel, scale,
                                       makeZeroPoint(each, type));
  };
  constexpr double kStep = 0x1p-5;
  Value y = toSteps(input(getShape(x)), kStep);
  for (int64_t layers = between(1, 2);
       layers > 0 && product(getShape(y)) < kMostElements; --layers) {
    bool isTransposed = oneIn(4);
    if (oneIn(5))
      y = graph->pool(ReduceKind::Max, y,
                      makeWindow(y, /*isTransposed=*/false, /*isPool=*/true));
    if (oneIn(5)) {
      y = graph->create<MatMulOp>(
          y, makeKernel({getShape(y).back(), pickChannels()}, 1));
    } else if (oneIn(4)) {
      Window window = makeWindow(y, /*isTransposed=*/false, /*isPool=*/false);
      SmallVector<Value> ends;
      for (int64_t count = between(2, 3); count > 0; --count) {
        Shape shape{pickChannels(), getShape(y)[kChannelAxis]};
        for (const WindowAxis &axis : window)
          shape.push_back(axis.size);
        ends.push_back(
            toSteps(graph->conv(y, makeKernel(shape, 0), window), kStep));
      }
      y = graph->concat(ends, kChannelAxis);
    } else {
      y = conv(y, isTransposed, [&](const Shape &shape) {
        return makeKernel(shape, isTransposed);
      });
    }
    if (layers > 1 || oneIn(2))
      y = toSteps(oneIn(2) ? graph->create<ReluOp>(y) : y,
                  pick({kStep, 2 * kStep}));
  }
  return y;
}

/// A product of floats by weights of 4 or 8 bits, with scales for blocks.
Value Generator::quantizedWeights() {
  int64_t bits = pick({4, 8});
  if (oneIn(3)) {
    Shape shape{between(1, 3), between(1, 3), between(1, 4), pickChannels()};
    Tensor words(ElementType::I32, shape);
    for (int64_t i : llvm::seq(words.size()))
      words.setInteger(i, static_cast<int64_t>(engine()));
    Shape each{shape[0], shape[1], shape[3]};
    Value scale = weights(oneIn(3) ? Shape() : each, 0.01),
          zero = bytes(oneIn(2) ? Shape() : each, ElementType::I8, bits);
    Value data = input(
        {between(2, 3), between(12, 20), shape[1] * shape[2] * 32 / bits});
    return graph->create<PackedMatMulOp>(
        data, graph->constant(std::move(words)), scale, zero, bits);
  }
  auto makeKernel = [&](Shape shape) {
    ElementType type = pick({ElementType::U8, ElementType::I8});
    int64_t depth = shape[1], block = pick({4, 8, 16, 16});
    Shape split = shape, each(shape.size() + 1, 1);
    split[1] = divCeil(depth, block);
    split.insert(split.begin() + 2, block);
    shape[1] = split[1] * block;
    for (size_t axis : {0, 1})
      each[axis] = oneIn(4) ? 1 : split[axis];
    Value steps = bytes(split, type, bits), scale = weights(each, 0.01);
    Value real = graph->create<DequantizeOp>(
        steps, scale, bytes(oneIn(2) ? Shape() : each, type, bits));
    return graph->slice(graph->reshape(real, shape), 1, 0, depth);
  };
  if (oneIn(3))
    return conv(input({1, pickChannels(), 5, 4}), /*isTransposed=*/false,
                makeKernel);
  int64_t depth = between(8, 70), columns = between(24, 50);
  Value data = input({between(1, 2), between(1, 16), depth});
  return graph->create<MatMulOp>(
      data, graph->transpose(makeKernel({columns, depth}), {1, 0}));
}

/// A convolution whose weights have 16 bits, and perhaps its data too.
Value Generator::shortFloats(Value x) {
  Type type = toMlirType(builder.getContext(),
                         pick({ElementType::F16, ElementType::BF16}));
  if (oneIn(2))
    x = graph->create<CastOp>(graph->create<CastOp>(input(getShape(x)), type),
                              builder.getF32Type());
  return conv(x, /*isTransposed=*/oneIn(4), [&](const Shape &shape) {
    return graph->create<CastOp>(operand(shape), type);
  });
}

/// One op in 16 bits, on integers or truth values that those hold exactly.
Value Generator::mixedPrecision(Value x) {
  Type type = toMlirType(builder.getContext(),
                         pick({ElementType::F16, ElementType::BF16}));
  auto make = [&] {
    Value real = graph->mul(input(getShape(x)), graph->splat(x, 3));
    Value whole = graph->create<CastOp>(real, builder.getI32Type());
    return graph->create<CastOp>(
        graph->create<CastOp>(whole, builder.getIntegerType(pick({1, 32, 64}))),
        type);
  };
  Value lhs = make(), rhs = make();
  Value y = oneIn(2) ? graph->add(lhs, rhs) : graph->create<MaxOp>(lhs, rhs);
  if (oneIn(3))
    y = graph->create<CastOp>(y, builder.getIntegerType(pick({1, 64})));
  return graph->add(x, graph->create<CastOp>(y, builder.getF32Type()));
}

static Window getSameWindow(int64_t size) {
  return Window(2, {size, 1, 1, size / 2, size / 2});
}

/// Scales each pixel to length 1, but for a region of exact zeros.
Value Generator::blankNorm() {
  int64_t channels = pick({8, 16, 24}), rows = between(10, 18),
          columns = between(10, 18), edge = between(2, 6);
  Tensor mask(ElementType::F32, {rows, columns});
  for (int64_t i = 0; i < mask.size(); ++i)
    mask.set(i, i % columns < edge);
  Value image = input({1, channels, rows, columns});
  Value y = graph->mul(image, graph->constant(std::move(mask)));
  y = graph->conv(y, weights({channels, channels, 3, 3}, 0.1),
                  getSameWindow(3));
  if (oneIn(3))
    y = graph->conv(y, weights({channels, channels, 1, 1}, 0.3),
                    getSameWindow(1));
  Value sum = graph->create<ReduceOp>(pick({ReduceKind::Sum, ReduceKind::Mean}),
                                      graph->mul(y, y), Shape{kChannelAxis});
  Value least = graph->splat(y, pick({1e-12, 1e-12, 1e-6}));
  return graph->div(
      y, oneIn(2) ? graph->create<SqrtOp>(graph->add(sum, least))
                  : graph->create<MaxOp>(graph->create<SqrtOp>(sum), least));
}

/// So large that Winograd's algorithm and tiles are chosen by their costs.
Value Generator::largeBlock() {
  constexpr int64_t kChannels = 16;
  int64_t rows = between(72, 84), columns = between(72, 84);
  Value x = input({1, kChannels, rows, columns});
  Value y = activation(graph->conv(
      x, weights({kChannels, kChannels, 3, 3}, 0.1), getSameWindow(3)));
  return oneIn(2) ? graph->add(x, y) : pool(y);
}

Value Generator::normalize(Value x) {
  Shape shape = getShape(x), list{shape[kChannelAxis]}, axes;
  switch (between(0, 5)) {
  case 0: {
    int64_t axis = pickAxis(x);
    return graph->create<SoftmaxOp>(graph->create<TanhOp>(x), axis, oneIn(2));
  }
  case 1:
    // Where tanh saturates, the norm of it alone would be all rounding error.
    return graph->create<GroupNormOp>(
        graph->add(graph->create<TanhOp>(x), weights(shape)),
        pickDivisor(list[0]), 0.5);
  case 2:
  case 3: {
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      if (oneIn(2) || (axes.empty() && axis + 1 == std::ssize(shape)))
        axes.push_back(axis);
    ReduceKind kind = pick(
        {ReduceKind::Sum, ReduceKind::Mean, ReduceKind::Max, ReduceKind::Min});
    return graph->add(
        x, graph->create<ReduceOp>(kind, graph->create<SigmoidOp>(x), axes));
  }
  default: {
    std::array parameters{operand(list), weights(list), weights(list),
                          weights(list, 1, true)};
    return graph->create<BatchNormOp>(x, parameters[0], parameters[1],
                                      parameters[2], parameters[3], 1e-3);
  }
  }
}

Value Generator::move(Value x) {
  Shape shape = getShape(x), list;
  int64_t rank = std::ssize(shape), axis = pickAxis(x), extent = shape[axis];
  switch (between(0, 9)) {
  case 0: {
    int64_t start = oneIn(2) && extent > 8 ? 8 : between(0, extent - 1),
            step = oneIn(4) ? 2 : 1;
    return graph->slice(x, axis, start,
                        between(1, divCeil(extent - start, step)), step);
  }
  case 1: {
    shape[axis] = axis == kChannelAxis ? pickChannels() : between(1, 3);
    SmallVector<Value> parts{x, oneIn(2) ? activation(x) : operand(shape)};
    parts.insert(parts.begin() + between(0, 2), activation(x));
    return graph->concat(parts, axis);
  }
  case 2:
    for (int64_t i = 0; i < 2 * rank; ++i)
      list.push_back(i % rank >= kFirstSpatialAxis || oneIn(8) ? between(0, 2)
                                                               : 0);
    return graph->create<PadOp>(x, list, pick({0.0, 0.0, 1.5}));
  case 3:
    return graph->create<ShuffleOp>(x, axis, pickDivisor(extent));
  case 4: {
    int64_t size = oneIn(2) ? 2 * extent : between(1, 2 * extent);
    double step = static_cast<double>(extent) / static_cast<double>(size);
    Filter filter =
        pick({Filter::Floor, Filter::Floor, Filter::Linear, Filter::Cubic});
    return graph->create<ResizeOp>(x, axis, size, filter,
                                   filter == Filter::Floor ? 0 : (step - 1) / 2,
                                   step, -0.75,
                                   /*excludeOutside=*/false, oneIn(4));
  }
  case 5:
    for (int64_t count = between(1, extent + 2); count > 0; --count)
      list.push_back(between(-extent, extent - 1));
    return graph->create<GatherOp>(x, graph->indices(list), axis);
  case 6:
    if (oneIn(2) || rank < 4) {
      std::swap(shape[axis], shape.back());
      return graph->reshape(x, shape);
    }
    // A layout can stay while positions merge, or an axis of 1 moves.
    shape[rank - 2] *= std::exchange(shape.back(), 1);
    if (oneIn(2))
      std::swap(shape[rank - 2], shape.back());
    return graph->reshape(x, shape);
  case 7: {
    // One kernel stores two parts of its result, each to its own place.
    Value y = conv(x, /*isTransposed=*/false);
    extent = getShape(y)[axis];
    int64_t cut = oneIn(2) && extent > 8 ? 8 : extent / 2;
    if (cut)
      values.push_back(graph->slice(y, axis, 0, cut));
    return graph->slice(y, axis, cut, extent - cut);
  }
  default: {
    // Work in another order of axes, as channels-last models do.
    list = Shape(llvm::seq(rank).begin(), llvm::seq(rank).end());
    std::swap(list[kChannelAxis], list.back());
    Value y = graph->transpose(x, list);
    y = oneIn(2) ? arithmetic(y)
                 : graph->create<MatMulOp>(
                       y, operand({getShape(y).back(), pickChannels()}));
    return oneIn(4) ? y : graph->transpose(y, list);
  }
  }
}

/// An op that becomes a sequential stage.
Value Generator::walkAlong(Value x) {
  Shape shape = getShape(x);
  int64_t axis = pickAxis(x), extent = shape[axis];
  if (oneIn(3)) {
    bool isExclusive = oneIn(2);
    return graph->create<CumSumOp>(x, axis, isExclusive, oneIn(2));
  }
  if (oneIn(2)) {
    // Unlike their indices, the elements are continuous at a tie.
    int64_t least = divCeil(kFewestElements * extent, product(shape));
    Sizes count{between(std::min(least, extent), extent)};
    return graph->create<TakeAlongOp>(
        x, graph->createSized<ArgTopKOp>(x, count, axis, oneIn(2)), axis);
  }
  Shape listed = shape;
  for (auto [given, own] : llvm::zip(shape, listed)) {
    given = oneIn(4) ? between(1, given) : given;
    own = oneIn(3) ? 1 : given;
  }
  shape[axis] = listed[axis] = between(1, extent + 2);
  Tensor indices(pick({ElementType::I32, ElementType::I64}), listed);
  for (int64_t i : llvm::seq(indices.size()))
    indices.setInteger(i, between(-extent, extent - 1));
  auto kind =
      static_cast<ScatterKind>(between(0, getMaxEnumValForScatterKind()));
  Value updates = operand(shape);
  return graph->create<ScatterOp>(kind, x, graph->constant(std::move(indices)),
                                  updates, axis);
}

Value Generator::extend(Value x) {
  switch (between(0, 15)) {
  case 0:
  case 1:
  case 2:
  case 3:
    return conv(x, /*isTransposed=*/false);
  case 4:
  case 5:
    return conv(x, /*isTransposed=*/true);
  case 6:
    return branches(x);
  case 7:
    return pool(x);
  case 8:
    return activation(x);
  case 9:
  case 10:
    return oneIn(8) ? integers(x) : arithmetic(x);
  case 11:
  case 12:
    return normalize(x);
  default:
    return move(x);
  }
}

Model Generator::generate() {
  Location loc = builder.getUnknownLoc();
  Model model;
  model.module = ModuleOp::create(loc);
  builder.setInsertionPointToEnd(model.module->getBody());
  model.entry = func::FuncOp::create(builder, loc, "main",
                                     builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(body = model.entry.addEntryBlock());

  Shape shape;
  for (int64_t spatial = pick({1, 2, 2, 2, 3});
       product(shape) < kFewestElements;) {
    shape = {pick({1, 1, 1, 2, 3}), pickChannels()};
    for (int64_t axis = 0; axis < spatial; ++axis)
      shape.push_back(between(1, spatial == 1 ? 70 : spatial == 2 ? 15 : 5));
  }
  values.push_back(input(shape));
  for (int64_t node = 0, count = between(2, 5); node < count; ++node) {
    graph.emplace(builder,
                  NameLoc::get(builder.getStringAttr("node" + Twine(node))));
    values.push_back(extend(
        oneIn(4) ? values[between(0, std::ssize(values) - 1)] : values.back()));
    llvm::erase_if(values, [](Value value) {
      int64_t size = product(getShape(value));
      return value.getDefiningOp() &&
             (size < kFewestElements || size > kMostElements);
    });
  }

  Value last = values.back();
  llvm::erase_if(values, [&](Value value) {
    return value != last && !value.use_empty() && !oneIn(6);
  });
  if (oneIn(2))
    values.push_back(oneIn(4) ? shortFloats(values.back())
                              : quantized(values.back()));
  if (oneIn(6))
    values.push_back(mixedPrecision(values.back()));
  if (oneIn(6))
    values.push_back(blankNorm());
  if (oneIn(25))
    values.push_back(largeBlock());
  if (oneIn(4)) {
    Value y = walkAlong(last);
    values.push_back(oneIn(3) ? walkAlong(y) : oneIn(2) ? arithmetic(y) : y);
  }
  if (oneIn(4))
    values.push_back(quantizedWeights());
  func::ReturnOp::create(builder, loc, values);
  model.entry.setFunctionType(builder.getFunctionType(
      body->getArgumentTypes(), ValueRange(values).getTypes()));
  for (Value value : body->getArguments())
    model.inputs.push_back({"input" + std::to_string(model.inputs.size()),
                            ElementType::F32, getShape(value)});
  for (Value value : values)
    model.outputs.push_back({"output" + std::to_string(model.outputs.size()),
                             ElementType::F32, getShape(value)});
  return model;
}

Model relayout::makeRandomGraph(MLIRContext *context, uint64_t seed) {
  return Generator(context, seed).generate();
}
