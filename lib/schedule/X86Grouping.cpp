//===- X86Grouping.cpp - What groups of stages cost on x86 ----------------===//
//
// A group keeps what one stage hands to the next in a nearer cache. It pays by
// computing halos twice, reading weights again for each tile, and having less
// room for register tiles.
//
//===----------------------------------------------------------------------===//

#include "lib/schedule/X86Grouping.h"

#include "lib/schedule/Schedule.h"

using namespace relayout;
using Use = Dataflow::Use;

/// The cycles to call a kernel for one tile, and to start any.
static constexpr double kCallCycles = 60, kStartCycles = 200;

/// The cycles for each byte that was last used `distance` bytes ago. They rise
/// over the size of each cache, since it is never all ours.
static double getByteCycles(double distance, const X86Machine &machine) {
  constexpr double kL3Bytes = 16 << 20;
  auto past = [&](double size) {
    return std::clamp(distance / size - 0.5, 0.0, 1.0);
  };
  return 0.012 * past(static_cast<double>(machine.l1Bytes)) +
         0.04 * past(static_cast<double>(machine.l2Bytes)) +
         0.1 * past(kL3Bytes);
}

/// A line that is written is first read, and later written back.
static double countTrips(const Use &use) { return use.writes ? 2 : 1; }

/// Arithmetic hides only part of the wait for memory.
static double overlap(double arithmetic, double memory) {
  return std::max(arithmetic, memory) + 0.25 * std::min(arithmetic, memory);
}

namespace {
class X86Prices final : public GroupPrices {
public:
  X86Prices(const Dataflow &flow, const X86Machine &machine)
      : flow(flow), machine(machine), wholeCycles(flow.nests.size()),
        wholeBytes(flow.nests.size()) {}

  int64_t getLanes() const override { return machine.lanes; }
  bool hasBlocks() const override { return false; }
  double priceAlone(size_t stage) override;
  double priceRoughly(const GroupTrial &trial) const override;
  double priceExactly(const GroupTrial &trial) override;

private:
  double schedule(LoopNest nest);
  double price(const GroupTrial &trial,
               absl::Span<const double> arithmetic) const;

  const Dataflow &flow;
  const X86Machine &machine;
  /// For each whole stage: the cycles of its tiles, and the bytes that it uses.
  std::vector<double> wholeCycles, wholeBytes;
  std::map<Shape, double> scheduled;
};
} // namespace

double X86Prices::priceAlone(size_t stage) {
  double bytes = 0, traffic = 0;
  for (const Use &use : flow.uses[stage]) {
    bytes += static_cast<double>(use.bytes);
    traffic += static_cast<double>(use.bytes) * countTrips(use);
  }
  wholeBytes[stage] = bytes;
  wholeCycles[stage] = schedule(flow.nests[stage]);
  return kStartCycles +
         overlap(wholeCycles[stage], traffic * getByteCycles(bytes, machine));
}

/// The cycles of the best register tiles.
double X86Prices::schedule(LoopNest nest) {
  if (nest.isRare)
    return estimateSkipping(nest);
  nest.simplify();
  auto [entry, isNew] = scheduled.try_emplace(getScheduleKey(nest));
  if (isNew)
    entry->second = chooseRegisterTile(nest, machine).cycles;
  return entry->second;
}

/// Adds the memory's cycles to those of each stage's arithmetic for one tile.
double X86Prices::price(const GroupTrial &trial,
                        absl::Span<const double> arithmetic) const {
  auto [first, last] = trial.run;
  auto getBytes = [&](size_t stage, const Use &use) {
    return static_cast<double>(use.bytes) * trial.getShare(flow, stage, &use);
  };
  auto isWarm = [&](size_t stage, const Use &use) {
    if (use.writes)
      return flow.staysWithin(use.buffer, stage, last);
    for (size_t before = first; before < stage; ++before)
      for (const Use &other : flow.uses[before])
        if (other.overlaps(use))
          return true;
    return false;
  };
  // What one stage touches, and what lies between two tiles.
  double stageBytes = 0, scratchBytes = 0, outerBytes = 0;
  for (size_t stage = first; stage <= last; ++stage) {
    double warm = 0, cold = 0;
    for (const Use &use : flow.uses[stage])
      (isWarm(stage, use) ? warm : cold) += getBytes(stage, use);
    stageBytes = std::max(stageBytes, warm + cold);
    scratchBytes = std::max(scratchBytes, warm);
    outerBytes += cold;
  }
  double tileBytes = scratchBytes + outerBytes;

  auto tiles = static_cast<double>(trial.countTiles());
  double cycles = 0;
  for (size_t stage = first; stage <= last; ++stage) {
    double memory = 0;
    for (const Use &use : flow.uses[stage]) {
      double all = tiles * getBytes(stage, use) * countTrips(use);
      auto once = static_cast<double>(use.bytes) * countTrips(use);
      if (isWarm(stage, use)) {
        memory +=
            all * getByteCycles(use.writes ? tileBytes : stageBytes, machine);
        continue;
      }
      // The next tile reads it again only if the innermost cut leaves it alone.
      const std::optional<Span> &span = trial.cuts.back()->spans[last - stage];
      bool moves = span && use.loops[span->loop];
      memory +=
          once * getByteCycles(wholeBytes[stage], machine) +
          (all - once) * getByteCycles(tileBytes + (moves ? once : 0), machine);
    }
    cycles +=
        kStartCycles +
        overlap(tiles * (arithmetic[stage - first] + kCallCycles), memory);
  }
  return cycles;
}

double X86Prices::priceRoughly(const GroupTrial &trial) const {
  std::vector<double> arithmetic;
  for (size_t stage = trial.run.first; stage <= trial.run.last; ++stage)
    arithmetic.push_back(wholeCycles[stage] *
                         trial.getShare(flow, stage, nullptr));
  return price(trial, arithmetic);
}

double X86Prices::priceExactly(const GroupTrial &trial) {
  std::vector<double> arithmetic;
  for (TiledRun::Stage &stage :
       TiledRun(flow, trial.run, trial.copyCuts()).stages)
    arithmetic.push_back(schedule(std::move(stage.nest)));
  return price(trial, arithmetic);
}

Grouping relayout::chooseGroups(const Dataflow &flow, const X86Machine &machine,
                                int64_t forcedTiles) {
  X86Prices prices(flow, machine);
  return chooseGroups(flow, prices, forcedTiles);
}
