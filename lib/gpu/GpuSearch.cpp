//===- GpuSearch.cpp - Choosing blocks, threads and tiles -----------------===//

#include "lib/gpu/GpuSearch.h"

#include "lib/Support.h"
#include "lib/machine/GpuDevice.h"
#include "lib/machine/GpuMachine.h"

#include <bit>
#include <span>

using namespace relayout;
using Kind = GpuChoice::Kind;
using Schedules = std::vector<GpuSchedule>;

static int64_t countResults(const LoopNest &nest) {
  return product(std::span(nest.extents).first(nest.parallelLoops));
}

static void addIfLegal(Schedules &list, const GpuWork &work,
                       const GpuChoice &choice) {
  if (absl::StatusOr<GpuSchedule> made = makeGpuSchedule(work, choice);
      made.ok())
    list.push_back(*std::move(made));
}

/// Of two that are as fast, the one with the larger sizes comes first.
static void sortByCycles(Schedules &all) {
  std::ranges::sort(all, [](const GpuSchedule &a, const GpuSchedule &b) {
    return std::tie(a.cycles, a.choice.kind, b.choice.sizes) <
           std::tie(b.cycles, b.choice.kind, a.choice.sizes);
  });
}

static Shape listThreadCounts(const GpuWork &work) {
  if (work.tiles)
    return {work.getTileThreads()};
  Shape counts{work.maxThreads};
  while (counts.back() > kGpu.warpThreads)
    counts.push_back(counts.back() / 2);
  return counts;
}

/// From one `chunk` of elements, up to where half of a slab would be idle.
static Shape listSlabs(const GpuWork &work, const ProductSchedule &tiled,
                       int64_t chunk) {
  Shape slabs{chunk};
  while (slabs.back() <
         std::min(kLongestLine * chunk, tiled.depth.getExtent(work.nest)))
    slabs.push_back(2 * slabs.back());
  return slabs;
}

/// There are none if the work would not fill one fragment.
static Schedules listMatrices(const GpuWork &work) {
  std::optional<ProductSchedule> tiled = findProduct(work);
  if (!tiled || !isMatrixInstruction(*work.nest.contraction->instruction))
    return {};
  const DotInstruction &dot = *work.nest.contraction->instruction;
  int64_t columns = tiled->sides[0].group.getExtent(work.nest),
          rows = tiled->sides[1].group.getExtent(work.nest);
  if (std::min(columns, rows) < kFragmentSide ||
      tiled->depth.getExtent(work.nest) < dot.depth)
    return {};
  // A tile has its warps, whether or not they are all of use.
  auto isUseful = [&](int64_t warps, int64_t tile, int64_t extent) {
    return warps * tile * kFragmentSide < 2 * extent ||
           (work.tiles && tile == 1);
  };
  Shape slabs = listSlabs(work, *tiled, kChunkBytes / byteWidth(dot.data));
  Schedules all;
  for (int64_t threads : listThreadCounts(work)) {
    int64_t warps = threads / kGpu.warpThreads;
    for (int64_t across = warps; across > 0; across /= 2)
      for (int64_t width : {4, 2, 1})
        for (int64_t height : {4, 2, 1})
          if (isUseful(across, width, columns) &&
              isUseful(warps / across, height, rows))
            for (int64_t slab : slabs)
              addIfLegal(all, work,
                         {Kind::Matrix,
                          {across, warps / across, width, height, slab}});
  }
  sortByCycles(all);
  return all;
}

static Schedules listProducts(const GpuWork &work) {
  std::optional<ProductSchedule> tiled = findProduct(work);
  if (!tiled)
    return {};
  // Past this, half of a side would be idle.
  auto getUseful = [&](const LoopGroup &group) {
    return std::max(2 * group.getExtent(work.nest) - 1, kGpuLanes);
  };
  int64_t columns = getUseful(tiled->sides[0].group),
          rows = getUseful(tiled->sides[1].group);
  const DotInstruction &dot = *work.nest.contraction->instruction;
  Shape slabs =
      listSlabs(work, *tiled,
                !isFloat(dot.data) && dot.depth > 1 ? kChunkBytes : kGpuLanes);
  Schedules all;
  for (int64_t threads : listThreadCounts(work)) {
    for (int64_t across = threads; across > 0; across /= 2) {
      int64_t down = threads / across;
      for (int64_t width : {8, 4})
        for (int64_t height : {8, 4, 2, 1})
          if ((across * width <= columns && down * height <= rows) ||
              (width == kGpuLanes && threads <= work.getTileThreads() &&
               (height == 1 || down * height == kGpuLanes)))
            for (int64_t slab : slabs)
              addIfLegal(all, work,
                         {Kind::Product, {across, down, width, height, slab}});
    }
  }
  sortByCycles(all);
  return all;
}

/// The operand of the reduction that has the most elements.
static const Access *findLargestOperand(const LoopNest &nest) {
  const Access *largest = nullptr;
  int64_t most = -1;
  for (const Access &access : nest.accesses) {
    Interval range = access.address.range(nest.extents);
    if (access.role == Access::Role::Step && range.most - range.least > most) {
      largest = &access;
      most = range.most - range.least;
    }
  }
  return largest;
}

/// The lanes to take along `loop`, so that some access has vectors.
static int64_t chooseLanes(const GpuWork &work, size_t loop) {
  for (size_t access = 0; access < work.nest.accesses.size(); ++access)
    if (work.isWide(access, loop))
      return kGpuLanes;
  return 1;
}

/// A parallel loop along which the windows of neighbouring results overlap. The
/// innermost is the last choice, as it is what keeps a warp's loads together.
static std::optional<size_t> findSlidingLoop(const GpuWork &work,
                                             const WindowSchedule &window) {
  const LoopNest &nest = work.nest;
  const Access *operand = findLargestOperand(nest);
  std::optional<size_t> found;
  for (size_t loop = 0; operand && loop < nest.parallelLoops; ++loop) {
    int64_t stride = operand->address[loop];
    if (!work.open.extents[loop].isConstant() ||
        (loop + 1 == nest.parallelLoops && (found || window.lanes > 1)))
      continue;
    for (size_t tap = window.firstUnrolled; tap < nest.extents.size(); ++tap)
      if (int64_t step = operand->address[tap];
          stride > 0 && step > 0 && stride < step * nest.extents[tap])
        found = loop;
  }
  return found;
}

static WindowSchedule planWindow(const GpuWork &work, int64_t lanes) {
  const LoopNest &nest = work.nest;
  WindowSchedule window{.lanes = lanes, .firstUnrolled = nest.extents.size()};
  // Vectors take more registers, so fewer of them can be in flight.
  int64_t most = lanes > 1 ? kMaxUnrolled / 2 : kMaxUnrolled;
  while (window.firstUnrolled > nest.parallelLoops &&
         work.open.extents[window.firstUnrolled - 1].isConstant() &&
         product(std::span(nest.extents).subspan(window.firstUnrolled - 1)) <=
             most)
    --window.firstUnrolled;
  if (std::optional<size_t> loop = findSlidingLoop(work, window)) {
    int64_t threads = countResults(nest) / lanes;
    window.loop = *loop;
    window.tile =
        std::min<int64_t>(threads >= 4 * kGpu.enoughThreads             ? 4
                          : lanes == 1 || threads >= kGpu.enoughThreads ? 2
                                                                        : 1,
                          nest.extents[*loop]);
  }
  return window;
}

static GpuChoice toChoice(const WindowSchedule &window, int64_t threads) {
  return {Kind::Window,
          {threads, window.lanes, static_cast<int64_t>(window.loop),
           window.tile, static_cast<int64_t>(window.firstUnrolled)}};
}

static GpuSchedule chooseWindow(const GpuWork &work) {
  size_t loops = work.nest.parallelLoops;
  return *makeGpuSchedule(
      work, toChoice(planWindow(work, loops ? chooseLanes(work, loops - 1) : 1),
                     work.getTileThreads()));
}

static std::optional<GpuSchedule> chooseTeam(const GpuWork &work) {
  // A shorter reduction is over before a team could join its parts.
  constexpr int64_t kFewestSteps = 32, kStepsPerMember = 4;
  const LoopNest &nest = work.nest;
  int64_t steps = product(nest.extents) / countResults(nest);
  if (!nest.isReassociable || steps < kFewestSteps)
    return std::nullopt;
  const Access *operand = findLargestOperand(nest);
  size_t innermost = nest.extents.size() - 1;
  bool areAdjacent = !operand || !nest.parallelLoops ||
                     std::abs(operand->address[innermost]) <
                         std::abs(operand->address[nest.parallelLoops - 1]);
  int64_t threads = listThreadCounts(work).front();
  int64_t members = std::clamp<int64_t>(
      areAdjacent ? threads : threads / kGpu.sectorElements, 1,
      static_cast<int64_t>(std::bit_floor<uint64_t>(steps / kStepsPerMember)));
  // A tile's block would take its results one after another.
  if (work.tiles)
    members = std::clamp<int64_t>(
        threads /
            static_cast<int64_t>(std::bit_ceil<uint64_t>(countResults(nest))),
        std::min(members, kGpu.sectorElements), members);
  return *makeGpuSchedule(work, {Kind::Team,
                                 {threads, chooseLanes(work, innermost),
                                  members, areAdjacent ? 1 : 0}});
}

GpuSchedule relayout::chooseGpuSchedule(const GpuWork &work) {
  if (work.nest.isRare)
    return chooseWindow(work);
  for (auto list : {listMatrices, listProducts})
    if (Schedules products = list(work); !products.empty())
      return products.front();
  GpuSchedule window = chooseWindow(work);
  std::optional<GpuSchedule> team = chooseTeam(work);
  return team && team->cycles < window.cycles ? *team : window;
}

std::vector<GpuSchedule> relayout::listGpuSchedules(const GpuWork &work) {
  if (work.nest.isRare)
    return {chooseWindow(work)};
  Schedules all = listProducts(work);
  std::ranges::move(listMatrices(work), std::back_inserter(all));
  std::optional<GpuSchedule> team = chooseTeam(work);
  for (int64_t threads : listThreadCounts(work)) {
    for (int64_t lanes : {kGpuLanes, int64_t{1}}) {
      WindowSchedule window = planWindow(work, lanes);
      for (int64_t tile : {1, 2, 4}) {
        window.tile = tile;
        addIfLegal(all, work, toChoice(window, threads));
      }
      for (int64_t members = threads; team && members > 1; members /= 4)
        addIfLegal(
            all, work,
            {Kind::Team, {threads, lanes, members, team->choice.sizes.back()}});
    }
  }
  GpuSchedule first = chooseGpuSchedule(work);
  std::erase_if(all, [&](const GpuSchedule &other) {
    return other.choice == first.choice;
  });
  sortByCycles(all);
  all.insert(all.begin(), first);
  return all;
}

void relayout::splitReduction(LoopNest &nest, ReductionSplit split) {
  std::vector<Linear> oldLoops(nest.extents.size());
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    oldLoops[loop] = Linear::variable(loop + 1);
  int64_t &extent = nest.extents[split.loop];
  extent = divCeil(extent, split.parts);
  oldLoops[split.loop].set(0, extent);
  nest.extents.insert(nest.extents.begin(), split.parts);
  ++nest.parallelLoops;
  nest.substituteLoops(oldLoops);
}

std::optional<ReductionSplit> relayout::chooseSplit(const GpuWork &work) {
  // The parts need room, and an estimate is no measurement.
  constexpr int64_t kMaxPartialResults = int64_t{1} << 22;
  constexpr double kMargin = 0.8;
  const LoopNest &nest = work.nest;
  if (!nest.isReassociable || nest.accumulators > 1 || nest.isRare)
    return std::nullopt;
  double least = kMargin * chooseGpuSchedule(work).cycles;
  std::optional<ReductionSplit> best;
  for (size_t loop = nest.parallelLoops; loop < nest.extents.size(); ++loop) {
    for (int64_t parts : {2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32}) {
      int64_t partials = parts * countResults(nest);
      double joining = kGpu.launchCycles + 2 * static_cast<double>(partials) /
                                               kGpu.elementsPerCycle;
      // Only a sum of products can fill its last part with zeros.
      int64_t extent = nest.extents[loop];
      bool fits = nest.contraction
                      ? (parts - 1) * divCeil(extent, parts) < extent
                      : extent % parts == 0;
      if (!fits || partials > kMaxPartialResults ||
          joining + kGpu.launchCycles >= least)
        continue;
      GpuWork trial = work;
      for (Access &access : trial.nest.accesses)
        if (access.role == Access::Role::Step && extent % parts)
          access.bounds.push_back({Linear::variable(loop), extent});
      splitReduction(trial.nest, {loop, parts});
      trial.open = toOpen(trial.nest);
      double cycles = joining + chooseGpuSchedule(trial).cycles;
      if (cycles < least) {
        least = cycles;
        best = {loop, parts, cycles};
      }
    }
  }
  return best;
}
