//===- NarrowResults.h - Results that a model has in 16 bits ----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_NARROWRESULTS_H
#define RELAYOUT_DIALECTS_NN_NARROWRESULTS_H

#include "llvm/ADT/StringRef.h"

namespace relayout::nn {

/// On an op with one result in f32: a type of 16 bits that the model gives that
/// result, and to which a back end may therefore round it.
inline constexpr llvm::StringLiteral kNarrowAttr = "nn.narrow";

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_NARROWRESULTS_H
