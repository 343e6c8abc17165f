//===- ReductionSemantics.cpp - What products, sums and norms compute -----===//

#include "dialects/interpreter/Semantics.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::reference;

double reference::combine(ReduceKind kind, ArrayRef<double> values) {
  if (kind == ReduceKind::Sum || kind == ReduceKind::Mean) {
    double sum = std::accumulate(values.begin(), values.end(), 0.0);
    return kind == ReduceKind::Sum ? sum
                                   : sum / static_cast<double>(values.size());
  }
  double sign = kind == ReduceKind::Max ? 1 : -1;
  double best = -sign * std::numeric_limits<double>::infinity();
  for (double value : values)
    if (std::isnan(value) || sign * value > sign * best)
      best = value;
  return best;
}

int64_t reference::combine(ReduceKind kind, ArrayRef<int64_t> values) {
  if (kind == ReduceKind::Max)
    return *llvm::max_element(values);
  if (kind == ReduceKind::Min)
    return *llvm::min_element(values);
  auto sum = static_cast<int64_t>(llvm::sum_of(values, uint64_t{0}));
  return kind == ReduceKind::Sum ? sum : sum / std::ssize(values);
}

template <typename T>
static void multiply(const BasicArray<T> &lhs, const BasicArray<T> &rhs,
                     BasicArray<T> &result) {
  Shape rows = result.shape, right;
  int64_t columns = std::exchange(rows.back(), 1);
  forEachIndex(rows, [&](const Shape &row) {
    right = row;
    right.end()[-2] = 0;
    const T *factors = &lhs.broadcastAt(row), *matrix = &rhs.broadcastAt(right);
    for (int64_t k = 0; k < lhs.shape.back(); ++k)
      reference::addMultiple(factors[k], matrix + k * columns, &result[row],
                             columns);
  });
}

static void multiplyPacked(PackedMatMulOp op, ArrayRef<Array> operands,
                           Array &result) {
  const Array &input = operands[0], &words = operands[1];
  int64_t bits = op.getBits(), fields = op.countFields(),
          block = words.shape[2] * fields, panel = words.shape[3];
  int64_t depth = input.shape.back(), columns = result.shape.back();
  std::vector<double> weights(columns);
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t n = 0; n < columns; ++n) {
      Shape place{n / panel, k / block, n % panel};
      auto word = static_cast<int32_t>(
          words[{place[0], place[1], k % block / fields, place[2]}]);
      int32_t field = word << (32 - bits * (k % fields + 1)) >> (32 - bits);
      weights[n] =
          roundTo(ElementType::F32, (field - operands[3].broadcastAt(place)) *
                                        operands[2].broadcastAt(place));
    }
    for (int64_t row = 0; row < std::ssize(input.data) / depth; ++row)
      reference::addMultiple(input.data[row * depth + k], weights.data(),
                             &result.data[row * columns], columns);
  }
}

/// Sets each element from those of `input` along `axes`.
template <typename T, typename Summary>
static BasicArray<T> reduce(const BasicArray<T> &input, ArrayRef<int64_t> axes,
                            const Summary &summarize) {
  Shape kept = input.shape, reduced(kept.size(), 1);
  for (int64_t axis : axes)
    std::swap(kept[axis], reduced[axis]);
  BasicArray<T> result(kept);
  std::vector<T> values;
  result.generate([&](const Shape &index) {
    values.clear();
    int64_t base = input.offsetOf(index);
    forEachIndex(reduced, [&](const Shape &step) {
      values.push_back(input.data[base + input.offsetOf(step)]);
    });
    return summarize(ArrayRef<T>(values));
  });
  return result;
}

template <typename T>
static T findLargest(ArrayRef<T> values, bool last) {
  T largest = combine(ReduceKind::Max, values), found = -1;
  for (auto [index, value] : llvm::enumerate(values))
    if ((value == largest || std::isnan(value)) && (last || found < 0))
      found = static_cast<T>(index);
  return found;
}

static double logSumExp(ArrayRef<double> values) {
  double largest = combine(ReduceKind::Max, values), sum = 0;
  for (double value : values)
    sum += std::exp(value - largest);
  return largest + std::log(sum);
}

static void softmax(SoftmaxOp op, const Array &input, Array &result) {
  Array total = reduce(input, op.getAxis(), logSumExp);
  result.generate([&](const Shape &index) {
    double logarithm = input[index] - total.broadcastAt(index);
    return op.getLog() ? logarithm : std::exp(logarithm);
  });
}

static void batchNorm(BatchNormOp op, ArrayRef<Array> operands, Array &result) {
  double epsilon = op.getEpsilon();
  result.generate([&](const Shape &index) {
    auto parameter = [&](int i) {
      return operands[i].data[index[kChannelAxis]];
    };
    return (operands[0][index] - parameter(3)) /
               std::sqrt(parameter(4) + epsilon) * parameter(1) +
           parameter(2);
  });
}

static void groupNorm(GroupNormOp op, const Array &input, Array &result) {
  // In logical order, each group of each sample is one run of elements.
  size_t size = input.data.size() / (input.shape[0] * op.getGroups());
  for (size_t start = 0; start < input.data.size(); start += size) {
    ArrayRef<double> group = ArrayRef(input.data).slice(start, size);
    double mean = combine(ReduceKind::Mean, group), squares = 0;
    for (double value : group)
      squares += (value - mean) * (value - mean);
    double deviation =
        std::sqrt(squares / static_cast<double>(size) + op.getEpsilon());
    for (size_t i = 0; i < size; ++i)
      result.data[start + i] = (group[i] - mean) / deviation;
  }
}

template <typename T>
bool reference::runReduction(Operation *op, ArrayRef<BasicArray<T>> operands,
                             BasicArray<T> &result) {
  const BasicArray<T> &input = operands[0];
  bool isHandled = true;
  TypeSwitch<Operation *> cases(op);
  if constexpr (!std::is_integral_v<T>)
    cases.Case([&](SoftmaxOp norm) { softmax(norm, input, result); })
        .Case(
            [&](PackedMatMulOp own) { multiplyPacked(own, operands, result); })
        .Case([&](BatchNormOp norm) { batchNorm(norm, operands, result); })
        .Case([&](GroupNormOp norm) { groupNorm(norm, input, result); });
  cases.Case([&](MatMulOp) { multiply(input, operands[1], result); })
      .Case([&](ReduceOp reduction) {
        result = reduce(input, reduction.getAxes(), [&](auto values) {
          return combine(reduction.getKind(), values);
        });
      })
      .Case([&](ArgMaxOp search) {
        result = reduce(input, search.getAxis(), [&](auto values) {
          return findLargest(values, search.getLast());
        });
      })
      .Default([&](auto) { isHandled = false; });
  return isHandled;
}

template bool reference::runReduction(Operation *, ArrayRef<Array>, Array &);
template bool reference::runReduction(Operation *, ArrayRef<IntegerArray>,
                                      IntegerArray &);
