//===- IntegerProducts.cpp - Products of bytes with zero points -----------===//

#include "dialects/nn/IntegerProducts.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static constexpr int64_t kSignBit = 128;

static bool isSigned(Value bytes) {
  return getElementTypeOrSelf(bytes).isSignedInteger();
}

static std::optional<Tensor> readConstant(Value value) {
  ElementsAttr attr = getConstantAttr(value);
  absl::StatusOr<Tensor> tensor = attr ? toTensor(attr) : invalid("");
  return tensor.ok() ? std::optional(*std::move(tensor)) : std::nullopt;
}

static Value widen(GraphBuilder &graph, Value integers) {
  return graph.castTo(integers, IntegerType::get(graph.getContext(), 32));
}

Value nn::flipSign(GraphBuilder &graph, Value bytes) {
  ElementType other = isSigned(bytes) ? ElementType::U8 : ElementType::I8;
  if (std::optional<Tensor> known = readConstant(bytes)) {
    Tensor flipped(other, known->shape());
    std::transform(
        known->data(), known->data() + known->size(), flipped.data(),
        [](char byte) { return static_cast<char>(byte ^ kSignBit); });
    return graph.constant(std::move(flipped));
  }
  return graph.create<CastOp>(graph.add(bytes, graph.splat(bytes, kSignBit)),
                              toMlirType(graph.getContext(), other));
}

/// The same numbers with or without a sign. Their zero point is then `i32`, and
/// null if it is known to be 0.
static Bytes withSign(GraphBuilder &graph, Bytes bytes, bool needsSign) {
  int64_t shift = 0;
  if (isSigned(bytes.value) != needsSign) {
    bytes.value = flipSign(graph, bytes.value);
    shift = needsSign ? -kSignBit : kSignBit;
  }
  std::optional<Tensor> known = bytes.zeroPoint ? readConstant(bytes.zeroPoint)
                                                : Tensor(ElementType::I32, {});
  if (!known) {
    Value wide = widen(graph, bytes.zeroPoint);
    return {bytes.value,
            shift
                ? graph.add(wide, graph.splat(wide, static_cast<double>(shift)))
                : wide};
  }
  Tensor moved(ElementType::I32, known->shape());
  bool isZero = true;
  for (int64_t i : llvm::seq(moved.size())) {
    moved.setInteger(i, known->getInteger(i) + shift);
    isZero &= moved.getInteger(i) == 0;
  }
  return {bytes.value, isZero ? Value() : graph.constant(std::move(moved))};
}

/// The sums of `weights` less their zero point, along the axes from `first` to
/// before `end`.
static Value sumWeights(GraphBuilder &graph, const Bytes &weights,
                        int64_t first, int64_t end) {
  std::optional<Tensor> known = readConstant(weights.value);
  if (!known) {
    Value terms = widen(graph, weights.value);
    return graph.create<ReduceOp>(
        ReduceKind::Sum,
        weights.zeroPoint ? graph.sub(terms, weights.zeroPoint) : terms,
        llvm::to_vector(llvm::seq(first, end)));
  }
  // Folding would not widen large weights only to sum them.
  Shape shape = known->shape();
  int64_t count = product(ArrayRef(shape).slice(first, end - first)),
          inner = product(ArrayRef(shape).drop_front(end));
  std::fill(shape.begin() + first, shape.begin() + end, 1);
  Tensor sums(ElementType::I32, shape);
  for (int64_t i : llvm::seq(sums.size())) {
    const char *start = known->data() + i / inner * count * inner + i % inner;
    int64_t sum = 0;
    for (int64_t term : llvm::seq(count))
      sum += static_cast<int8_t>(start[term * inner]);
    sums.setInteger(i, sum);
  }
  Value total = graph.constant(std::move(sums));
  if (!weights.zeroPoint)
    return total;
  return graph.sub(total,
                   graph.mul(weights.zeroPoint,
                             graph.splat(total, static_cast<double>(count))));
}

/// Moves the positive pads of `window` to the data, as its zero point.
static Value padWithZeroPoint(GraphBuilder &graph, const Bytes &data,
                              Window &window) {
  size_t rank = kFirstSpatialAxis + window.size();
  Shape pads(2 * rank);
  for (auto [slot, axis] : llvm::enumerate(window)) {
    axis.padBefore -= pads[kFirstSpatialAxis + slot] =
        std::max<int64_t>(axis.padBefore, 0);
    axis.padAfter -= pads[rank + kFirstSpatialAxis + slot] =
        std::max<int64_t>(axis.padAfter, 0);
  }
  if (pads == Shape(pads.size()))
    return data.value;
  if (std::optional<Tensor> known = readConstant(data.zeroPoint))
    return graph.create<PadOp>(data.value, pads, known->get(0));
  // Bytes wrap, so this comes back to the data where there is no pad.
  Value zero =
      graph.create<CastOp>(data.zeroPoint, getElementTypeOrSelf(data.value));
  return graph.add(graph.create<PadOp>(graph.sub(data.value, zero), pads, 0.0),
                   zero);
}

IntegerProduct nn::buildIntegerConv(GraphBuilder &graph, Bytes data,
                                    Bytes kernel, Window window,
                                    int64_t groups) {
  data = withSign(graph, data, false);
  kernel = withSign(graph, kernel, true);
  if (data.zeroPoint)
    data.value = padWithZeroPoint(graph, data, window);
  Value sums = graph.conv(data.value, kernel.value, window, groups);
  IntegerProduct built{sums, sums.getDefiningOp()};
  if (graph.failed())
    return built;

  Shape shape = getShape(kernel.value);
  if (kernel.zeroPoint) {
    Shape ones = shape;
    ones[0] = groups == 1 ? 1 : shape[0];
    Value windows = graph.conv(data.value, graph.splat(kernel.value, 1, ones),
                               window, groups);
    built.result = graph.sub(
        built.result, graph.mul(windows, graph.alongChannels(kernel.zeroPoint,
                                                             shape.size())));
    Shape along(shape.size(), 1);
    along[0] = product(getShape(kernel.zeroPoint));
    kernel.zeroPoint = graph.reshape(kernel.zeroPoint, along);
  }
  if (data.zeroPoint) {
    Value weights = graph.alongChannels(
        sumWeights(graph, kernel, 1, std::ssize(shape)), shape.size());
    built.result = graph.sub(built.result, graph.mul(weights, data.zeroPoint));
  }
  return built;
}

IntegerProduct nn::buildIntegerMatMul(GraphBuilder &graph, Bytes lhs,
                                      Bytes rhs) {
  lhs = withSign(graph, lhs, false);
  rhs = withSign(graph, rhs, true);
  Value sums = graph.create<MatMulOp>(lhs.value, rhs.value);
  IntegerProduct built{sums, sums.getDefiningOp()};
  if (graph.failed())
    return built;

  size_t rank = getShape(sums).size();
  auto subtract = [&](Value part, Value zeroPoint) {
    built.result = graph.sub(built.result,
                             graph.alignRank(graph.mul(part, zeroPoint), rank));
  };
  if (rhs.zeroPoint)
    subtract(graph.create<ReduceOp>(ReduceKind::Sum, widen(graph, lhs.value),
                                    Shape{std::ssize(getShape(lhs.value)) - 1}),
             rhs.zeroPoint);
  if (int64_t last = std::ssize(getShape(rhs.value)) - 1; lhs.zeroPoint)
    subtract(sumWeights(graph, rhs, last - 1, last), lhs.zeroPoint);
  return built;
}
