//===- TensorProto.h - ONNX's encoding of tensors ---------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_TENSORPROTO_H
#define RELAYOUT_DIALECTS_ONNX_TENSORPROTO_H

#include "relayout/lib/Tensor.h"

#include "llvm/ADT/StringRef.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace relayout::nn::importer {

/// Reads one of ONNX's `TensorProto.DataType` codes.
absl::StatusOr<ElementType> decodeElementType(int64_t code);
int encodeElementType(ElementType type);

/// External data must be in or below the folder of `modelPath`, and is refused
/// if that is empty.
absl::StatusOr<Tensor> decodeTensor(const onnx::TensorProto &proto,
                                    llvm::StringRef modelPath);
/// The same, but the tensor takes the raw data from `proto` instead of a copy.
absl::StatusOr<Tensor> takeTensor(onnx::TensorProto &proto,
                                  llvm::StringRef modelPath);

/// Whether `proto` has integers of 4 bits, which those two refuse.
bool hasFourBits(const onnx::TensorProto &proto);
/// Reads such integers, and gives each a byte.
absl::StatusOr<Tensor> decodeFourBits(const onnx::TensorProto &proto,
                                      llvm::StringRef modelPath);

/// Read and write the contents of a `.pb` file.
absl::StatusOr<Tensor> parseTensorProto(llvm::StringRef contents);
absl::StatusOr<std::string> serializeTensorProto(const Tensor &tensor,
                                                 llvm::StringRef name);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_TENSORPROTO_H
