//===- ExternalData.h - The files that a model keeps data in ----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_EXTERNALDATA_H
#define RELAYOUT_DIALECTS_ONNX_EXTERNALDATA_H

#include "llvm/ADT/StringRef.h"

#include <set>
#include <string>

namespace relayout::nn::importer {

/// The files of a model's weights and of the tensors in its attributes, in
/// nested graphs too, from the model's folder. It reads none of them. There are
/// none if `contents` is not an ONNX model.
std::set<std::string> listExternalData(llvm::StringRef contents);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_EXTERNALDATA_H
