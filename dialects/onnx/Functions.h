//===- Functions.h - Inlining a model's own functions -----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_FUNCTIONS_H
#define RELAYOUT_DIALECTS_ONNX_FUNCTIONS_H

#include "absl/status/status.h"

namespace onnx {
class ModelProto;
} // namespace onnx

namespace relayout::nn::importer {

/// Replaces each call of a function that the model defines by its nodes, whose
/// names then start with that of the call.
absl::Status inlineFunctions(onnx::ModelProto &model);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_FUNCTIONS_H
