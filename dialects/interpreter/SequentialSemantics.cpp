//===- SequentialSemantics.cpp - What ops along an axis compute -----------===//

#include "dialects/interpreter/Semantics.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::reference;

/// Calls `visit` for each line along `axis`, with a function that gives the
/// index of that line's elements.
static void forEachLine(Shape shape, int64_t axis, const auto &visit) {
  shape[axis] = 1;
  forEachIndex(shape, [&](Shape index) {
    visit([&](int64_t position) -> const Shape & {
      index[axis] = position;
      return index;
    });
  });
}

template <typename T>
static void accumulate(CumSumOp op, const BasicArray<T> &input,
                       BasicArray<T> &result) {
  int64_t length = input.shape[op.getAxis()];
  forEachLine(input.shape, op.getAxis(), [&](const auto &at) {
    T sum = 0;
    for (int64_t step : llvm::seq(length)) {
      const Shape &index = at(op.getReverse() ? length - 1 - step : step);
      T before = std::exchange(sum, multiplyAdd(input[index], T(1), sum));
      result[index] = op.getExclusive() ? before : sum;
    }
  });
}

template <typename T>
static void findTop(ArgTopKOp op, const BasicArray<T> &input,
                    BasicArray<T> &result) {
  auto isBelow = [](T a, T b) {
    return std::isnan(b) ? !std::isnan(a) : a < b;
  };
  int64_t axis = op.getAxis();
  forEachLine(input.shape, axis, [&](const auto &at) {
    std::vector<std::pair<T, int64_t>> line;
    for (int64_t position : llvm::seq(input.shape[axis]))
      line.emplace_back(input[at(position)], position);
    llvm::sort(line, [&](const auto &a, const auto &b) {
      if (isBelow(a.first, b.first))
        return op.getSmallest();
      return isBelow(b.first, a.first) ? !op.getSmallest()
                                       : a.second < b.second;
    });
    for (int64_t place : llvm::seq(result.shape[axis]))
      result[at(place)] = static_cast<T>(line[place].second);
  });
}

template <typename T>
static T applyUpdate(ScatterKind kind, T element, T update) {
  switch (kind) {
  case ScatterKind::Replace:
    return update;
  case ScatterKind::Add:
    return multiplyAdd(element, T(1), update);
  case ScatterKind::Mul:
    // Adding -0 keeps the sign of a zero.
    return multiplyAdd(element, update, -T(0));
  case ScatterKind::Max:
    return combine(ReduceKind::Max, ArrayRef<T>{element, update});
  case ScatterKind::Min:
    return combine(ReduceKind::Min, ArrayRef<T>{element, update});
  }
  llvm_unreachable("unknown kind of scatter");
}

template <typename T>
static void scatter(ScatterOp op, ArrayRef<BasicArray<T>> operands,
                    BasicArray<T> &result) {
  const BasicArray<T> &indices = operands[1], &updates = operands[2];
  result.data = operands[0].data;
  if (result.data.empty())
    return;
  forEachIndex(updates.shape, [&](Shape index) {
    T update = updates[index];
    index[op.getAxis()] =
        resolveIndex(indices.broadcastAt(index), result.shape[op.getAxis()]);
    result[index] = applyUpdate(op.getKind(), result[index], update);
  });
}

template <typename T>
bool reference::runSequential(Operation *op, ArrayRef<BasicArray<T>> operands,
                              BasicArray<T> &result) {
  bool isHandled = true;
  TypeSwitch<Operation *>(op)
      .Case([&](CumSumOp sum) { accumulate(sum, operands[0], result); })
      .Case([&](ArgTopKOp search) { findTop(search, operands[0], result); })
      .Case([&](ScatterOp update) { scatter(update, operands, result); })
      .Default([&](Operation *) { isHandled = false; });
  return isHandled;
}

template bool reference::runSequential(Operation *, ArrayRef<Array>, Array &);
template bool reference::runSequential(Operation *, ArrayRef<IntegerArray>,
                                       IntegerArray &);
