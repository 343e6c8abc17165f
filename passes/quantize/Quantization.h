//===- Quantization.h - Rewrites of quantize and dequantize -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_QUANTIZE_QUANTIZATION_H
#define RELAYOUT_PASSES_QUANTIZE_QUANTIZATION_H

#include "dialects/nn/GraphBuilder.h"
#include "passes/support/Decisions.h"

namespace relayout {

/// The op that makes `value` of bytes, in plain layouts. Null if there is none.
nn::DequantizeOp findBytes(mlir::Value value);

/// The number that `value` is, if it is a constant with no axes.
std::optional<double> getScalar(mlir::Value value);

/// Lets bytes stay bytes through the ops that only move or pick elements.
void populateMoveQuantizationPatterns(mlir::RewritePatternSet &patterns,
                                      const Decisions &decisions);

/// Shapes what lies between two tensors of bytes so that it is one cheap
/// epilogue.
void populateRequantizePatterns(mlir::RewritePatternSet &patterns);

} // namespace relayout

#endif // RELAYOUT_PASSES_QUANTIZE_QUANTIZATION_H
