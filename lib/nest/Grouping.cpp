//===- Grouping.cpp - Which stages run together, tile by tile -------------===//
//
// Each run of stages that ends at a given one is tried with each cut of that
// stage. A rough price, which only scales the whole stages, finds the few worth
// scheduling. Dynamic programming then chooses runs that do not overlap.
//
//===----------------------------------------------------------------------===//

#include "lib/nest/Grouping.h"

#include "lib/Support.h"

#include <cmath>

using namespace relayout;
using Trial = GroupTrial;

/// These bound the search.
static constexpr size_t kMaxStages = 12, kMaxScheduled = 4;
/// A rough price says less about how well a block is filled.
static constexpr size_t kMaxScheduledBlocks = 24;
static constexpr int64_t kMaxTiles = 4096;
/// The share of their time that stages must gain by being grouped.
static constexpr double kMargin = 0.02;

int64_t GroupTrial::countTiles() const {
  int64_t tiles = 1;
  for (const Cut *cut : cuts)
    tiles *= cut->tiles;
  return tiles;
}

std::vector<Cut> GroupTrial::copyCuts() const {
  std::vector<Cut> copies;
  copies.reserve(cuts.size());
  for (const Cut *cut : cuts)
    copies.push_back(*cut);
  return copies;
}

double GroupTrial::getShare(const Dataflow &flow, size_t stage,
                            const Dataflow::Use *use) const {
  double share = 1;
  for (const Cut *cut : cuts)
    if (const std::optional<Span> &span = cut->spans[run.last - stage];
        span && (!use || use->loops[span->loop]))
      share *= std::min(
          1.0, static_cast<double>(span->extent) /
                   static_cast<double>(flow.nests[stage].extents[span->loop]));
  return share;
}

namespace {
class Grouper {
public:
  Grouper(const Dataflow &flow, GroupPrices &prices, int64_t forcedTiles)
      : flow(flow), prices(prices), forcedTiles(forcedTiles) {
    for (size_t stage = 0; stage < flow.nests.size(); ++stage)
      sumsApart.push_back(sumsApart.back() + prices.priceAlone(stage));
  }

  Grouping run();

private:
  double priceApart(StageRange run) const {
    return sumsApart[run.last + 1] - sumsApart[run.first];
  }
  double priceGrowth(StageRange run) const;
  double priceExactly(const Trial &trial) const;
  double price(const Trial &trial, bool isExact) const;
  void cutShortLoops(StageGroup &group) const;
  std::vector<StageGroup> listGroups(size_t last);

  const Dataflow &flow;
  GroupPrices &prices;
  int64_t forcedTiles;
  /// The cycles of all stages before each, one after another.
  std::vector<double> sumsApart{0};
};
} // namespace

/// A quadratic buffer that fits in the cache at the typical sizes fits nowhere
/// at large ones. So the stages that hand it on count double, unless their
/// tiles cut an open loop. This gives those further cycles.
double Grouper::priceGrowth(StageRange run) const {
  double cycles = 0;
  for (size_t stage = run.first; stage < run.last; ++stage)
    for (const Dataflow::Use &use : flow.uses[stage])
      if (const Dataflow::Buffer &buffer = flow.buffers[use.buffer];
          use.writes && buffer.isQuadratic &&
          flow.staysWithin(use.buffer, stage, run.last))
        cycles += priceApart({stage, buffer.sites.back().stage});
  return cycles;
}

/// Whether a block's scratch has a fixed size depends on the short loops too.
double Grouper::priceExactly(const Trial &trial) const {
  if (!prices.hasBlocks() || flow.typical.empty())
    return prices.priceExactly(trial);
  StageGroup group{trial.run, trial.copyCuts()};
  cutShortLoops(group);
  Trial whole{trial.run};
  for (const Cut &cut : group.cuts)
    whole.cuts.push_back(&cut);
  return prices.priceExactly(whole);
}

double Grouper::price(const Trial &trial, bool isExact) const {
  bool boundsGrowth = std::ranges::any_of(trial.cuts, [](const Cut *cut) {
    return cut->isOpen() && cut->spans[0]->extent > 1;
  });
  return (isExact ? priceExactly(trial) : prices.priceRoughly(trial)) +
         (boundsGrowth ? 0 : priceGrowth(trial.run));
}

/// Sizes for the tiles of a loop, each about two thirds of the one before and
/// chosen to overlap least.
static Shape listTileSizes(int64_t extent, int64_t multiple) {
  Shape sizes;
  auto covered = [&](int64_t size) { return roundUp(extent, size * multiple); };
  int64_t most = divCeil(extent, 2 * multiple);
  while (most > 0 && extent > most * multiple &&
         extent <= most * multiple * kMaxTiles) {
    int64_t best = most, end = most * 2 / 3;
    for (; most > end; --most)
      best = covered(most) < covered(best) ? most : best;
    sizes.push_back(best * multiple);
  }
  return sizes;
}

/// The stages from the last that follow `cuts` with a loop for each.
static size_t countFollowers(const std::vector<const Cut *> &cuts) {
  for (size_t count = 0;; ++count) {
    std::vector<size_t> loops;
    for (const Cut *cut : cuts) {
      if (count == cut->spans.size())
        return count;
      if (const std::optional<Span> &span = cut->spans[count]) {
        if (std::ranges::count(loops, span->loop))
          return count;
        loops.push_back(span->loop);
      }
    }
  }
}

/// Cuts each open loop that typically has one step, such as a batch, into
/// single steps. That is free at the typical sizes, and keeps tiles as small at
/// others.
void Grouper::cutShortLoops(StageGroup &group) const {
  auto [first, last] = group.run;
  RunTiler tiler(flow, last, last - first + 1);
  for (size_t loop = flow.nests[last].parallelLoops; loop-- > 0;) {
    if (flow.open[last].extents[loop].isConstant() ||
        flow.nests[last].extents[loop] > 1)
      continue;
    Cut step = tiler.cut(loop, 1);
    std::vector<const Cut *> all{&step};
    for (const Cut &cut : group.cuts)
      all.push_back(&cut);
    if (countFollowers(all) > last - first)
      group.cuts.insert(group.cuts.begin(), step);
  }
}

/// For each run that ends at `last`, its best group.
std::vector<StageGroup> Grouper::listGroups(size_t last) {
  RunTiler tiler(flow, last, std::min(kMaxStages, last + 1));
  if (tiler.getLength() == 1)
    return {};
  const LoopNest &nest = flow.nests[last];
  const Linear &result =
      std::ranges::find(nest.accesses, Access::Role::Store, &Access::role)
          ->address;

  // One loop is cut into tiles of any size, within single steps of some of the
  // loops before it.
  constexpr size_t kMaxPrefixes = 8;
  std::vector<std::vector<Cut>> cuts(nest.parallelLoops);
  std::vector<std::vector<const Cut *>> prefixes(1);
  std::vector<size_t> triedPrefixes;
  std::vector<std::vector<Trial>> trials(tiler.getLength());
  auto addRuns = [&](Trial trial, size_t followers) {
    for (size_t before = 1; before < followers; ++before) {
      trial.run.first = last - before;
      trial.cycles = price(trial, /*isExact=*/false);
      if (std::isinf(trial.cycles))
        continue;
      if (forcedTiles)
        trial.cycles =
            static_cast<double>(std::abs(trial.countTiles() - forcedTiles));
      trials[before].push_back(trial);
    }
  };
  Cut whole{1, 1, std::vector<std::optional<Span>>(tiler.getLength())};
  if (prices.hasBlocks())
    addRuns({{last, last}, {&whole}}, tiler.getLength());
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
    // Vectors stay whole.
    int64_t multiple = result[loop] == 1 ? prices.getLanes() : 1;
    for (int64_t size : listTileSizes(nest.extents[loop], multiple))
      cuts[loop].push_back(tiler.cut(loop, size));
    triedPrefixes.push_back(prefixes.size());
    for (size_t i = 0; i < triedPrefixes.back(); ++i) {
      for (const Cut &cut : cuts[loop]) {
        Trial trial{{last, last}, prefixes[i]};
        trial.cuts.push_back(&cut);
        size_t followers = countFollowers(trial.cuts);
        addRuns(trial, followers);
        if (followers > 1 && cut.spans[0]->extent == 1 &&
            prefixes.size() < kMaxPrefixes)
          prefixes.push_back(trial.cuts);
      }
    }
  }
  for (size_t loop = 0; prices.hasBlocks() && loop < cuts.size(); ++loop) {
    for (size_t i = triedPrefixes[loop]; i < prefixes.size(); ++i) {
      for (const Cut &cut : cuts[loop]) {
        Trial trial{{last, last}, prefixes[i]};
        trial.cuts.push_back(&cut);
        addRuns(trial, countFollowers(trial.cuts));
      }
    }
  }

  std::vector<StageGroup> groups;
  for (std::vector<Trial> &all : trials) {
    if (all.empty())
      continue;
    std::ranges::sort(all, {}, &Trial::cycles);
    double apart = priceApart(all[0].run) + priceGrowth(all[0].run);
    Trial *best = all.data();
    if (!forcedTiles && best->cycles < (1 - kMargin) * apart) {
      best->cycles = price(*best, /*isExact=*/true);
      size_t most = prices.hasBlocks() ? kMaxScheduledBlocks : kMaxScheduled;
      for (Trial &trial : absl::MakeSpan(all).subspan(1, most - 1)) {
        if (trial.cycles < best->cycles)
          trial.cycles = price(trial, /*isExact=*/true);
        if (trial.cycles < best->cycles)
          best = &trial;
      }
    }
    if (forcedTiles)
      best->cycles = price(*best, /*isExact=*/true);
    if (std::isfinite(best->cycles))
      groups.push_back({best->run, best->copyCuts(), best->cycles, apart});
  }
  return groups;
}

Grouping Grouper::run() {
  // For the stages before each: the most that they gain, the group that ends
  // there if there is one, and the best that could.
  size_t count = flow.nests.size();
  std::vector<double> gains(count + 1);
  std::vector<std::optional<StageGroup>> chosen(count + 1), nearest(count + 1);
  for (size_t end = 1; end <= count; ++end) {
    gains[end] = gains[end - 1];
    for (const StageGroup &group : listGroups(end - 1)) {
      double gain = forcedTiles
                        ? std::pow(group.run.last - group.run.first, 2)
                        : (1 - kMargin) * group.cyclesApart - group.cycles;
      if (gains[group.run.first] + gain > gains[end]) {
        gains[end] = gains[group.run.first] + gain;
        chosen[end] = group;
      }
      if (!nearest[end] || group.cycles / group.cyclesApart <
                               nearest[end]->cycles / nearest[end]->cyclesApart)
        nearest[end] = group;
    }
  }

  Grouping grouping{.cycles = sumsApart.back()};
  for (size_t end = count, explained = count; end > 0;) {
    if (chosen[end]) {
      StageGroup &group = grouping.chosen.emplace_back(*chosen[end]);
      cutShortLoops(group);
      grouping.cycles += group.cycles - priceApart(group.run);
      end = group.run.first;
      continue;
    }
    // A run that would gain lost to one that overlaps it, which has a remark.
    if (const std::optional<StageGroup> &group = nearest[end];
        group && end <= explained &&
        group->cycles >= (1 - kMargin) * group->cyclesApart)
      explained = grouping.declined.emplace_back(*group).run.first;
    --end;
  }
  std::ranges::reverse(grouping.chosen);
  std::ranges::reverse(grouping.declined);
  return grouping;
}

Grouping relayout::chooseGroups(const Dataflow &flow, GroupPrices &prices,
                                int64_t forcedTiles) {
  return Grouper(flow, prices, forcedTiles).run();
}
