//===- Indexing.h - What gathers and scatters share -------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_RULES_INDEXING_H
#define RELAYOUT_DIALECTS_ONNX_RULES_INDEXING_H

#include "dialects/onnx/rules/Rules.h"

namespace relayout::nn::importer {

/// The axis of a node whose indices have the rank of its data.
mlir::FailureOr<int64_t> getIndexedAxis(Node &node);
/// Exporters expand indices to the data's shape, which nn ops do not need. This
/// undoes that for all axes but `axis`.
mlir::Value getUnexpanded(SizedBuilder &graph, mlir::Value indices,
                          int64_t axis);

/// Reads the constant input 1 as tuples of indices into axes with `extents`,
/// and gives the row-major offset of each tuple.
mlir::FailureOr<Shape> getOffsets(Node &node, llvm::ArrayRef<int64_t> extents);
/// The same as a list that is computed at run time.
mlir::Value computeOffsets(SizedBuilder &graph, mlir::Value tuples,
                           llvm::ArrayRef<Size> extents);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_RULES_INDEXING_H
