//===- Inputs.h - The types of a model's inputs -----------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_INPUTS_H
#define RELAYOUT_DIALECTS_ONNX_INPUTS_H

#include "dialects/onnx/Subgraph.h"

namespace relayout::nn::importer {

/// The type of each of `inputs`, from what the graph declares and `options`
/// adds. Only the first axis can be dynamic.
mlir::FailureOr<llvm::SmallVector<mlir::Type>>
getInputTypes(const onnx::GraphProto &graph,
              llvm::ArrayRef<llvm::StringRef> inputs,
              const ImportOptions &options, mlir::MLIRContext *context);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_INPUTS_H
