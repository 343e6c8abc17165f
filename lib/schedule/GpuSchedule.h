//===- GpuSchedule.h - How a loop nest runs on a GPU ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_SCHEDULE_GPUSCHEDULE_H
#define RELAYOUT_LIB_SCHEDULE_GPUSCHEDULE_H

#include "lib/schedule/LoopNest.h"

#include <array>
#include <variant>

namespace relayout {

/// Loops that are counted through as one, from the outermost.
struct LoopGroup {
  std::vector<size_t> loops;
  int64_t extent = 1;

  void add(const LoopNest &nest, size_t loop) {
    loops.push_back(loop);
    extent *= nest.extents[loop];
  }
};

/// A sum of products as an implicit matrix product. A block copies slabs of
/// both factors to shared memory, and each thread keeps a tile in registers.
struct ProductSchedule {
  /// The elements that a thread reads from shared memory at once.
  static constexpr int64_t kVector = 4;

  /// The loops along which only one factor varies.
  struct Side {
    LoopGroup group;
    unsigned access = 0;
    /// Whether that factor's neighbours in memory lie along the reduction.
    bool runsAlongDepth = false;
    int64_t threads = 1;
    /// For each thread, a multiple of `kVector`.
    int64_t tile = kVector;

    int64_t span() const { return threads * tile; }
  };

  /// Neighbouring threads differ along the first side.
  std::array<Side, 2> sides;
  LoopGroup batch, depth;
  /// The steps of the reduction in a slab.
  int64_t slab = 1;
};

/// Each thread computes `tile` results along `loop` by itself. Their windows
/// overlap, so they share loads. Without a reduction the tile is 1.
struct WindowSchedule {
  size_t loop = 0;
  int64_t tile = 1;
  /// The first of the reduction loops that are unrolled.
  size_t firstUnrolled = 0;
};

/// A team of threads shares each reduction, and joins its parts in shared
/// memory.
struct TeamSchedule {
  int64_t members = 1;
  /// Whether neighbouring threads are in the same team.
  bool areMembersAdjacent = true;
};

/// Cuts a reduction loop into `parts` that run in separate blocks. The last may
/// be shorter.
struct ReductionSplit {
  size_t loop;
  int64_t parts;
};

struct GpuSchedule {
  std::variant<ProductSchedule, WindowSchedule, TeamSchedule> kind;
  int64_t blocks = 1;
  /// In each block.
  int64_t threads = 1;
  /// The estimated time on the whole device.
  double cycles = 0;

  std::string str() const;
};

/// The two accesses whose product each step of a reduction adds, if it does.
using Factors = std::optional<std::array<unsigned, 2>>;

GpuSchedule chooseGpuSchedule(const LoopNest &nest, const Factors &factors);

/// Each completes and prices the given choices, or says why they do not suit
/// `nest`.
absl::StatusOr<GpuSchedule>
makeProductSchedule(const LoopNest &nest, const Factors &factors,
                    const Shape &threads, const Shape &tile, int64_t depth);
absl::StatusOr<GpuSchedule> makeWindowSchedule(const LoopNest &nest,
                                               const WindowSchedule &window);
absl::StatusOr<GpuSchedule> makeTeamSchedule(const LoopNest &nest,
                                             const TeamSchedule &team);

/// The split that pays for its second kernel, where the results alone are too
/// few to fill the device.
std::optional<ReductionSplit> chooseSplit(const LoopNest &nest,
                                          const Factors &factors);

/// Applies `split`, whose parts become the outermost loop.
void splitReduction(LoopNest &nest, ReductionSplit split);

} // namespace relayout

#endif // RELAYOUT_LIB_SCHEDULE_GPUSCHEDULE_H
