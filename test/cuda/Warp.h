//===- Warp.h - The state that instructions work on -------------*- C++ -*-===//
//
// Each instruction runs for a whole warp at once. A register is a row of 32
// lanes, so that most steps are a few of the host's vector instructions.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TEST_CUDA_WARP_H
#define RELAYOUT_TEST_CUDA_WARP_H

#include "test/cuda/Launch.h"

#include <array>
#include <bit>
#include <span>

namespace simulator {

inline constexpr unsigned kLanes = 32;
/// A bit for each lane.
using Mask = uint32_t;
inline constexpr Mask kAllLanes = UINT32_MAX;

struct alignas(64) Row : std::array<uint32_t, kLanes> {};

/// What the warps of a block share.
struct Block {
  /// Fails unless one array holds all the bytes.
  void checkShared(uint64_t address, size_t bytes) const {
    for (auto [start, end] : kernel.arrays)
      if (address >= start && address < end && address + bytes <= end)
        return;
    fail("out of bounds: the address is in no array of shared memory");
  }
  Clock getSharedClock() const {
    return {clock.block, clock.block, clock.phase};
  }
  /// Counts the further rounds that the banks take to serve these accesses of
  /// `bytes` each, which are made at once.
  void countConflicts(const Instruction &instruction,
                      std::span<const uint64_t> addresses, unsigned bytes);

  const Kernel &kernel;
  GlobalMemory &global;
  Region shared;
  Clock clock;
  Statistics statistics;
  /// All blocks use the banks alike, so only the first counts conflicts.
  bool isFirst = true;
};

/// An asynchronous copy that nothing has waited for.
struct PendingCopy {
  unsigned lane, group, address;
  std::array<uint8_t, 16> bytes;
};

struct Warp {
  /// As a lane, `kLanes` stands for the whole warp.
  Stamp getStamp(unsigned lane) const {
    return block.clock.phase + 1 + number * (kLanes + 1) + lane;
  }
  uint64_t getWide(Register source, unsigned lane) const {
    return uint64_t{high[source][lane]} << 32 | low[source][lane];
  }
  /// Changes only the active lanes.
  void assign(Row &to, const Row &from) const {
    if (active == kAllLanes)
      to = from;
    else
      blend(to, from);
  }
  void blend(Row &to, const Row &from) const;
  template <typename Body>
  void forEachLane(const Body &body) const {
    for (Mask left = active; left; left &= left - 1)
      body(static_cast<unsigned>(std::countr_zero(left)));
  }

  Block &block;
  unsigned number;
  /// The two halves of each register. A predicate is 0 or 1.
  std::vector<Row> low, high;
  Mask active = 0;
  std::vector<PendingCopy> copies;
  /// The groups of copies that each lane has committed.
  std::array<unsigned, kLanes> groups{};
};

inline void checkAlignment(uint64_t address, unsigned bytes) {
  if (address % bytes)
    fail("misaligned: the address must be a multiple of " +
         std::to_string(bytes));
}

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_WARP_H
