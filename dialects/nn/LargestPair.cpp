//===- LargestPair.cpp - The sums of neighbouring weights -----------------===//

#include "dialects/nn/LargestPair.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "lib/Memo.h"

using namespace mlir;
using namespace relayout;

int64_t nn::findLargestPair(const Tensor &weights, int64_t stride,
                            double ignoredShare) {
  const auto *bytes = reinterpret_cast<const int8_t *>(weights.data());
  std::array<int64_t, -2 * INT8_MIN + 1> pairs{};
  int64_t count = weights.size();
  for (int64_t first = 0; first + 2 * stride <= count; first += 2 * stride)
    for (int64_t i = first; i < first + stride; ++i)
      ++pairs[std::abs(bytes[i] + bytes[i + stride])];
  auto ignored =
      static_cast<int64_t>(ignoredShare * static_cast<double>(count) / 2);
  int64_t largest = std::ssize(pairs) - 1;
  for (; largest > 0 && pairs[largest] <= ignored; --largest)
    ignored -= pairs[largest];
  return largest;
}

PairFinder nn::makePairFinder() {
  // So few take a slow branch, at next to no cost.
  constexpr double kRareShare = 2e-3;
  using Pair = std::optional<int64_t>;
  auto known = std::make_shared<Memo<std::pair<const void *, int64_t>, Pair>>();
  return [known](const Workload &workload) -> Pair {
    if (!isa_and_present<ConvOp, MatMulOp>(workload.op))
      return std::nullopt;
    Value weights = workload.op->getOperand(1);
    Layout layout = getOperandLayout(workload.op, 1);
    while (auto transform = weights.getDefiningOp<LayoutTransformOp>()) {
      weights = transform.getInput();
      layout = getOperandLayout(transform);
    }
    ElementsAttr attr = getConstantAttr(weights);
    if (!attr || attr.empty())
      return std::nullopt;
    // Pairs lie along the innermost part of the summed axis.
    int summed = isa<MatMulOp>(workload.op) ? layout.rank() - 2
                                            : 1 + hasGroupAxis(layout);
    int dim = layout.secondInnerDim(summed).value_or(
        layout.innerDim(summed).value_or(layout.outerDim(summed)));
    int64_t stride =
        product(attr.getShapedType().getShape().drop_front(dim + 1));
    return known->get({attr.getAsOpaquePointer(), stride}, [&]() -> Pair {
      absl::StatusOr<Tensor> bytes = toTensor(attr);
      return bytes.ok() ? Pair(findLargestPair(*bytes, stride, kRareShare))
                        : std::nullopt;
    });
  };
}
