//===- ExactResults.h - Results whose last bit matters ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_EXACTRESULTS_H
#define RELAYOUT_DIALECTS_NN_EXACTRESULTS_H

#include "llvm/ADT/StringRef.h"

namespace relayout::nn {

/// On a function's result: its caller may magnify the last bit, as a rounding
/// does. An ONNX output says so by having this as the denotation of its type.
inline constexpr llvm::StringLiteral kExactAttr = "nn.exact";

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_EXACTRESULTS_H
