//===- Access.cpp - Loads, stores and asynchronous copies -----------------===//

#include "test/cuda/Opcode.h"
#include "test/cuda/Types.h"

#include <cstring>
#include <functional>

using namespace simulator;

namespace {
enum class Space : uint8_t { Global, Shared };
} // namespace

/// Checks and notes an access by one lane, and gives its bytes.
template <Space In, int Bytes, bool Writes>
static uint8_t *reach(Warp &warp, unsigned lane, uint64_t address) {
  Block &block = warp.block;
  checkAlignment(address, Bytes);
  if (In == Space::Shared)
    block.checkShared(address, Bytes);
  Region &region =
      In == Space::Shared ? block.shared : block.global.find(address, Bytes);
  Clock clock = In == Space::Shared ? block.getSharedClock() : block.clock;
  size_t offset = GlobalMemory::getOffset(address);
  if (Writes)
    region.noteWrite<Bytes>(offset, warp.getStamp(lane), clock);
  else
    region.noteRead<Bytes>(offset, warp.getStamp(lane), clock);
  return &region.bytes[offset];
}

/// An address in shared memory has 32 bits.
template <Space In>
static uint64_t getAddress(const Warp &warp, Register base, int32_t offset,
                           unsigned lane) {
  return In == Space::Shared ? uint32_t{warp.low[base][lane] + offset}
                             : warp.getWide(base, lane) + offset;
}

/// The banks serve 128 bytes at a time, so wide accesses go by parts of a warp.
static void countConflicts(Warp &warp, const Instruction &instruction,
                           Register base, unsigned bytes) {
  unsigned part = std::min(kLanes, 128 / bytes);
  for (unsigned first = 0; warp.block.isFirst && first < kLanes;
       first += part) {
    std::vector<uint64_t> addresses;
    for (unsigned lane = first; lane < first + part; ++lane)
      if (warp.active >> lane & 1)
        addresses.push_back(
            getAddress<Space::Shared>(warp, base, instruction.offset, lane));
    warp.block.countConflicts(instruction, addresses, bytes);
  }
}

template <Space In, typename T, int Count>
static void load(Warp &warp, const Instruction &instruction) {
  const Register *places = instruction.operands.data();
  if (In == Space::Shared)
    countConflicts(warp, instruction, places[Count], Count * sizeof(T));
  warp.forEachLane([&](unsigned lane) {
    std::array<T, Count> values;
    uint64_t address =
        getAddress<In>(warp, places[Count], instruction.offset, lane);
    std::memcpy(&values, reach<In, sizeof(values), false>(warp, lane, address),
                sizeof(values));
    for (int i = 0; i < Count; ++i) {
      warp.low[places[i]][lane] = toBits<T>(values[i]);
      if (sizeof(T) == 8 || instruction.hasWideResult)
        warp.high[places[i]][lane] = toBits<T>(values[i]) >> 32;
    }
  });
}

template <Space In, typename T, int Count>
static void store(Warp &warp, const Instruction &instruction) {
  const Register *places = instruction.operands.data();
  if (In == Space::Shared)
    countConflicts(warp, instruction, places[0], Count * sizeof(T));
  warp.forEachLane([&](unsigned lane) {
    std::array<T, Count> values;
    for (int i = 0; i < Count; ++i)
      values[i] = static_cast<T>(warp.getWide(places[1 + i], lane));
    uint64_t address =
        getAddress<In>(warp, places[0], instruction.offset, lane);
    std::memcpy(reach<In, sizeof(values), true>(warp, lane, address), &values,
                sizeof(values));
  });
}

/// The target may change at any time until the thread waits for the copy.
static void startCopy(Warp &warp, const Instruction &instruction) {
  constexpr unsigned kBytes = sizeof(PendingCopy::bytes);
  const Register *places = instruction.operands.data();
  countConflicts(warp, instruction, places[0], kBytes);
  warp.forEachLane([&](unsigned lane) {
    // What is not read is filled with zeros.
    uint32_t read = warp.low[instruction.operands.back()][lane];
    if (warp.low[places[2]][lane] != kBytes || (read != 0 && read != kBytes))
      fail("unknown instruction: it copies a part of 16 bytes");
    auto to = static_cast<unsigned>(
        getAddress<Space::Shared>(warp, places[0], instruction.offset, lane));
    uint64_t from = getAddress<Space::Global>(warp, places[1],
                                              instruction.secondOffset, lane);
    PendingCopy copy{lane, warp.groups[lane], to};
    std::memcpy(&copy.bytes,
                reach<Space::Global, kBytes, false>(warp, lane, from), read);
    reach<Space::Shared, kBytes, true>(warp, lane, to);
    warp.block.shared.setWriter(to, kBytes, kInFlight);
    warp.copies.push_back(copy);
  });
}

static void commitCopies(Warp &warp, const Instruction &) {
  warp.forEachLane([&](unsigned lane) { ++warp.groups[lane]; });
}

/// Its operand is how many of the latest groups may stay pending.
static void waitForCopies(Warp &warp, const Instruction &instruction) {
  unsigned latest = warp.low[instruction.operands[0]][0];
  Region &shared = warp.block.shared;
  std::erase_if(warp.copies, [&](const PendingCopy &copy) {
    const auto &[lane, group, address, bytes] = copy;
    if (!(warp.active >> lane & 1) || group + latest >= warp.groups[lane])
      return false;
    std::ranges::copy(bytes, &shared.bytes[address]);
    shared.setWriter(address, bytes.size(), warp.getStamp(lane));
    return true;
  });
}

static Step decodeCopy(Opcode &opcode, const Instruction &instruction) {
  opcode.since = 80;
  size_t operands = instruction.operands.size();
  if (!opcode.take("async"))
    return nullptr;
  if (opcode.take("commit_group"))
    return commitCopies;
  if (operands == 1 && opcode.take("wait_group"))
    return waitForCopies;
  return operands >= 3 && opcode.takeOneOf({"ca", "cg"}) < 2 &&
                 opcode.take("shared") && opcode.take("global")
             ? startCopy
             : nullptr;
}

template <typename T, int Count>
static Step decodeSpace(Opcode &opcode, const Instruction &instruction) {
  using enum Space;
  bool isLoad = opcode.name == "ld";
  if (instruction.operands.size() != Count + 1 || Count * sizeof(T) > 16)
    return nullptr;
  if (opcode.take("shared"))
    return isLoad ? load<Shared, T, Count> : store<Shared, T, Count>;
  if (!opcode.take("global"))
    return nullptr;
  // Such a load must not meet a store of the same launch, which would race.
  if (isLoad)
    opcode.take("nc");
  return isLoad ? load<Global, T, Count> : store<Global, T, Count>;
}

Step simulator::decodeAccess(Opcode &opcode, Instruction &instruction) {
  if (opcode.name == "cp")
    return decodeCopy(opcode, instruction);
  std::string_view type = opcode.takeType();
  auto make = [&]<typename T>() {
    if (opcode.name == "ld" && instruction.offset == 0 && opcode.take("param"))
      return lanewise<T, T>(std::identity());
    return opcode.take("v4")   ? decodeSpace<T, 4>(opcode, instruction)
           : opcode.take("v2") ? decodeSpace<T, 2>(opcode, instruction)
                               : decodeSpace<T, 1>(opcode, instruction);
  };
  if (type == "s8")
    return make.operator()<int8_t>();
  if (type == "u8" || type == "b8")
    return make.operator()<uint8_t>();
  return withInteger(type == "f32" ? "b32" : type, make);
}
