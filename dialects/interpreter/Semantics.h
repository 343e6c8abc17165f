//===- Semantics.h - What each op computes, in logical order ----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_INTERPRETER_SEMANTICS_H
#define RELAYOUT_DIALECTS_INTERPRETER_SEMANTICS_H

#include "dialects/nn/OpSupport.h"

namespace relayout::nn::reference {

/// A logical tensor. Doubles hold integers exactly up to 2^53.
struct Array {
  explicit Array(Shape extents)
      : shape(std::move(extents)), data(product(shape)) {}

  int64_t offsetOf(const Shape &index) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      offset = offset * shape[axis] + index[axis];
    return offset;
  }
  double operator[](const Shape &index) const { return data[offsetOf(index)]; }
  double &operator[](const Shape &index) { return data[offsetOf(index)]; }

  /// Reads as if broadcast to a shape that has `index`.
  double broadcastAt(const Shape &index) const {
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
    double *next = data.data();
    forEachIndex(shape, [&](const Shape &index) { *next++ = compute(index); });
  }

  Shape shape;
  std::vector<double> data;
};

/// Folds `values`. A NaN wins, and is also the mean of no values.
double combine(ReduceKind kind, llvm::ArrayRef<double> values);

/// Each fills `result`, which has its shape and is zero, if `op` is of its
/// family. Returns whether it is.
bool runElementwise(mlir::Operation *op, llvm::ArrayRef<Array> operands,
                    Array &result);
bool runWindow(mlir::Operation *op, llvm::ArrayRef<Array> operands,
               Array &result);
bool runWinograd(mlir::Operation *op, const Array &input, Array &result);
bool runReduction(mlir::Operation *op, llvm::ArrayRef<Array> operands,
                  Array &result);
bool runMovement(mlir::Operation *op, llvm::ArrayRef<Array> operands,
                 Array &result);

} // namespace relayout::nn::reference

#endif // RELAYOUT_DIALECTS_INTERPRETER_SEMANTICS_H
