//===- GpuSchedule.h - How a loop nest runs on a GPU ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUSCHEDULE_H
#define RELAYOUT_LIB_GPU_GPUSCHEDULE_H

#include "lib/nest/LoopNest.h"

#include "absl/functional/function_ref.h"

#include <array>
#include <variant>

namespace relayout {

/// The elements that a thread loads or stores at once, where it can.
inline constexpr int64_t kGpuLanes = 4;
/// Nearly every device runs blocks of this size, and has this much for each.
inline constexpr int64_t kMaxGpuThreads = 256, kSharedBytes = 32 << 10;

/// A stage to schedule.
struct GpuWork {
  /// The threads that all stages of a tile have.
  int64_t getTileThreads() const { return std::min<int64_t>(maxThreads, 128); }
  /// Whether `access` takes aligned runs of `kGpuLanes` elements along `loop`,
  /// each of which is all inside its bounds or all outside.
  bool isWide(size_t access, size_t loop) const;
  /// Sets `readsOnlyScratch`, given which buffers are in shared memory.
  void noteScratch(absl::FunctionRef<bool(int)> isScratch);

  OpenNest open;
  /// The same at the typical sizes.
  LoopNest nest;
  /// For each block. It is a power of 2.
  int64_t maxThreads = kMaxGpuThreads;
  /// Unless 0, it runs for so many tiles. Each is one block, which takes the
  /// blocks of the schedule in turn.
  int64_t tiles = 0;
  /// Whether its innermost work never waits for the device's memory.
  bool readsOnlyScratch = false;
};

/// Loops that are counted through as one, from the outermost.
struct LoopGroup {
  template <typename T>
  T getExtent(const BasicLoopNest<T> &nest) const {
    T extent = 1;
    for (size_t loop : loops)
      extent *= nest.extents[loop];
    return extent;
  }

  std::vector<size_t> loops;
};

/// A sum of products as an implicit matrix product. A block copies slabs of
/// both factors to shared memory, and each thread keeps a tile in registers.
struct ProductSchedule {
  /// The loops along which only one factor varies.
  struct Side {
    int64_t span() const { return threads * tile; }
    /// The distance between steps in shared memory. The extra vector spreads
    /// the steps over the banks.
    int64_t getPitch() const { return span() + kGpuLanes; }

    LoopGroup group;
    unsigned access = 0;
    /// Whether that factor's neighbours in memory lie along the reduction.
    bool runsAlongDepth = false;
    /// How many of those are copied at once.
    int64_t lanes = 1;
    int64_t threads = 1;
    /// For each thread.
    int64_t tile = 1;
  };

  /// Neighbouring threads differ along the first side.
  std::array<Side, 2> sides;
  LoopGroup batch, depth;
  /// The steps of the reduction in a slab.
  int64_t slab = 1;
};

/// Each thread computes `lanes` results along the innermost parallel loop, and
/// `tile` of those along `loop`. Their windows overlap, so they share loads.
struct WindowSchedule {
  int64_t lanes = 1;
  size_t loop = 0;
  int64_t tile = 1;
  /// The first of the reduction loops that are unrolled.
  size_t firstUnrolled = 0;
};

/// A team of threads shares each reduction, and joins its parts in shared
/// memory.
struct TeamSchedule {
  /// The neighbouring steps that a member takes at once.
  int64_t lanes = 1;
  int64_t members = 1;
  /// Whether neighbouring threads are in the same team.
  bool areMembersAdjacent = true;
};

/// The numbers that decide a schedule, as attributes and records have them.
struct GpuChoice {
  enum class Kind : uint8_t {
    /// The threads along both sides, the tile along both, and the slab.
    Product,
    /// The threads, lanes, loop, tile and first unrolled loop.
    Window,
    /// The threads, lanes and members, and 1 if those are adjacent.
    Team,
  };

  static std::string_view getName(Kind kind);
  static std::optional<Kind> findKind(std::string_view name);
  bool operator==(const GpuChoice &) const = default;

  Kind kind;
  Shape sizes;
};

struct GpuSchedule {
  /// It may not be positive if a parallel loop is empty.
  template <typename T>
  T countBlocks(const BasicLoopNest<T> &nest) const;
  std::string str() const;

  GpuChoice choice;
  std::variant<ProductSchedule, WindowSchedule, TeamSchedule> kind;
  /// In each block.
  int64_t threads = 1;
  /// At the typical sizes.
  int64_t blocks = 1;
  /// The estimated time on the whole device. Within a tile, it is that of all
  /// tiles, without a launch.
  double cycles = 0;
};

/// The taps that a thread's code may hold for each result.
inline constexpr int64_t kMaxUnrolled = 49;

/// Sorts the loops into those of a matrix product. Nothing if no factor would
/// be reused enough to be worth copying to shared memory.
std::optional<ProductSchedule> findProduct(const GpuWork &work);

/// Completes and prices `choice`, or says why it does not suit `work`.
absl::StatusOr<GpuSchedule> makeGpuSchedule(const GpuWork &work,
                                            const GpuChoice &choice);

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUSCHEDULE_H
