//===- Semantics.h - What each op computes, in logical order ----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_INTERPRETER_SEMANTICS_H
#define RELAYOUT_DIALECTS_INTERPRETER_SEMANTICS_H

#include "dialects/nn/OpSupport.h"
#include "relayout/lib/Tensor.h"

namespace relayout::nn::reference {

/// A logical tensor.
template <typename T>
struct BasicArray {
  explicit BasicArray(Shape extents)
      : shape(std::move(extents)), data(product(shape)) {}

  int64_t offsetOf(const Shape &index) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      offset = offset * shape[axis] + index[axis];
    return offset;
  }
  T operator[](const Shape &index) const { return data[offsetOf(index)]; }
  T &operator[](const Shape &index) { return data[offsetOf(index)]; }

  /// Reads as if broadcast to a shape that has `index`.
  const T &broadcastAt(const Shape &index) const {
    int64_t offset = 0;
    size_t skipped = index.size() - shape.size();
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (shape[axis] != 1)
        offset = offset * shape[axis] + index[skipped + axis];
    return data[offset];
  }

  /// Sets each element to `compute(index)`.
  template <typename Function>
  void generate(const Function &compute) {
    T *next = data.data();
    forEachIndex(shape, [&](const Shape &index) { *next++ = compute(index); });
  }

  Shape shape;
  std::vector<T> data;
};

/// Floats of every precision are computed as doubles, and integers of every
/// width as 64-bit ones that wrap.
using Array = BasicArray<double>;
using IntegerArray = BasicArray<int64_t>;

template <typename T>
T read(const Tensor &tensor, int64_t offset) {
  if constexpr (std::is_integral_v<T>)
    return tensor.getInteger(offset);
  else
    return tensor.get(offset);
}

/// The element of an axis that `index` names.
template <typename T>
int64_t resolveIndex(T index, int64_t extent) {
  auto real = static_cast<double>(index), end = static_cast<double>(extent);
  return static_cast<int64_t>(
      std::clamp(real < 0 ? real + end : real, 0.0, end - 1));
}

/// Folds `values`. A NaN wins, and is also the mean of no values.
double combine(ReduceKind kind, llvm::ArrayRef<double> values);
int64_t combine(ReduceKind kind, llvm::ArrayRef<int64_t> values);

/// `a * b + c`
inline double multiplyAdd(double a, double b, double c) { return a * b + c; }
inline int64_t multiplyAdd(int64_t a, int64_t b, int64_t c) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b + c);
}

/// Adds `factor` times `row` to `sums`, which lie elsewhere.
template <typename T>
void addMultiple(T factor, const T *__restrict row, T *__restrict sums,
                 int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sums[i] = multiplyAdd(factor, row[i], sums[i]);
}

/// Each fills `result`, which has its shape and is zero, if `op` is of its
/// family. Returns whether it is. `T` is `double` or `int64_t`.
template <typename T>
bool runElementwise(mlir::Operation *op, llvm::ArrayRef<BasicArray<T>> operands,
                    BasicArray<T> &result);
template <typename T>
bool runReduction(mlir::Operation *op, llvm::ArrayRef<BasicArray<T>> operands,
                  BasicArray<T> &result);
template <typename T>
bool runMovement(mlir::Operation *op, llvm::ArrayRef<BasicArray<T>> operands,
                 BasicArray<T> &result);
template <typename T>
bool runSequential(mlir::Operation *op, llvm::ArrayRef<BasicArray<T>> operands,
                   BasicArray<T> &result);
template <typename T>
bool runWindow(mlir::Operation *op, llvm::ArrayRef<BasicArray<T>> operands,
               BasicArray<T> &result);
bool runRecurrence(mlir::Operation *op, llvm::ArrayRef<Array> operands,
                   Array &result);
template <typename T>
bool runWinograd(mlir::Operation *op, const BasicArray<T> &input,
                 BasicArray<T> &result);

} // namespace relayout::nn::reference

#endif // RELAYOUT_DIALECTS_INTERPRETER_SEMANTICS_H
