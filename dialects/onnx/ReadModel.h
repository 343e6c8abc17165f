//===- ReadModel.h - From a file's bytes to its model -----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_READMODEL_H
#define RELAYOUT_DIALECTS_ONNX_READMODEL_H

#include "absl/status/statusor.h"
#include "llvm/ADT/StringRef.h"

namespace onnx {
class ModelProto;
} // namespace onnx

namespace relayout::nn::importer {

/// Parses `contents` into `model`, inlines its functions, and returns its
/// opset.
absl::StatusOr<int64_t> readModel(llvm::StringRef contents,
                                  onnx::ModelProto &model);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_READMODEL_H
