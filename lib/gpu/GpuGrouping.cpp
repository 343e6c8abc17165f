//===- GpuGrouping.cpp - What fused stages cost on a GPU ------------------===//
//
// A group is one kernel, with a block for each tile. It saves launches, and the
// trips of its scratch through the device's memory. It pays where its tiles are
// too few or too small to keep the device busy.
//
//===----------------------------------------------------------------------===//

#include "lib/gpu/GpuGrouping.h"

#include "lib/Support.h"
#include "lib/gpu/GpuEstimator.h"
#include "lib/machine/GpuMachine.h"

using namespace relayout;
using Use = Dataflow::Use;

static constexpr double kCannotRun = std::numeric_limits<double>::infinity();
/// The rest of the shared memory is for slabs and teams.
static constexpr int64_t kScratchBytes = kSharedBytes * 5 / 8;

namespace {
class GpuPrices final : public GroupPrices {
public:
  GpuPrices(const Dataflow &flow, int64_t maxThreads)
      : flow(flow), maxThreads(maxThreads) {}

  int64_t getLanes() const override { return kGpuLanes; }
  bool hasBlocks() const override { return true; }
  double priceAlone(size_t stage) override;
  double priceRoughly(const GroupTrial &trial) const override;
  double priceExactly(const GroupTrial &trial) override;

private:
  double addMemory(const GroupTrial &trial, double arithmetic) const;

  const Dataflow &flow;
  int64_t maxThreads;
};
} // namespace

double GpuPrices::priceAlone(size_t stage) {
  double bytes = 0;
  for (const Use &use : flow.uses[stage])
    bytes += static_cast<double>(use.bytes);
  return std::max(estimateGpuArithmetic(flow.nests[stage], maxThreads),
                  kGpu.launchCycles + estimateGpuTraffic(bytes));
}

/// The whole launch, given the cycles that its blocks compute for.
double GpuPrices::addMemory(const GroupTrial &trial, double arithmetic) const {
  // What several tiles read comes from the second level of the cache.
  constexpr double kCacheSpeedUp = 4;
  auto tiles = static_cast<double>(trial.countTiles());
  double bytes = 0;
  std::vector<int> seen;
  for (size_t stage = trial.run.first; stage <= trial.run.last; ++stage) {
    for (const Use &use : flow.uses[stage]) {
      if (std::ranges::count(seen, use.buffer))
        continue;
      seen.push_back(use.buffer);
      if (!use.writes || stage == trial.run.last)
        bytes += static_cast<double>(use.bytes) *
                 std::max(1.0, tiles * trial.getShare(flow, stage, &use) /
                                   kCacheSpeedUp);
    }
  }
  if (std::ssize(seen) > kMaxGpuBuffers)
    return kCannotRun;
  return kGpu.launchCycles + std::max(arithmetic, estimateGpuTraffic(bytes));
}

double GpuPrices::priceRoughly(const GroupTrial &trial) const {
  // The steps that one processor takes in a cycle.
  constexpr double kStepsPerCycle = kGpu.fmasPerCycle / 2.0;
  auto [first, last] = trial.run;
  int64_t rounds = divCeil(trial.countTiles(), kGpu.processors);
  double cycles = 0;
  // The bytes of scratch that each stage keeps alive.
  std::vector<double> scratch(last - first + 1);
  for (size_t stage = first; stage <= last; ++stage) {
    if (stage < last && !flow.staysWithin(stage, last))
      return kCannotRun;
    for (const Use &use : flow.uses[stage])
      if (use.writes && stage < last)
        for (size_t user = stage;
             user <= flow.buffers[use.buffer].sites.back().stage; ++user)
          scratch[user - first] += static_cast<double>(use.bytes) *
                                   trial.getShare(flow, stage, &use);
    cycles += kGpu.loadLatency +
              static_cast<double>(rounds * product(flow.nests[stage].extents)) *
                  trial.getShare(flow, stage, nullptr) / kStepsPerCycle;
  }
  return std::ranges::max(scratch) > kScratchBytes ? kCannotRun
                                                   : addMemory(trial, cycles);
}

double GpuPrices::priceExactly(const GroupTrial &trial) {
  // A kernel declares the size of its shared memory.
  std::vector<Cut> cuts = trial.copyCuts();
  auto isOpen = [](const auto &part) { return !part.second.isConstant(); };
  if (!flow.typical.empty() &&
      std::ranges::any_of(TiledRun(flow, trial.run, cuts).scratch, isOpen))
    return kCannotRun;
  TiledRun tiled(flow, trial.run, cuts, /*isBlock=*/true);
  int64_t scratch = 0;
  for (const auto &[buffer, elements] : tiled.scratch) {
    auto [stage, access] = flow.buffers[buffer].sites.front();
    scratch += elements.getConstantPart() *
               flow.nests[stage].accesses[access].elementBytes;
  }
  if (scratch > kScratchBytes)
    return kCannotRun;
  double cycles = 0;
  for (const TiledRun::Stage &own : tiled.stages)
    cycles += estimateGpuArithmetic(
        toTypical(own.nest, own.typical), maxThreads, trial.countTiles(),
        [&](int buffer) { return tiled.scratch.contains(buffer); });
  return addMemory(trial, cycles);
}

Grouping relayout::chooseGpuGroups(const Dataflow &flow, int64_t maxThreads,
                                   int64_t forcedTiles) {
  GpuPrices prices(flow, maxThreads);
  return chooseGroups(flow, prices, forcedTiles);
}
