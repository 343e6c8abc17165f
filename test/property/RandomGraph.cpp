//===- RandomGraph.cpp - Seeded random networks ---------------------------===//

#include "test/property/RandomGraph.h"

#include "test/property/Generator.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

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
