//===- Inputs.h - The types of a model's inputs -----------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_INPUTS_H
#define RELAYOUT_DIALECTS_ONNX_INPUTS_H

#include "dialects/onnx/Subgraph.h"

namespace relayout::nn::importer {

/// How the error for an input without a shape starts.
inline constexpr const char *kNoStoredShape = "the model stores no shape";

struct Input {
  mlir::Type type;
  /// The model's name for each open axis. The others' are empty.
  llvm::SmallVector<llvm::StringRef> axes;
};

/// What the graph declares of each of `inputs`, with the options' sizes.
mlir::FailureOr<llvm::SmallVector<Input>>
describeInputs(const onnx::GraphProto &graph,
               llvm::ArrayRef<llvm::StringRef> inputs,
               const ImportOptions &options, mlir::MLIRContext *context);

/// Makes weights of the inputs to which the options give values.
absl::Status fixInputValues(onnx::GraphProto &graph,
                            const ImportOptions &options);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_INPUTS_H
