//===- Seeds.h - The seeds that a property test runs ------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_PROPERTY_SEEDS_H
#define RELAYOUT_TEST_PROPERTY_SEEDS_H

#include "llvm/Support/Process.h"

#include <gtest/gtest.h>

namespace relayout {

/// Reads `FIRST:COUNT` from the environment.
inline auto getSeeds(llvm::StringRef variable, const char *fallback) {
  std::string range = llvm::sys::Process::GetEnv(variable).value_or(fallback);
  auto [first, count] = llvm::StringRef(range).split(':');
  uint64_t start = std::stoull(first.str());
  return testing::Range<uint64_t>(start, start + std::stoull(count.str()));
}

} // namespace relayout

#endif // RELAYOUT_TEST_PROPERTY_SEEDS_H
