//===- Schedule.h - How a loop nest runs on a processor ---------*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_SCHEDULE_H
#define RELAYOUT_LIB_CPU_SCHEDULE_H

#include "lib/machine/CpuMachine.h"
#include "lib/nest/LoopNest.h"
#include "lib/nest/Workspace.h"

namespace relayout {

/// A loop advances in *steps* of its lanes. A *tile* is the steps that are
/// unrolled, and a *task* the tiles that one thread takes together. `lanes`,
/// `tile` and `chunk` have an entry for each loop.
struct Schedule {
  /// Their product is the length of a vector.
  Shape lanes;
  /// The most steps in a tile. The parallel loops' tiles make a register tile.
  Shape tile;
  /// The tiles in a task.
  Shape chunk;
  /// The parallel loops, from the outermost.
  std::vector<size_t> order;
  /// The estimated time of its tiles on one core.
  double cycles = 0;
  /// Whether it is for the nest that `JoinedRows` makes.
  bool joinsRows = false;

  std::string str() const;
};

/// Cuts a loop into tiles that differ by at most one step, the large ones
/// first.
struct Tiling {
  Tiling(int64_t extent, int64_t lanes, int64_t maxSteps);

  int64_t stepsOf(int64_t tile) const { return steps - (tile >= large); }
  int64_t firstStepOf(int64_t tile) const {
    return tile * steps - std::max<int64_t>(tile - large, 0);
  }

  int64_t count;
  /// The steps of a large tile, and the number of those.
  int64_t steps, large;
};

/// The most neighbouring tiles at a border that each get their own code. More
/// share code that tests its bounds at run time.
inline constexpr int64_t kMaxBorderTiles = 6;

/// The most copies of a tile's code along one reduction loop. Past it, masks
/// decide.
inline constexpr int64_t kMaxReductionSegments = 8;

/// The second factor of a contraction, unless it is also the first.
inline const Access *findWeights(const LoopNest &nest) {
  const std::optional<Contraction> &sum = nest.contraction;
  return sum && sum->weights != sum->data ? &nest.accesses[sum->weights]
                                          : nullptr;
}

/// Whether `nest` unpacks its weights from words.
inline bool unpacksWeights(const LoopNest &nest) {
  return nest.contraction && nest.contraction->unpackWork > 0;
}

/// Cache lines to ask for in each unrolled step of the reduction, or else for
/// each vector.
struct Prefetch {
  int buffer;
  Linear address;
  int64_t lines;
  /// For each parallel loop, the steps after which the address starts again, or
  /// 0 if it never does.
  Shape periods = {};
};

/// The first tile of a task waits for weights that the others then reuse. This
/// spreads the fetching of the next weights over all the tiles instead. A stage
/// of a group may fetch its data for the next tile likewise.
std::optional<Prefetch> planPrefetch(const LoopNest &nest,
                                     const Schedule &schedule);

/// For each lane of a vector, its distance from the first along each loop.
std::vector<Shape> getLaneSteps(const Shape &lanes);

/// Whether to load a vector whose elements lie within `span` as whole registers
/// that are then shuffled, instead of element by element.
inline bool isWorthShuffling(int64_t span, int64_t lanes) {
  return span <= 4 * lanes;
}

/// The operand over which the innermost reduction loop slides within a tile, if
/// each vector of it feeds several results, as in a depthwise convolution. That
/// loop is then unrolled, and the work is ordered by that operand's address.
const Access *findSlidingOperand(const LoopNest &nest,
                                 const Schedule &schedule);

/// A factor of a contraction that is the same in all lanes, and is
/// loaded for `count` neighbours along `loop` at once. Those are steps of the
/// sum if the machine multiplies by lane, and rows if the instruction takes
/// several.
struct SharedFactor {
  const Access *access;
  size_t loop;
  int64_t count;
};

/// Such a factor stays in registers, and the other is loaded as it is needed.
std::optional<SharedFactor> findSharedFactor(const LoopNest &nest,
                                             const Schedule &schedule,
                                             const CpuMachine &machine);

/// The ways to fill a vector: from one loop, or from a short one and another.
std::vector<Shape> listLanes(const LoopNest &nest, int64_t width);

/// The choices of lanes and register tile that fit, each with its cycles.
std::vector<Schedule> listRegisterTiles(const LoopNest &nest,
                                        const CpuMachine &machine);

/// The fastest of those. Plans, groups and schedules all ask this, and it
/// searches once for each kind of nest.
Schedule chooseRegisterTile(const LoopNest &nest, const CpuMachine &machine);

/// The data that a task may read, and find in the cache for its next weights.
inline int64_t getBandBytes(const CpuMachine &machine) {
  return machine.l2Bytes / 4;
}

/// Adds unrolling and tasks to a choice of lanes and register tile.
Schedule completeSchedule(const LoopNest &nest, Schedule tile,
                          const CpuMachine &machine);

/// The schedule that is estimated to be fastest.
Schedule chooseSchedule(const LoopNest &nest, const CpuMachine &machine);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_SCHEDULE_H
