//===- Checksum.cpp - Noticing that weights have changed ------------------===//
//
// PyTorch does not count the writes that go through `.data` or NumPy, so its
// back end reads the weights before each run. This does so as fast as memory
// allows.
//
//===----------------------------------------------------------------------===//

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

/// For each `word` this permutes the states, and for each state the words. So
/// a change of one word always shows.
static uint64_t mix(uint64_t state, uint64_t word) {
  return std::rotl((state ^ word) * 0x9e3779b97f4a7c15, 29);
}

extern "C" uint64_t relayoutChecksum(const char *const *blocks,
                                     const size_t *sizes, size_t count) {
  using Line = std::array<uint64_t, 8>;
  Line states{};
  auto add = [&](const char *bytes, size_t size) {
    Line words{};
    std::memcpy(words.data(), bytes, size);
#pragma GCC unroll 8
    for (size_t lane = 0; lane < states.size(); ++lane)
      states[lane] = mix(states[lane], words[lane]);
  };
  for (size_t block = 0; block < count; ++block) {
    size_t rest = sizes[block] % sizeof(Line), whole = sizes[block] - rest;
    for (size_t at = 0; at < whole; at += sizeof(Line))
      add(blocks[block] + at, sizeof(Line));
    if (rest > 0)
      add(blocks[block] + whole, rest);
  }
  uint64_t sum = 0;
  for (uint64_t state : states)
    sum = mix(sum, state);
  return sum;
}
