//===- StageTiling.h - Cutting a run of stages into tiles -------*- C++ -*-===//

#ifndef RELAYOUT_LIB_NEST_STAGETILING_H
#define RELAYOUT_LIB_NEST_STAGETILING_H

#include "lib/nest/Dataflow.h"

#include <map>

namespace relayout {

/// A value that grows with the number of a tile, between two limits.
struct Ramp {
  int64_t step = 0;
  int64_t offset = 0;
  Interval limits;

  int64_t at(int64_t tile) const {
    return std::clamp(step * tile + offset, limits.least, limits.most);
  }
};

/// The steps that a stage takes along one of its loops in each tile. Those of a
/// fixed loop are moved to lie within it, and those of an open one cut short.
struct Span {
  size_t loop;
  int64_t extent;
  Ramp start;
};

/// One loop over tiles. It divides a parallel loop of the last stage of a run,
/// and each stage before computes what the later ones read.
struct Cut {
  bool isOpen() const { return !count.isConstant(); }

  Size count;
  /// The same at the typical sizes.
  int64_t tiles;
  /// From the last stage backwards, for as long as stages can follow the cut.
  /// Nothing for one that every tile needs whole.
  std::vector<std::optional<Span>> spans;
};

/// The stages from `first` to `last`, both included.
struct StageRange {
  size_t first;
  size_t last;
};

/// How the stages before one supply it.
class RunTiler {
public:
  /// It looks at no more than `length` stages, of which `last` is the last.
  RunTiler(const Dataflow &flow, size_t last, size_t length);

  /// The most stages that a run can have.
  size_t getLength() const { return length; }
  /// Gives the last stage `extent` steps of `loop` in each tile.
  Cut cut(size_t loop, int64_t extent) const;

private:
  /// The positions that a use has along an axis: `factor` times the step of a
  /// loop, plus `rest`. Those outside `valid` are padding.
  struct Reach {
    size_t axis;
    int64_t factor;
    Interval rest;
    OpenInterval valid;
  };

  /// Nothing unless `loop` moves all accesses of `use` along one axis alike.
  const std::optional<Reach> &getReach(size_t stage, const Dataflow::Use &use,
                                       size_t loop) const;
  bool follow(Cut &cut, size_t stage) const;
  bool canPrecede(size_t stage) const;

  const Dataflow &flow;
  size_t last, length = 1;
  mutable std::map<std::pair<const Dataflow::Use *, size_t>,
                   std::optional<Reach>>
      reaches;
};

/// A run of stages as it is for one tile.
struct TiledRun {
  /// The value of an outer loop: a sum of ramps over the tiles of one cut.
  struct Origin {
    size_t cut;
    int64_t offset;
    std::vector<std::pair<int64_t, Ramp>> terms;
  };
  /// A symbol that follows the function's own: the steps of `span` that are
  /// left in a loop of `whole` steps.
  struct Remainder {
    size_t cut;
    Span span;
    Size whole;
  };
  struct Stage {
    OpenNest nest;
    /// For all its symbols.
    Shape typical;
    std::vector<Remainder> remainders;
    /// For each outer loop of the nest.
    std::vector<Origin> origins;
  };

  /// No stage may have one loop in two of the cuts. If each tile `isBlock` of
  /// a GPU, a last one that overlaps the one before does not repeat the last
  /// stage's stores, and buffers take the place of scratch that is done with.
  TiledRun(const Dataflow &flow, StageRange run, absl::Span<const Cut> cuts,
           bool isBlock = false);

  std::vector<Stage> stages;
  /// The buffers of which only a tile exists, with its elements.
  std::map<int, Size> scratch;
};

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_STAGETILING_H
