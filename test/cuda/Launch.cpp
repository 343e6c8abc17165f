//===- Launch.cpp - Blocks, barriers and branches -------------------------===//
//
// The warps of a block take turns, each up to the next barrier. Where lanes
// branch apart, each set of them is a *path*. The path that is furthest back
// runs first, so that it meets the others again.
//
//===----------------------------------------------------------------------===//

#include "test/cuda/Warp.h"

#include <algorithm>
#include <cstdio>
#include <optional>

using namespace simulator;
using Flow = Instruction::Flow;

void simulator::fail(const std::string &message) {
  std::string text = "simulated CUDA: " + message;
  const auto &[kernel, instruction, block] = whereabouts;
  if (!kernel.empty())
    text += ", in block " + std::to_string(block) + " of " +
            std::string(kernel) + ", at '" + std::string(instruction) + "'";
  std::fprintf(stderr, "%s\n", text.c_str());
  std::_Exit(kFaultStatus);
}

void Warp::blend(Row &to, const Row &from) const {
  Row result;
  for (unsigned lane = 0; lane < kLanes; ++lane)
    result[lane] = active >> lane & 1 ? from[lane] : to[lane];
  to = result;
}

void Block::countConflicts(const Instruction &instruction,
                           std::span<const uint64_t> addresses,
                           unsigned bytes) {
  constexpr unsigned kBanks = 32, kWordBytes = 4;
  std::vector<uint64_t> words;
  for (uint64_t address : addresses)
    for (unsigned byte = 0; byte < bytes; byte += kWordBytes)
      words.push_back((address + byte) / kWordBytes);
  // Lanes that take the same word are served together.
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  std::array<unsigned, kBanks> rounds{};
  for (uint64_t word : words)
    ++rounds[word % kBanks];
  unsigned further = std::max(std::ranges::max(rounds), 1U) - 1;
  statistics.conflicts += further;
  statistics.mainLoopConflicts += instruction.isInMainLoop ? further : 0;
}

static Mask findGuarded(const Warp &warp, const Instruction &instruction) {
  Mask holds = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane)
    holds |= (warp.low[instruction.guard][lane] & 1) << lane;
  return instruction.isGuardNegated ? ~holds : holds;
}

namespace {
/// Runs one warp.
class Runner {
public:
  Runner(Block &block, unsigned number, const Launch &launch);

  void start(unsigned block);
  /// Gives the barrier at which all lanes wait, or nothing if all have ended.
  std::optional<uint32_t> runPhase();

private:
  struct Path {
    uint32_t position;
    Mask lanes;
  };

  bool mustWait(const Path &path) const;
  void add(Path path);
  void follow(Path path, uint32_t until);

  Warp warp;
  const std::vector<Instruction> &code;
  Mask lanes;
  /// In the order of their positions, which all differ.
  std::vector<Path> paths;
};
} // namespace

Runner::Runner(Block &block, unsigned number, const Launch &launch)
    : warp{block, number, std::vector<Row>(block.kernel.registers),
           std::vector<Row>(block.kernel.registers)},
      code(block.kernel.instructions),
      lanes(kAllLanes >>
            (kLanes - std::min(kLanes, launch.threads - number * kLanes))) {
  auto fill = [&](Register place, uint64_t value) {
    warp.low[place].fill(value);
    warp.high[place].fill(value >> 32);
  };
  for (auto [value, place] : block.kernel.literals)
    fill(place, value);
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    fill(block.kernel.parameters[i].place, launch.arguments[i]);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    warp.low[kThreadNumber][lane] = number * kLanes + lane;
}

void Runner::start(unsigned block) {
  warp.low[kBlockNumber].fill(block);
  paths = {{0, lanes}};
}

bool Runner::mustWait(const Path &path) const {
  Flow flow = code[path.position].flow;
  return flow == Flow::Barrier ||
         (flow == Flow::Together && path.lanes != kAllLanes);
}

void Runner::add(Path path) {
  if (!path.lanes)
    return;
  auto place =
      std::ranges::lower_bound(paths, path.position, {}, &Path::position);
  if (place != paths.end() && place->position == path.position)
    place->lanes |= path.lanes;
  else
    paths.insert(place, path);
}

/// Stops at a branch, where it must wait, or at the position `until`.
void Runner::follow(Path path, uint32_t until) {
  Statistics &statistics = warp.block.statistics;
  for (; path.position != until && !mustWait(path); ++path.position) {
    const Instruction &instruction = code[path.position];
    whereabouts.instruction = instruction.text;
    Mask active = warp.active =
        instruction.guard ? path.lanes & findGuarded(warp, instruction)
                          : path.lanes;
    if (!instruction.step) {
      if (instruction.flow == Flow::Branch)
        add({instruction.detail, active});
      return add({path.position + 1, path.lanes & ~active});
    }
    if (instruction.flow == Flow::Together && active != kAllLanes)
      fail("divergent warp: only some lanes run a matrix instruction");
    instruction.step(warp, instruction);
    (instruction.usesTensorCores ? statistics.tensorMultiplications
                                 : statistics.otherMultiplications) +=
        instruction.multiplications * std::popcount(active);
  }
  add(path);
}

std::optional<uint32_t> Runner::runPhase() {
  auto canRun = [&](const Path &path) { return !mustWait(path); };
  for (auto next = paths.begin();
       (next = std::ranges::find_if(paths, canRun)) != paths.end();) {
    Path path = *next;
    next = paths.erase(next);
    follow(path, next == paths.end() ? UINT32_MAX : next->position);
  }
  if (paths.empty()) {
    if (!warp.copies.empty())
      fail("race: a thread ends before its asynchronous copies");
    return std::nullopt;
  }
  const Instruction &instruction = code[paths[0].position];
  whereabouts.instruction = instruction.text;
  if (instruction.flow == Flow::Together)
    fail("divergent warp: only some lanes run a matrix instruction");
  if (paths[0].lanes != lanes || instruction.guard)
    fail("divergent barrier: only some lanes of a warp come to it");
  return paths[0].position++;
}

/// Says whether the block has more to do.
static bool runPhase(Block &block, std::span<Runner> warps) {
  Stamp &now = block.global.now;
  block.clock.phase = now;
  now += 1 + warps.size() * (kLanes + 1);
  if (now < block.clock.phase || now == kInFlight)
    fail("the launch is too long to be checked");
  std::optional<uint32_t> barrier = warps[0].runPhase();
  for (Runner &warp : warps.subspan(1))
    if (warp.runPhase() != barrier)
      fail("divergent barrier: only some warps of a block come to it");
  return barrier.has_value();
}

Statistics Launch::run(GlobalMemory &memory) const {
  if (memory.now > kInFlight / 4)
    memory.forgetStamps();
  Block block{*kernel, memory,
              Region(kernel->arrays.empty() ? 0 : kernel->arrays.back().end)};
  block.clock.launch = memory.now;
  std::vector<Runner> warps;
  for (unsigned number = 0; number * kLanes < threads; ++number)
    warps.emplace_back(block, number, *this);
  for (unsigned number = 0; number < blocks; ++number) {
    whereabouts = {kernel->name, {}, number};
    block.isFirst = number == 0;
    block.clock.block = memory.now;
    std::ranges::fill(block.shared.bytes, UINT8_MAX);
    for (Runner &warp : warps)
      warp.start(number);
    while (runPhase(block, warps)) {
    }
  }
  whereabouts = {};
  return block.statistics;
}
