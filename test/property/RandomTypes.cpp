//===- RandomTypes.cpp - Random layers in other types than f32 ------------===//

#include "test/property/Generator.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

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
