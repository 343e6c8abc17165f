//===- Memory.h - Memory that notices misuse --------------------*- C++ -*-===//
//
// Blocks run one after another, and within a block a *phase* lasts from one
// barrier to the next. Each phase gives each of its threads a new, larger
// *stamp*, and each byte keeps the stamps of its last write and of a read. So a
// stamp says whether an access is ordered before the present one:
//
//   earlier launches | other blocks | earlier phases | this phase
//        ordered     |    a race    |    ordered     | a race, unless one's own
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TEST_CUDA_MEMORY_H
#define RELAYOUT_TEST_CUDA_MEMORY_H

#include "test/cuda/Fault.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

namespace simulator {

using Stamp = uint32_t;
/// Marks the target of an asynchronous copy, which no barrier orders.
inline constexpr Stamp kInFlight = UINT32_MAX;

/// The first stamps of what is running. That of a phase means several threads.
struct Clock {
  bool races(Stamp old, Stamp own) const {
    return (old - launch < block - launch) | ((old >= phase) & (old != own));
  }

  Stamp launch, block, phase;
};

class Region {
public:
  /// Its bytes start as NaNs, so that a result that depends on them shows it.
  explicit Region(size_t size);

  /// Each notes an access to `Bytes` bytes, and fails if that races.
  template <int Bytes>
  void noteRead(size_t offset, Stamp own, Clock clock) {
    if (isConstant)
      return;
    const Stamp *__restrict written = &writes[offset];
    Stamp *__restrict read = &reads[offset];
    Stamp races = 0;
    for (int i = 0; i < Bytes; ++i) {
      races |= clock.races(written[i], own);
      // The stamp that stays is the one that most writes would race with.
      read[i] =
          clock.races(read[i], own) ? std::min(read[i], clock.phase) : own;
    }
    if (races)
      fail("race: a read of what another thread writes");
  }
  template <int Bytes>
  void noteWrite(size_t offset, Stamp own, Clock clock) {
    isConstant = false;
    Stamp races = 0;
    for (int i = 0; i < Bytes; ++i) {
      races |= clock.races(writes[offset + i], own);
      races |= clock.races(reads[offset + i], own);
    }
    if (races)
      fail("race: a write to what another thread uses");
    setWriter(offset, Bytes, own);
  }
  void setWriter(size_t offset, size_t count, Stamp stamp) {
    std::fill_n(&writes[offset], count, stamp);
  }
  void forgetStamps();

  std::vector<uint8_t> bytes;
  /// Whether the host has filled it, and no kernel has written to it since.
  /// Reads of it then get no stamps, which for weights would take gigabytes.
  bool isConstant = false;

private:
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  using Stamps = std::unique_ptr<Stamp[], decltype(&std::free)>;
  Stamps writes{nullptr, std::free}, reads{nullptr, std::free};
};

/// The device's memory. No address is given out twice.
class GlobalMemory {
public:
  uint64_t allocate(size_t bytes);
  void release(uint64_t address);
  void forgetStamps();

  /// Fails unless one allocation holds all the bytes.
  Region &find(uint64_t address, size_t bytes) {
    uint64_t number = getNumber(address);
    if (number >= regions.size() || !regions[number] ||
        getOffset(address) + bytes > regions[number]->bytes.size())
      refuse(address, bytes);
    return *regions[number];
  }
  static uint64_t getNumber(uint64_t address) {
    return (address >> kOffsetBits) - 1;
  }
  static uint64_t getOffset(uint64_t address) {
    return address % (uint64_t{1} << kOffsetBits);
  }

  /// The next stamp to give out.
  Stamp now = 1;

private:
  static constexpr int kOffsetBits = 40;
  [[noreturn]] void refuse(uint64_t address, size_t bytes) const;

  /// Null where it has been freed.
  std::vector<std::unique_ptr<Region>> regions;
};

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_MEMORY_H
