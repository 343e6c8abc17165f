//===- StageTiling.cpp - Cutting a run of stages into tiles ---------------===//
//
// A cut starts at the last stage, and is followed backwards. Take a pointwise
// convolution of 24 rows, and a padded 3x3 one after it that gets 8 at a time:
//
//   tile   the 3x3 computes   and reads   the pointwise one computes
//   0      0 to 7             0 to 8      0 to 9
//   1      8 to 15            7 to 16     7 to 16
//   2      16 to 23           15 to 23    14 to 23
//
// Every tile of a stage has one shape and lies within the tensor, so one kernel
// serves them all and needs no new bounds. The buffer between shrinks to 10
// rows, which the 3x3 reads from row -1, 0 or 1: that is one of its outer
// loops. Another is its first row, which its bounds and its store need.
//
// If the number of rows is open, they may be fewer than a tile has. So tiles
// are then cut short at the ends, and the rows that are left are one more
// symbol of each stage. The pointwise one computes 0 to 8, 7 to 16, and 15
// to 23.
//
//===----------------------------------------------------------------------===//

#include "lib/nest/StageTiling.h"

#include "lib/Support.h"
#include "lib/nest/Workspace.h"

using namespace relayout;
using Use = Dataflow::Use;

//===----------------------------------------------------------------------===//
// Following a cut
//===----------------------------------------------------------------------===//

/// Whether a later stage reads what `stage` writes, and tiles that run in any
/// order keep every other dependence.
bool RunTiler::canPrecede(size_t stage) const {
  bool isRead = false;
  for (const Use &own : flow.uses[stage]) {
    for (size_t later = stage + 1; later <= last; ++later) {
      for (const Use &other : flow.uses[later]) {
        if (!own.overlaps(other) || !(own.writes || other.writes))
          continue;
        if (other.writes || other.isIndirect)
          return false;
        isRead = true;
      }
    }
  }
  return isRead;
}

RunTiler::RunTiler(const Dataflow &flow, size_t last, size_t most)
    : flow(flow), last(last) {
  while (length < most && canPrecede(last - length))
    ++length;
}

const std::optional<RunTiler::Reach> &
RunTiler::getReach(size_t stage, const Use &use, size_t loop) const {
  auto [entry, isNew] = reaches.try_emplace({&use, loop});
  std::optional<Reach> &reach = entry->second;
  if (!isNew)
    return reach;
  for (size_t site : use.sites) {
    const std::vector<AxisIndex> &indices =
        flow.buffers[use.buffer].axes->indices[site];
    auto moves = [&](const AxisIndex &index) {
      return index.toLinear()[loop] != 0;
    };
    auto found = std::ranges::find_if(indices, moves);
    if (found == indices.end())
      return reach = std::nullopt;
    Size factor = found->toLinear()[loop];
    auto [least, most] = found->getRangeWithout(loop, flow.open[stage].extents);
    Reach own{static_cast<size_t>(found - indices.begin()),
              factor.getConstantPart(),
              {least.getConstantPart(), most.getConstantPart()},
              found->getRange()};
    if (!isStatic(toShape({factor, least, most})) || own.factor < 0 ||
        (reach && (reach->axis != own.axis || reach->factor != own.factor)))
      return reach = std::nullopt;
    if (reach)
      own = {own.axis, own.factor, own.rest.join(reach->rest),
             getHull(own.valid, reach->valid)};
    reach = own;
  }
  return reach;
}

/// The span of equal tiles that holds the steps in `needs`.
static std::optional<Span> fitSpan(size_t loop, int64_t step,
                                   const std::vector<Interval> &needs) {
  int64_t extent = std::ranges::max(needs, {}, &Interval::size).size();
  int64_t least = needs.front().least;
  Ramp start{step,
             least - step * std::ssize(needs),
             {least, std::max(least, needs.back().most - extent + 1)}};
  for (int64_t tile = 0; tile < std::ssize(needs); ++tile)
    if (int64_t latest = needs[tile].most - extent + 1; latest > least)
      start.offset = std::max(start.offset, latest - step * tile);
  for (int64_t tile = 0; tile < std::ssize(needs); ++tile)
    if (start.at(tile) > needs[tile].least ||
        start.at(tile) + extent <= needs[tile].most)
      return std::nullopt;
  return Span{loop, extent, start};
}

/// The span of an open loop whose first tile needs the steps in `need`. Nothing
/// unless it has some of the loop's `whole` steps in each tile. `cut` divides a
/// loop of `divided` steps.
static std::optional<Span> fitOpenSpan(size_t loop, int64_t step, Interval need,
                                       const Size &whole, const Cut &cut,
                                       const Size &divided) {
  // The last tile starts within that loop. This shows it where the count of
  // tiles, a quotient of a quotient, does not.
  int64_t extent = cut.spans[0]->extent;
  if (need.most < 0 ||
      !(isAtMost((cut.count - 1) * step + need.least, whole - 1) ||
        isAtMost((divided - 1) * step, (whole - 1 - need.least) * extent)))
    return std::nullopt;
  return Span{loop, need.size(), {step, need.least, {0, INT64_MAX}}};
}

/// Where the last tile of `span` starts, unless it is cut short there.
static Size getLastStart(const Cut &cut, const Span &span) {
  return cut.isOpen() ? (cut.count - 1) * span.start.step + span.start.offset
                      : span.start.at(cut.tiles - 1);
}

/// Adds the span of `stage` to `cut`, if it has one.
bool RunTiler::follow(Cut &cut, size_t stage) const {
  const OpenNest &nest = flow.open[stage];
  std::optional<std::pair<size_t, int64_t>> loopAndStep;
  // For each tile. All of an open loop are alike, so the first stands for them.
  std::vector<Interval> needs;
  bool isNeededWhole = false;
  auto supply = [&](const Use &written, const Reach &read, const Span &span) {
    // Each step of one loop must write its own run of that axis.
    for (size_t loop = 0; loop < nest.parallelLoops; ++loop) {
      const std::optional<Reach> &own = getReach(stage, written, loop);
      if (!own || own->axis != read.axis || own->rest.size() > own->factor)
        continue;
      int64_t advance = read.factor * span.start.step;
      std::pair mine(loop, advance / own->factor);
      if (advance % own->factor || loopAndStep.value_or(mine) != mine)
        return false;
      loopAndStep = mine;
      auto addNeed = [&](int64_t tile, int64_t start, Interval valid) {
        auto toStep = [&](int64_t position) {
          return divFloor(std::clamp(position, valid.least, valid.most) -
                              own->rest.least,
                          own->factor);
        };
        Interval positions =
            (Interval{0, span.extent - 1} + start) * read.factor + read.rest;
        Interval need{toStep(positions.least), toStep(positions.most)};
        if (tile == std::ssize(needs))
          needs.push_back(need);
        needs[tile] = needs[tile].join(need);
        return need;
      };
      const auto &[least, most] = read.valid;
      if (cut.isOpen()) {
        addNeed(0, span.start.offset, {-kMaxElements, kMaxElements});
        return isAtMost(own->rest.least, least);
      }
      if (!isStatic(toShape({least, most, nest.extents[loop]})))
        return false;
      for (int64_t tile = 0; tile < cut.tiles; ++tile) {
        Interval need =
            addNeed(tile, span.start.at(tile),
                    {least.getConstantPart(), most.getConstantPart()});
        if (need.least < 0 || isAtMost(nest.extents[loop], need.most))
          return false;
      }
      return true;
    }
    return false;
  };

  for (const Use &written : flow.uses[stage]) {
    for (size_t reader = stage + 1; reader <= last; ++reader) {
      const std::optional<Span> &span = cut.spans[last - reader];
      for (const Use &use : flow.uses[reader]) {
        if (!written.writes || !written.overlaps(use))
          continue;
        if (!span || !use.loops[span->loop])
          isNeededWhole = true;
        else if (const auto &read = getReach(reader, use, span->loop);
                 !read || !supply(written, *read, *span))
          return false;
      }
    }
  }

  bool isKept = !flow.staysWithin(stage, last);
  if (isNeededWhole) {
    // The tiles of an open loop repeat it without limit. So it may take no more
    // steps than reading its result does.
    if (isKept || loopAndStep || (cut.isOpen() && nest.reduces()))
      return false;
    cut.spans.emplace_back();
    return true;
  }
  auto [loop, step] = *loopAndStep;
  std::optional<Span> span =
      cut.isOpen() ? fitOpenSpan(loop, step, needs[0], nest.extents[loop], cut,
                                 flow.open[last].extents[cut.spans[0]->loop])
                   : fitSpan(loop, step, needs);
  // What outlives the run must be computed whole, even if the run has no tile.
  if (isKept && span && cut.isOpen() &&
      span->start.offset + span->extent > step &&
      !isAtMost(nest.extents[loop], cut.count * (kMaxElements >> 12)))
    return false;
  if (!span || (isKept && (span->start.at(0) > 0 || step > span->extent ||
                           !isAtMost(nest.extents[loop],
                                     getLastStart(cut, *span) + span->extent))))
    return false;
  cut.spans.push_back(span);
  return true;
}

Cut RunTiler::cut(size_t loop, int64_t extent) const {
  const Size &whole = flow.open[last].extents[loop];
  int64_t lastStart =
      whole.isConstant() ? whole.getConstantPart() - extent : INT64_MAX;
  Cut cut{divCeil(whole, extent),
          divCeil(flow.nests[last].extents[loop], extent),
          {Span{loop, extent, {extent, 0, {0, lastStart}}}}};
  while (cut.spans.size() < length && follow(cut, last - cut.spans.size())) {
  }
  return cut;
}

//===----------------------------------------------------------------------===//
// The stages of one tile
//===----------------------------------------------------------------------===//

namespace {
/// The part of a buffer that one tile has.
struct ScratchPart {
  /// Its first position along `axis` is `factor * start + offset`.
  struct Edge {
    size_t axis;
    int64_t factor, offset;
    Ramp start;
  };

  Sizes strides;
  Size elements = 1;
  /// For each cut, unless every tile has all of that.
  std::vector<std::optional<Edge>> edges;
};
} // namespace

/// At least as much as either size, neither of which is negative.
static Size getBoundOfBoth(const Size &a, const Size &b) {
  if (a == 0 || isAtMost(a, b))
    return b;
  std::optional<int64_t> lead = (a - b).getLeast();
  return lead ? a - std::min<int64_t>(*lead, 0) : a + b;
}

static ScratchPart makeScratchPart(const Dataflow &flow, size_t stage,
                                   const Use &written, StageRange run,
                                   absl::Span<const Cut> cuts) {
  const BufferAxes &axes = *flow.buffers[written.buffer].axes;
  Sizes sizes(axes.strides.size());
  for (const std::vector<AxisIndex> &indices : axes.indices)
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      sizes[axis] =
          getBoundOfBoth(sizes[axis], indices[axis].getRange().most + 1);

  ScratchPart part{Sizes(sizes.size())};
  size_t innermostCut = 0;
  for (const Cut &cut : cuts) {
    std::optional<ScratchPart::Edge> &edge = part.edges.emplace_back();
    const std::optional<Span> &span = cut.spans[run.last - stage];
    for (size_t axis = 0; span && axis < sizes.size(); ++axis) {
      for (size_t site : written.sites) {
        const AxisIndex &index = axes.indices[site][axis];
        int64_t factor = index.toLinear()[span->loop].getConstantPart();
        if (!factor)
          continue;
        int64_t offset =
            index.getRangeWithout(span->loop, flow.open[stage].extents)
                .least.getConstantPart();
        edge = {axis, factor, std::min(offset, edge ? edge->offset : offset),
                span->start};
        sizes[axis] = factor * span->extent;
        innermostCut = std::max(innermostCut, axis);
      }
    }
  }
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (axis < innermostCut && sizes[axis] != 1 &&
        doPlanesConflict(part.elements.evaluate(flow.typical)))
      part.elements += kLineElements;
    part.strides[axis] = part.elements;
    part.elements *= sizes[axis];
  }
  return part;
}

/// The tiles that show all that the ramps of `cut` do. Those of an open one
/// rise evenly once they have left 0.
static int64_t countTellingTiles(const Cut &cut) {
  if (!cut.isOpen())
    return cut.tiles;
  int64_t flat = 0;
  for (const std::optional<Span> &span : cut.spans)
    if (span)
      flat = std::max(flat, divCeil(-span->start.offset, span->start.step));
  return flat + 2;
}

/// The value of `origin` in terms of the outer loops of `stage`, which gains
/// one if that differs between tiles. One that rises without end needs a
/// `limit`.
static OpenLinear addOrigin(TiledRun::Stage &stage, TiledRun::Origin origin,
                            const Cut &cut,
                            const std::optional<Size> &limit = {}) {
  auto evaluate = [&](const TiledRun::Origin &sum) {
    Shape values(countTellingTiles(cut), sum.offset);
    for (int64_t tile = 0; tile < std::ssize(values); ++tile)
      for (const auto &[factor, ramp] : sum.terms)
        values[tile] += factor * ramp.at(tile);
    return values;
  };
  auto [least, most] = std::ranges::minmax(evaluate(origin));
  if (least == most)
    return {least, {}};
  origin.offset -= least;
  auto same = std::ranges::find_if(stage.origins, [&](const auto &other) {
    return other.cut == origin.cut && evaluate(other) == evaluate(origin);
  });
  size_t number = same - stage.origins.begin();
  if (same == stage.origins.end()) {
    stage.origins.push_back(origin);
    stage.nest.outerExtents.push_back(limit.value_or(most) - least + 1);
  }
  return OpenLinear::variable(stage.nest.extents.size() + number) + least;
}

/// Leaves `stage` one tile of the loop of `span`, and returns its first step.
static OpenLinear narrowLoop(TiledRun::Stage &stage, size_t number,
                             const Cut &cut, const Span &span) {
  Size &extent = stage.nest.extents[span.loop];
  Size whole = std::exchange(extent, span.extent);
  TiledRun::Origin first{number, 0, {{1, span.start}}};
  if (!cut.isOpen())
    return addOrigin(stage, first, cut);
  if (span.start.offset < 0 ||
      !isAtMost(getLastStart(cut, span) + span.extent, whole)) {
    extent = Size::symbol(stage.typical.size());
    stage.typical.push_back(
        std::clamp<int64_t>(whole.evaluate(stage.typical), 1, span.extent));
    stage.remainders.push_back({number, span, whole});
  }
  return addOrigin(stage, first, cut, whole - extent);
}

/// Guards the stores of `stage` against the steps that it takes twice, if it is
/// the last to follow `cut`.
static void skipRepeats(TiledRun::Stage &stage, size_t number, const Cut &cut) {
  const Span &span = *cut.spans[0];
  Ramp repeated{span.extent, -span.start.limits.most, {0, span.extent}};
  if (repeated.at(cut.tiles - 1) == 0)
    return;
  OpenLinear fresh = OpenLinear::variable(span.loop) +
                     addOrigin(stage, {number, 0, {{1, repeated}}}, cut) * -1;
  for (OpenAccess &access : stage.nest.accesses)
    if (access.role == Access::Role::Store)
      access.guards.push_back({fresh, span.extent});
}

/// Each buffer takes the free place that is nearest to its own size. All
/// sizes must be fixed.
static void reuseScratch(TiledRun &tiled, const Dataflow &flow,
                         StageRange run) {
  std::map<int, int> places;
  std::map<int, size_t> lastUses;
  for (size_t stage = run.first; stage <= run.last; ++stage) {
    for (const Use &use : flow.uses[stage]) {
      if (!use.writes || !tiled.scratch.contains(use.buffer))
        continue;
      const Dataflow::Buffer &buffer = flow.buffers[use.buffer];
      int64_t elements =
          tiled.scratch.extract(use.buffer).mapped().getConstantPart();
      int place = use.buffer;
      int64_t least = std::numeric_limits<int64_t>::max();
      for (auto [other, lastUse] : lastUses) {
        int64_t misfit =
            std::abs(tiled.scratch[other].getConstantPart() - elements);
        if (lastUse < stage && flow.buffers[other].type == buffer.type &&
            misfit < std::min(least, elements))
          std::tie(place, least) = std::pair(other, misfit);
      }
      places[use.buffer] = place;
      lastUses[place] = buffer.sites.back().stage;
      tiled.scratch[place] = getBoundOfBoth(tiled.scratch[place], elements);
    }
    for (OpenAccess &access : tiled.stages[stage - run.first].nest.accesses)
      if (auto found = places.find(access.buffer); found != places.end())
        access.buffer = found->second;
  }
}

TiledRun::TiledRun(const Dataflow &flow, StageRange run,
                   absl::Span<const Cut> cuts, bool isBlock) {
  std::map<int, ScratchPart> parts;
  for (size_t number = run.first; number <= run.last; ++number) {
    Stage &stage = stages.emplace_back(flow.open[number], flow.typical);
    OpenNest &nest = stage.nest;
    std::vector<OpenLinear> oldLoops =
        OpenLinear::variables(nest.extents.size());
    for (size_t cut = 0; cut < cuts.size(); ++cut)
      if (const std::optional<Span> &span = cuts[cut].spans[run.last - number])
        oldLoops[span->loop] =
            oldLoops[span->loop] + narrowLoop(stage, cut, cuts[cut], *span);
    nest.substituteLoops(oldLoops);
    for (size_t cut = 0; cut < cuts.size(); ++cut)
      if (isBlock && number == run.last && cuts[cut].spans[0])
        skipRepeats(stage, cut, cuts[cut]);

    for (const Use &use : flow.uses[number]) {
      if (use.writes && flow.staysWithin(use.buffer, number, run.last))
        scratch[use.buffer] =
            (parts[use.buffer] = makeScratchPart(flow, number, use, run, cuts))
                .elements;
      auto found = parts.find(use.buffer);
      if (found == parts.end())
        continue;
      const ScratchPart &part = found->second;
      const Dataflow::Buffer &buffer = flow.buffers[use.buffer];
      for (size_t site : use.sites) {
        const std::vector<AxisIndex> &indices = buffer.axes->indices[site];
        OpenLinear address;
        for (size_t axis = 0; axis < indices.size(); ++axis)
          address = address + indices[axis].toLinear() * part.strides[axis];
        // The stage's own start counts from that of the part.
        for (size_t cut = 0; cut < cuts.size(); ++cut) {
          const std::optional<ScratchPart::Edge> &edge = part.edges[cut];
          if (!edge)
            continue;
          const Span &span = *cuts[cut].spans[run.last - number];
          Origin shift{
              cut,
              -edge->offset,
              {{indices[edge->axis].toLinear()[span.loop].getConstantPart(),
                span.start},
               {-edge->factor, edge->start}}};
          address = address + addOrigin(stage, shift, cuts[cut]) *
                                  part.strides[edge->axis];
        }
        nest.accesses[buffer.sites[site].access].address = address;
      }
    }
  }
  if (isBlock)
    reuseScratch(*this, flow, run);
}
