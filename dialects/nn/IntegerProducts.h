//===- IntegerProducts.h - Products of bytes with zero points ---*- C++ -*-===//
//
// `nn.conv` and `nn.matmul` know no zero points, so these expand them:
//
//   sum (x - a)(w - b)  =  sum x w  -  a sum (w - b)  -  b sum x
//
// The second term is a constant if the weights are, and the third is absent for
// symmetric weights. The data is also made unsigned and the weights signed, by
// moving their zero points, as that is what processors multiply.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_NN_INTEGERPRODUCTS_H
#define RELAYOUT_DIALECTS_NN_INTEGERPRODUCTS_H

#include "dialects/nn/GraphBuilder.h"

namespace relayout::nn {

struct Bytes {
  mlir::Value value;
  /// Integers of any type, or null for 0.
  mlir::Value zeroPoint;
};

struct IntegerProduct {
  /// The exact sums, in `i32`.
  mlir::Value result;
  /// The op that multiplies the data by the weights.
  mlir::Operation *product;
};

/// The data's zero point is a scalar, and stands in its padding. That of the
/// kernel is a scalar, or a list with one for each output channel.
IntegerProduct buildIntegerConv(GraphBuilder &graph, Bytes data, Bytes kernel,
                                Window window, int64_t groups);

/// Each zero point broadcasts to its operand, and is the same along the sum.
IntegerProduct buildIntegerMatMul(GraphBuilder &graph, Bytes lhs, Bytes rhs);

/// Adds 128 to signed bytes, or takes it from unsigned ones.
mlir::Value flipSign(GraphBuilder &graph, mlir::Value bytes);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_INTEGERPRODUCTS_H
