//===- Fuzz.h - What the fuzzers share --------------------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_FUZZ_FUZZ_H
#define RELAYOUT_TEST_FUZZ_FUZZ_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>

// libFuzzer calls these by name.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t firstSize,
                                 const uint8_t *second, size_t secondSize,
                                 uint8_t *result, size_t maxSize,
                                 unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

namespace relayout {

/// Makes it a finding if `property` does not hold.
inline void require(bool holds, const char *property) {
  if (holds)
    return;
  std::fprintf(stderr, "violated: %s\n", property);
  std::abort();
}

} // namespace relayout

#endif // RELAYOUT_TEST_FUZZ_FUZZ_H
