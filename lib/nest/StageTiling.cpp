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
//===----------------------------------------------------------------------===//

#include "lib/nest/StageTiling.h"

#include "lib/Support.h"
#include "lib/cpu/Schedule.h"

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
    auto moves = [&](const AxisIndex &index) { return index.toLinear()[loop]; };
    auto found = std::ranges::find_if(indices, moves);
    if (found == indices.end())
      return reach = std::nullopt;
    Reach own{static_cast<size_t>(found - indices.begin()), moves(*found),
              found->getRangeWithout(loop, flow.nests[stage].extents),
              found->getRange()};
    if (own.factor < 0 ||
        (reach && (reach->axis != own.axis || reach->factor != own.factor)))
      return reach = std::nullopt;
    if (reach)
      own = {own.axis, own.factor, own.rest.join(reach->rest),
             own.valid.join(reach->valid)};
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

/// Adds the span of `stage` to `cut`, if it has one.
bool RunTiler::follow(Cut &cut, size_t stage) const {
  const LoopNest &nest = flow.nests[stage];
  std::optional<std::pair<size_t, int64_t>> loopAndStep;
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
      auto toStep = [&](int64_t position) {
        return divFloor(
            std::clamp(position, read.valid.least, read.valid.most) -
                own->rest.least,
            own->factor);
      };
      for (int64_t tile = 0; tile < cut.tiles; ++tile) {
        Interval steps = Interval{0, span.extent - 1} + span.start.at(tile);
        Interval positions = steps * read.factor + read.rest;
        Interval need{toStep(positions.least), toStep(positions.most)};
        if (need.least < 0 || need.most >= nest.extents[loop])
          return false;
        if (tile == std::ssize(needs))
          needs.push_back(need);
        needs[tile] = needs[tile].join(need);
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
    if (isKept || loopAndStep)
      return false;
    cut.spans.emplace_back();
    return true;
  }
  auto [loop, step] = *loopAndStep;
  std::optional<Span> span = fitSpan(loop, step, needs);
  // What outlives the run must be computed whole.
  if (!span ||
      (isKept &&
       (span->start.limits.least > 0 || step > span->extent ||
        span->start.at(cut.tiles - 1) + span->extent < nest.extents[loop])))
    return false;
  cut.spans.push_back(span);
  return true;
}

Cut RunTiler::cut(size_t loop, int64_t extent) const {
  int64_t whole = flow.nests[last].extents[loop];
  Cut cut{divCeil(whole, extent),
          {Span{loop, extent, {extent, 0, {0, whole - extent}}}}};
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

  Shape strides;
  int64_t elements = 1;
  /// For each cut, unless every tile has all of that.
  std::vector<std::optional<Edge>> edges;
};
} // namespace

static ScratchPart makeScratchPart(const Dataflow &flow, size_t stage,
                                   const Use &written, StageRange run,
                                   absl::Span<const Cut> cuts) {
  const BufferAxes &axes = *flow.buffers[written.buffer].axes;
  Shape sizes(axes.strides.size());
  for (const std::vector<AxisIndex> &indices : axes.indices)
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      sizes[axis] = std::max(sizes[axis], indices[axis].getRange().most + 1);

  ScratchPart part{Shape(sizes.size())};
  size_t innermostCut = 0;
  for (const Cut &cut : cuts) {
    std::optional<ScratchPart::Edge> &edge = part.edges.emplace_back();
    const std::optional<Span> &span = cut.spans[run.last - stage];
    for (size_t axis = 0; span && axis < sizes.size(); ++axis) {
      for (size_t site : written.sites) {
        const AxisIndex &index = axes.indices[site][axis];
        int64_t factor = index.toLinear()[span->loop];
        if (!factor)
          continue;
        int64_t offset =
            index.getRangeWithout(span->loop, flow.nests[stage].extents).least;
        edge = {axis, factor, std::min(offset, edge ? edge->offset : offset),
                span->start};
        sizes[axis] = factor * span->extent;
        innermostCut = std::max(innermostCut, axis);
      }
    }
  }
  // Planes a multiple of this apart would share a few sets of the cache.
  constexpr int64_t kConflictingElements = 256;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (axis < innermostCut && sizes[axis] > 1 &&
        part.elements % kConflictingElements == 0)
      part.elements += kLineElements;
    part.strides[axis] = part.elements;
    part.elements *= sizes[axis];
  }
  return part;
}

/// The value of `origin` in terms of the outer loops of `stage`, which gains
/// one if that differs between tiles.
static Linear addOrigin(TiledRun::Stage &stage, TiledRun::Origin origin,
                        int64_t tiles) {
  auto evaluate = [&](const TiledRun::Origin &sum) {
    Shape values(tiles, sum.offset);
    for (int64_t tile = 0; tile < tiles; ++tile)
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
    stage.nest.outerExtents.push_back(most - least + 1);
  }
  return Linear::variable(stage.nest.extents.size() + number) + least;
}

/// Guards the stores of `stage` against the steps that `span` takes twice.
static void skipRepeats(TiledRun::Stage &stage, size_t cut, int64_t tiles,
                        const Span &span) {
  int64_t lastStart = span.start.limits.most;
  Ramp repeated{span.extent, -lastStart, {0, span.extent}};
  if (repeated.at(tiles - 1) == 0)
    return;
  Linear fresh = Linear::variable(span.loop) +
                 addOrigin(stage, {cut, 0, {{1, repeated}}}, tiles) * -1;
  for (Access &access : stage.nest.accesses)
    if (access.role == Access::Role::Store)
      access.guards.push_back({fresh, span.extent});
}

/// Each buffer takes the free place that is nearest to its own size.
static void reuseScratch(TiledRun &tiled, const Dataflow &flow,
                         StageRange run) {
  std::map<int, int> places;
  std::map<int, size_t> lastUses;
  for (size_t stage = run.first; stage <= run.last; ++stage) {
    for (const Use &use : flow.uses[stage]) {
      if (!use.writes || !tiled.scratch.contains(use.buffer))
        continue;
      const Dataflow::Buffer &buffer = flow.buffers[use.buffer];
      int64_t elements = tiled.scratch.extract(use.buffer).mapped();
      int place = use.buffer;
      int64_t least = std::numeric_limits<int64_t>::max();
      for (auto [other, lastUse] : lastUses) {
        int64_t misfit = std::abs(tiled.scratch[other] - elements);
        if (lastUse < stage && flow.buffers[other].type == buffer.type &&
            misfit < std::min(least, elements))
          std::tie(place, least) = std::pair(other, misfit);
      }
      places[use.buffer] = place;
      lastUses[place] = buffer.sites.back().stage;
      tiled.scratch[place] = std::max(tiled.scratch[place], elements);
    }
    for (Access &access : tiled.stages[stage - run.first].nest.accesses)
      if (auto found = places.find(access.buffer); found != places.end())
        access.buffer = found->second;
  }
}

TiledRun::TiledRun(const Dataflow &flow, StageRange run,
                   absl::Span<const Cut> cuts, bool isBlock) {
  std::map<int, ScratchPart> parts;
  for (size_t number = run.first; number <= run.last; ++number) {
    Stage &stage = stages.emplace_back(flow.nests[number]);
    LoopNest &nest = stage.nest;
    std::vector<Linear> oldLoops = getVariables(nest.extents.size());
    for (size_t cut = 0; cut < cuts.size(); ++cut) {
      if (const std::optional<Span> &span =
              cuts[cut].spans[run.last - number]) {
        nest.extents[span->loop] = span->extent;
        oldLoops[span->loop] =
            oldLoops[span->loop] +
            addOrigin(stage, {cut, 0, {{1, span->start}}}, cuts[cut].tiles);
      }
    }
    nest.substituteLoops(oldLoops);
    for (size_t cut = 0; cut < cuts.size(); ++cut)
      if (isBlock && number == run.last && cuts[cut].spans[0])
        skipRepeats(stage, cut, cuts[cut].tiles, *cuts[cut].spans[0]);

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
        Linear address;
        for (size_t axis = 0; axis < indices.size(); ++axis)
          address = address + indices[axis].toLinear() * part.strides[axis];
        // The stage's own start counts from that of the part.
        for (size_t cut = 0; cut < cuts.size(); ++cut) {
          const std::optional<ScratchPart::Edge> &edge = part.edges[cut];
          if (!edge)
            continue;
          const Span &span = *cuts[cut].spans[run.last - number];
          Origin shift{cut,
                       -edge->offset,
                       {{indices[edge->axis].toLinear()[span.loop], span.start},
                        {-edge->factor, edge->start}}};
          address = address + addOrigin(stage, shift, cuts[cut].tiles) *
                                  part.strides[edge->axis];
        }
        Access &access = nest.accesses[buffer.sites[site].access];
        access.address = address;
        access.readable = part.elements;
      }
    }
  }
  if (isBlock)
    reuseScratch(*this, flow, run);
}
