//===- GpuSchedule.h - How a loop nest runs on a GPU ------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUSCHEDULE_H
#define RELAYOUT_LIB_GPU_GPUSCHEDULE_H

#include "lib/gpu/GpuChoice.h"
#include "lib/nest/LoopNest.h"

#include "absl/functional/function_ref.h"

#include <array>
#include <variant>

namespace relayout {

/// The elements that a thread loads or stores at once, where it can.
inline constexpr int64_t kGpuLanes = 4;
/// Nearly every device runs blocks of this size, and has this much for each.
inline constexpr int64_t kMaxGpuThreads = 256, kSharedBytes = 32 << 10;
/// The buffers that a kernel may take. OpenCL promises 1,024 bytes of
/// parameters, of which a buffer takes 16 and a size 8.
inline constexpr int64_t kMaxGpuBuffers = 40;
/// A *chunk* is the most that a thread moves at once.
inline constexpr int64_t kChunkBytes = 16;
/// The chunks that the banks of shared memory serve at once.
inline constexpr int64_t kLongestLine = 8;
/// A *fragment* is a matrix that a warp holds for its tensor cores. Those of
/// sums have this many rows and columns.
inline constexpr int64_t kFragmentSide = 16;

/// A stage to schedule.
struct GpuWork {
  /// The threads that all stages of a tile have.
  int64_t getTileThreads() const { return std::min<int64_t>(maxThreads, 128); }
  /// Whether `access` takes aligned runs of `lanes` elements along `loop`, each
  /// of which is all inside its bounds or all outside.
  bool isWide(size_t access, size_t loop, int64_t lanes = kGpuLanes) const;
  /// Is given which buffers are in shared memory.
  void noteScratch(absl::FunctionRef<bool(int)> isScratch);
  bool sharesBlock() const { return tiles || usesScratch; }

  OpenNest open;
  /// The same at the typical sizes. A contraction there has the best
  /// instruction that the device has for its factors.
  LoopNest nest;
  /// For each block. It is a power of 2.
  int64_t maxThreads = kMaxGpuThreads;
  /// Unless 0, it runs for so many tiles. Each is one block, which takes the
  /// blocks of the schedule in turn.
  int64_t tiles = 0;
  /// Whether its innermost work never waits for the device's memory.
  bool readsOnlyScratch = false;
  bool usesScratch = false;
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

/// How a slab of one factor lies in shared memory: in `lines` of `chunks`,
/// which are `pitch` chunks apart.
struct SlabShape {
  int64_t getSize() const { return lines * pitch; }

  int64_t lines, chunks, pitch;
};

/// A sum of products as an implicit matrix product. A block copies slabs of
/// both factors to shared memory, and each thread keeps a tile in registers. On
/// tensor cores, each warp keeps a tile of fragments.
struct ProductSchedule {
  /// The loops along which only one factor varies.
  struct Side {
    int64_t span() const { return threads * tile * unit; }

    LoopGroup group;
    unsigned access = 0;
    /// Whether the lines of its slabs lie along the reduction.
    bool runsAlongDepth = false;
    /// These count warps and fragments, unless the `unit` is one result.
    int64_t threads = 1, tile = 1, unit = 1;
  };

  bool usesTensorCores() const;
  /// Of a factor in shared memory.
  int64_t getElementBytes() const;
  /// The elements in a chunk.
  int64_t getChunk() const { return kChunkBytes / getElementBytes(); }
  const LoopGroup &getLineLoops(const Side &side) const {
    return side.runsAlongDepth ? depth : side.group;
  }
  SlabShape getShape(const Side &side) const;
  /// For a slab of each factor.
  int64_t countSlabBytes() const;
  /// Fragments of sums go through shared memory too, in rows this far apart.
  int64_t getStagingPitch() const {
    return sides[0].span() + kFragmentSide / 2;
  }
  int64_t countSharedBytes() const;

  /// Neighbouring threads differ along the first side.
  std::array<Side, 2> sides;
  LoopGroup batch, depth;
  const DotInstruction *instruction = nullptr;
  /// The steps of the reduction in a slab.
  int64_t slab = 1;
  /// With 2, a slab is copied while the one before is multiplied.
  int64_t buffers = 1;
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
