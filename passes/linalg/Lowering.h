//===- Lowering.h - The linalg form of each nn op ---------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LINALG_LOWERING_H
#define RELAYOUT_PASSES_LINALG_LOWERING_H

#include "passes/linalg/TensorBuilder.h"

namespace relayout {

/// Rewrites ops on floats of 16 bits, before they are lowered, as ops on f32.
void populateWidenFloatsPatterns(mlir::RewritePatternSet &patterns);

/// Each returns the value that replaces the result of `op`.
mlir::Value lowerElementwise(TensorBuilder &b, mlir::Operation *op);
mlir::Value lower(TensorBuilder &b, nn::ConvOp op);
mlir::Value lower(TensorBuilder &b, nn::MatMulOp op);
mlir::Value lower(TensorBuilder &b, nn::PackedMatMulOp op);
mlir::Value lower(TensorBuilder &b, nn::PoolOp op);
mlir::Value lower(TensorBuilder &b, nn::ReduceOp op);
mlir::Value lower(TensorBuilder &b, nn::ArgMaxOp op);
mlir::Value lower(TensorBuilder &b, nn::OverlapAddOp op);
mlir::Value lower(TensorBuilder &b, nn::WinogradInputOp op);
mlir::Value lower(TensorBuilder &b, nn::WinogradOutputOp op);
mlir::Value lower(TensorBuilder &b, nn::ResizeOp op);
mlir::Value lower(TensorBuilder &b, nn::GatherOp op);
mlir::Value lower(TensorBuilder &b, nn::LayoutTransformOp op);
mlir::Value lower(TensorBuilder &b, nn::ReshapeOp op);
mlir::Value lower(TensorBuilder &b, nn::TransposeOp op);
mlir::Value lower(TensorBuilder &b, nn::ShuffleOp op);
mlir::Value lower(TensorBuilder &b, nn::ConcatOp op);
mlir::Value lower(TensorBuilder &b, nn::SliceOp op);
mlir::Value lower(TensorBuilder &b, nn::PadOp op);
mlir::Value lower(TensorBuilder &b, nn::TakeAlongOp op);
mlir::Value lower(TensorBuilder &b, nn::RecurrenceOp op);
mlir::Value lower(TensorBuilder &b, nn::DynamicReshapeOp op);
mlir::Value lower(TensorBuilder &b, nn::DynamicSliceOp op);
mlir::Value lower(TensorBuilder &b, nn::DynamicPadOp op);
mlir::Value lower(TensorBuilder &b, nn::IotaOp op);
mlir::Value lower(TensorBuilder &b, nn::StretchOp op);
mlir::Value lower(TensorBuilder &b, nn::CumSumOp op);
mlir::Value lower(TensorBuilder &b, nn::ArgTopKOp op);
mlir::Value lower(TensorBuilder &b, nn::ScatterOp op);

/// Whether `op` can be lowered as a matrix product, and that product.
bool canUnfold(nn::ConvOp op);
mlir::Value lowerUnfolded(TensorBuilder &b, nn::ConvOp op);

/// Whether `tensor` is a constant that repeats `number`.
bool isSplatOf(mlir::Value tensor, double number);

/// Scalar arithmetic on elements of any of the dialect's types.
mlir::Value buildCombine(TensorBuilder &b, nn::ReduceKind kind, mlir::Value lhs,
                         mlir::Value rhs);
mlir::Value buildCompare(TensorBuilder &b, nn::Predicate predicate,
                         mlir::Value lhs, mlir::Value rhs);
mlir::Value buildSubtract(TensorBuilder &b, mlir::Value lhs, mlir::Value rhs);
mlir::Value buildMultiply(TensorBuilder &b, mlir::Value lhs, mlir::Value rhs);
mlir::Value buildDivide(TensorBuilder &b, mlir::Value lhs, mlir::Value rhs);
mlir::Value buildCast(TensorBuilder &b, mlir::Value value, mlir::Type to);
/// The body `(a, b, sum) -> sum + a * b`, in the type of `sum`.
mlir::Value buildMultiplyAdd(TensorBuilder &b, mlir::ValueRange elements);

/// The element of an axis of `extent`, which ends at `last`, that `index`
/// names.
mlir::Value resolveIndex(TensorBuilder &body, mlir::Value index,
                         mlir::Value extent, mlir::Value last);

/// Tags the generic op behind `value`, and returns `value`.
mlir::Value tag(mlir::Value value, llvm::StringRef kind, const Layout &layout);

} // namespace relayout

#endif // RELAYOUT_PASSES_LINALG_LOWERING_H
