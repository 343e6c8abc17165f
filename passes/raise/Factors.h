//===- Factors.h - How a body converts what it multiplies -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_FACTORS_H
#define RELAYOUT_PASSES_RAISE_FACTORS_H

#include "dialects/nn/IntegerProducts.h"
#include "passes/raise/Raising.h"

namespace relayout {

/// A scalar of a body that is `convert(input) - zeroPoint`, where both steps
/// may be absent.
struct ConvertedInput {
  /// `input` is the number of an operand of `op`.
  static std::optional<ConvertedInput>
  match(mlir::linalg::LinalgOp op, mlir::Value scalar, unsigned input);

  /// Takes those steps on a tensor of the input's elements.
  mlir::Value apply(LoopSpace &space, mlir::Value tensor) const;
  /// The same tensor of bytes with its sign, and its zero point.
  nn::Bytes asBytes(LoopSpace &space, mlir::Value tensor) const;
  /// Whether it extends bytes to `i32`.
  bool widensBytes() const;

  mlir::Operation *conversion = nullptr;
  /// A scalar that is the same throughout the op.
  mlir::Value zeroPoint;
};

/// The two factors of a sum of products, in the order of the op's inputs.
struct Factors {
  static std::optional<Factors> match(mlir::linalg::LinalgOp op);

  /// Multiplies tensors of the first input and of the second, with `ofBytes` if
  /// both are bytes that are summed in `i32`, and else with `ofOneType`.
  mlir::Value
  multiply(LoopSpace &space, mlir::Value first, mlir::Value second,
           llvm::function_ref<nn::IntegerProduct(nn::Bytes, nn::Bytes)> ofBytes,
           llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> ofOneType)
      const;

  std::array<ConvertedInput, 2> inputs;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_FACTORS_H
