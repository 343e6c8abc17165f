//===- Nesting.h - A limit on how deep text nests ---------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TEXT_NESTING_H
#define RELAYOUT_LIB_TEXT_NESTING_H

#include "absl/status/status.h"

#include <string_view>

namespace relayout {

/// MLIR's parser recurses at each level, and so would overflow the stack.
inline constexpr size_t kMaxNesting = 500;

/// Fails if the brackets and signs of MLIR text nest past `kMaxNesting`.
absl::Status checkNesting(std::string_view text);

} // namespace relayout

#endif // RELAYOUT_LIB_TEXT_NESTING_H
