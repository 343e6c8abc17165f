//===- Grouping.cpp - Which stages run together, tile by tile -------------===//
//
// A group keeps what one stage hands to the next in a nearer cache. It pays by
// computing halos twice, reading weights again for each tile, and having less
// room for register tiles. Each run of stages that ends at a given one is tried
// with each cut of that stage. A rough price, which only scales the whole
// stages, finds the few worth scheduling. Dynamic programming then chooses runs
// that do not overlap.
//
//===----------------------------------------------------------------------===//

#include "lib/schedule/Grouping.h"

#include "lib/Support.h"
#include "lib/schedule/Schedule.h"

#include <cmath>

using namespace relayout;
using Use = Dataflow::Use;

/// These bound the search.
static constexpr size_t kMaxStages = 12, kMaxScheduled = 4;
static constexpr int64_t kMaxTiles = 4096;
/// The share of their time that stages must gain by being grouped.
static constexpr double kMargin = 0.02;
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
/// Cuts that are tried together, and a run that follows them all.
struct Trial {
  Run run;
  std::vector<const Cut *> cuts;
  double cycles;

  int64_t countTiles() const {
    int64_t tiles = 1;
    for (const Cut *cut : cuts)
      tiles *= cut->tiles;
    return tiles;
  }
  std::vector<Cut> copyCuts() const {
    std::vector<Cut> copies;
    copies.reserve(cuts.size());
    for (const Cut *cut : cuts)
      copies.push_back(*cut);
    return copies;
  }
};

class Grouper {
public:
  Grouper(const Dataflow &flow, const X86Machine &machine, int64_t forcedTiles);

  Grouping run();

private:
  double schedule(LoopNest nest);
  double getShare(const Trial &trial, size_t stage, const Use *use) const;
  double price(const Trial &trial, absl::Span<const double> arithmetic) const;
  double priceRoughly(const Trial &trial) const;
  double priceExactly(const Trial &trial);
  double priceApart(Run run) const {
    return sumsApart[run.last + 1] - sumsApart[run.first];
  }
  std::vector<StageGroup> listGroups(size_t last);

  const Dataflow &flow;
  const X86Machine &machine;
  int64_t forcedTiles;
  /// For each whole stage: the cycles of its tiles, and the bytes that it uses.
  std::vector<double> wholeCycles, wholeBytes;
  /// The cycles of all stages before each, one after another.
  std::vector<double> sumsApart{0};
  std::map<Shape, double> scheduled;
};
} // namespace

Grouper::Grouper(const Dataflow &flow, const X86Machine &machine,
                 int64_t forcedTiles)
    : flow(flow), machine(machine), forcedTiles(forcedTiles) {
  for (size_t stage = 0; stage < flow.nests.size(); ++stage) {
    double bytes = 0, traffic = 0;
    for (const Use &use : flow.uses[stage]) {
      bytes += static_cast<double>(use.bytes);
      traffic += static_cast<double>(use.bytes) * countTrips(use);
    }
    wholeBytes.push_back(bytes);
    wholeCycles.push_back(schedule(flow.nests[stage]));
    sumsApart.push_back(
        sumsApart.back() + kStartCycles +
        overlap(wholeCycles.back(), traffic * getByteCycles(bytes, machine)));
  }
}

/// The cycles of the best register tiles. Networks repeat their stages.
double Grouper::schedule(LoopNest nest) {
  nest.simplify();
  Shape key = nest.extents;
  key.insert(key.end(),
             {static_cast<int64_t>(nest.parallelLoops),
              std::llround(nest.stepWork), std::llround(nest.finishWork)});
  for (const Access &access : nest.accesses) {
    key.push_back(std::ssize(access.bounds));
    for (size_t loop = 0; loop < nest.extents.size(); ++loop)
      key.push_back(access.address[loop]);
  }
  auto [entry, isNew] = scheduled.try_emplace(std::move(key));
  if (isNew)
    entry->second = chooseRegisterTile(nest, machine).cycles;
  return entry->second;
}

/// The share of `use` that one tile has, or of the whole stage if that is null.
double Grouper::getShare(const Trial &trial, size_t stage,
                         const Use *use) const {
  double share = 1;
  for (const Cut *cut : trial.cuts)
    if (const std::optional<Span> &span = cut->spans[trial.run.last - stage];
        span && (!use || use->loops[span->loop]))
      share *= static_cast<double>(span->extent) /
               static_cast<double>(flow.nests[stage].extents[span->loop]);
  return share;
}

/// Adds the memory's cycles to those of each stage's arithmetic for one tile.
double Grouper::price(const Trial &trial,
                      absl::Span<const double> arithmetic) const {
  auto [first, last] = trial.run;
  auto getBytes = [&](size_t stage, const Use &use) {
    return static_cast<double>(use.bytes) * getShare(trial, stage, &use);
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

double Grouper::priceRoughly(const Trial &trial) const {
  std::vector<double> arithmetic;
  for (size_t stage = trial.run.first; stage <= trial.run.last; ++stage)
    arithmetic.push_back(wholeCycles[stage] * getShare(trial, stage, nullptr));
  return price(trial, arithmetic);
}

double Grouper::priceExactly(const Trial &trial) {
  std::vector<double> arithmetic;
  for (TiledRun::Stage &stage :
       TiledRun(flow, trial.run, trial.copyCuts()).stages)
    arithmetic.push_back(schedule(std::move(stage.nest)));
  return price(trial, arithmetic);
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
  std::vector<std::vector<Trial>> trials(tiler.getLength());
  for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
    // Vectors stay whole.
    int64_t multiple = result[loop] == 1 ? machine.lanes : 1;
    for (int64_t size : listTileSizes(nest.extents[loop], multiple))
      cuts[loop].push_back(tiler.cut(loop, size));
    for (size_t i = 0, count = prefixes.size(); i < count; ++i) {
      for (const Cut &cut : cuts[loop]) {
        Trial trial{{last, last}, prefixes[i]};
        trial.cuts.push_back(&cut);
        size_t followers = countFollowers(trial.cuts);
        for (size_t before = 1; before < followers; ++before) {
          trial.run.first = last - before;
          trial.cycles = forcedTiles ? static_cast<double>(std::abs(
                                           trial.countTiles() - forcedTiles))
                                     : priceRoughly(trial);
          trials[before].push_back(trial);
        }
        if (followers > 1 && cut.spans[0]->extent == 1 &&
            prefixes.size() < kMaxPrefixes)
          prefixes.push_back(trial.cuts);
      }
    }
  }

  std::vector<StageGroup> groups;
  for (std::vector<Trial> &all : trials) {
    if (all.empty())
      continue;
    std::ranges::sort(all, {}, &Trial::cycles);
    double apart = priceApart(all[0].run);
    Trial *best = all.data();
    if (!forcedTiles && best->cycles < (1 - kMargin) * apart) {
      best->cycles = priceExactly(*best);
      for (Trial &trial : absl::MakeSpan(all).subspan(1, kMaxScheduled - 1)) {
        if (trial.cycles < best->cycles)
          trial.cycles = priceExactly(trial);
        if (trial.cycles < best->cycles)
          best = &trial;
      }
    }
    groups.push_back({best->run, best->copyCuts(),
                      forcedTiles ? priceRoughly(*best) : best->cycles, apart});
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
      grouping.cycles += chosen[end]->cycles - chosen[end]->cyclesApart;
      end = grouping.chosen.emplace_back(*chosen[end]).run.first;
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

Grouping relayout::chooseGroups(const Dataflow &flow, const X86Machine &machine,
                                int64_t forcedTiles) {
  return Grouper(flow, machine, forcedTiles).run();
}
