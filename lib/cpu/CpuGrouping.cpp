//===- CpuGrouping.cpp - What groups cost on a processor ------------------===//
//
// A group keeps what one stage hands to the next in a nearer cache. It pays by
// computing halos twice, reading weights again for each tile, and having less
// room for register tiles.
//
//===----------------------------------------------------------------------===//

#include "lib/cpu/CpuGrouping.h"

#include "lib/cpu/Estimator.h"
#include "lib/cpu/Words.h"

using namespace relayout;
using Use = Dataflow::Use;

namespace {
class CpuPrices final : public GroupPrices {
public:
  CpuPrices(const Dataflow &flow, const CpuMachine &machine)
      : flow(flow), machine(machine), wholeCycles(flow.nests.size()),
        wholeBytes(flow.nests.size()) {}

  int64_t getLanes() const override { return machine.lanes; }
  bool hasBlocks() const override { return false; }
  double priceAlone(size_t stage) override;
  double priceRoughly(const GroupTrial &trial) const override;
  double priceExactly(const GroupTrial &trial) override;

private:
  double schedule(LoopNest nest) const;
  /// A whole kernel, in which arithmetic hides part of the wait for memory.
  double overlap(double arithmetic, double memory) const {
    return machine.costs.launchCycles + std::max(arithmetic, memory) +
           machine.costs.unhiddenShare * std::min(arithmetic, memory);
  }
  double price(const GroupTrial &trial,
               absl::Span<const double> arithmetic) const;

  const Dataflow &flow;
  const CpuMachine &machine;
  /// For each whole stage: the cycles of its tiles, and the bytes that it uses.
  std::vector<double> wholeCycles, wholeBytes;
};
} // namespace

double CpuPrices::priceAlone(size_t stage) {
  double traffic = 0;
  for (const Use &use : flow.uses[stage])
    wholeBytes[stage] += static_cast<double>(use.bytes);
  for (const Use &use : flow.uses[stage])
    traffic += estimateTraffic(static_cast<double>(use.bytes), use.writes,
                               wholeBytes[stage], machine);
  wholeCycles[stage] = schedule(flow.nests[stage]);
  return overlap(wholeCycles[stage], traffic);
}

/// The cycles of the best register tiles.
double CpuPrices::schedule(LoopNest nest) const {
  if (nest.isRare)
    return estimateSkipping(nest);
  nest.simplify();
  if (nest.contraction && nest.contraction->narrowWeights)
    if (std::optional<OpenNest> words = inWords(toOpen(nest), machine))
      nest = toPlain(*words);
  return chooseRegisterTile(nest, machine).cycles;
}

/// Adds the memory's cycles to those of each stage's arithmetic for one tile.
double CpuPrices::price(const GroupTrial &trial,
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
      double all = tiles * getBytes(stage, use);
      auto once = static_cast<double>(use.bytes);
      if (isWarm(stage, use)) {
        memory += estimateTraffic(all, use.writes,
                                  use.writes ? tileBytes : stageBytes, machine);
        continue;
      }
      // The next tile reads it again only if the innermost cut leaves it alone.
      const std::optional<Span> &span = trial.cuts.back()->spans[last - stage];
      bool moves = span && use.loops[span->loop];
      memory += estimateTraffic(once, use.writes, wholeBytes[stage], machine) +
                estimateTraffic(all - once, use.writes,
                                tileBytes + (moves ? once : 0), machine);
    }
    cycles += overlap(
        tiles * (arithmetic[stage - first] + machine.costs.callCycles), memory);
  }
  return cycles;
}

double CpuPrices::priceRoughly(const GroupTrial &trial) const {
  std::vector<double> arithmetic;
  for (size_t stage = trial.run.first; stage <= trial.run.last; ++stage)
    arithmetic.push_back(wholeCycles[stage] *
                         trial.getShare(flow, stage, nullptr));
  return price(trial, arithmetic);
}

double CpuPrices::priceExactly(const GroupTrial &trial) {
  std::vector<double> arithmetic;
  for (const TiledRun::Stage &stage :
       TiledRun(flow, trial.run, trial.copyCuts()).stages)
    arithmetic.push_back(schedule(toTypical(stage.nest, stage.typical)));
  return price(trial, arithmetic);
}

Grouping relayout::chooseGroups(const Dataflow &flow, const CpuMachine &machine,
                                int64_t forcedTiles) {
  CpuPrices prices(flow, machine);
  return chooseGroups(flow, prices, forcedTiles);
}
