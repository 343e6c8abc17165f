//===- GpuProduct.cpp - Checking and pricing products for GPUs ------------===//

#include "lib/gpu/GpuPrice.h"

#include "lib/Support.h"
#include "lib/machine/GpuDevice.h"

using namespace relayout;
using Side = ProductSchedule::Side;

bool ProductSchedule::usesTensorCores() const {
  return isMatrixInstruction(*instruction);
}

int64_t ProductSchedule::getElementBytes() const {
  return byteWidth(instruction->weights);
}

SlabShape ProductSchedule::getShape(const Side &side) const {
  SlabShape shape{side.runsAlongDepth ? side.span() : slab,
                  (side.runsAlongDepth ? slab : side.span()) / getChunk()};
  // Threads that each take a chunk of one line meet no conflict as it is. With
  // an odd pitch, neither do those that take one chunk of each of 8 lines. TF32
  // is read across the depth by 2 chunks of each of 4 lines.
  int64_t padding = side.runsAlongDepth  ? shape.chunks > 1
                    : !usesTensorCores() ? 0
                    : getChunk() == 4    ? 2
                                         : 1;
  shape.pitch = shape.chunks + padding;
  return shape;
}

int64_t ProductSchedule::countSlabBytes() const {
  return (getShape(sides[0]).getSize() + getShape(sides[1]).getSize()) *
         kChunkBytes;
}

int64_t ProductSchedule::countSharedBytes() const {
  int64_t staged = usesTensorCores() ? sides[1].threads * kFragmentSide *
                                           getStagingPitch() * sizeof(float)
                                     : 0;
  return std::max(buffers * countSlabBytes(), staged);
}

std::optional<ProductSchedule> relayout::findProduct(const GpuWork &work) {
  constexpr int64_t kShortestDepth = 16;
  const LoopNest &nest = work.nest;
  if (!nest.contraction || !nest.reduces())
    return std::nullopt;
  ProductSchedule tiled;
  auto &[x, y] = tiled.sides;
  x.access = nest.contraction->data;
  y.access = nest.contraction->weights;
  // In the order of `Contraction::Axis`.
  std::array axes{&tiled.batch, &x.group, &y.group, &tiled.depth};
  for (size_t loop = 0; loop < nest.extents.size(); ++loop)
    axes[static_cast<size_t>(work.open.getAxis(loop))]->loops.push_back(loop);
  int64_t narrower = std::min(x.group.getExtent(nest), y.group.getExtent(nest));
  if (narrower == 1 ||
      (narrower < kGpuLanes && tiled.depth.getExtent(nest) < kShortestDepth))
    return std::nullopt;
  if (x.group.loops.back() < y.group.loops.back())
    std::swap(x, y);
  for (Side &side : tiled.sides) {
    const Linear &address = nest.accesses[side.access].address;
    side.runsAlongDepth = std::abs(address[tiled.depth.loops.back()]) <
                          std::abs(address[side.group.loops.back()]);
  }
  return tiled;
}

/// The best that a single thread has. It reads words of bytes by whole chunks.
static const DotInstruction *getThreadsDot(const GpuWork &work, int64_t slab) {
  const DotInstruction &best = *work.nest.contraction->instruction;
  if (isFloat(best.data))
    return DotInstruction::find("fma");
  return DotInstruction::find(best.depth > 1 && slab >= kChunkBytes ? "dp4a"
                                                                    : "mul");
}

static absl::Status setSizes(ProductSchedule &tiled, const GpuWork &work,
                             const GpuChoice &choice) {
  bool isMatrix = choice.kind == GpuChoice::Kind::Matrix;
  if (choice.sizes.size() != 5)
    return invalid("threads and tile must each have 2 entries");
  tiled.slab = choice.sizes[4];
  tiled.instruction = isMatrix ? work.nest.contraction->instruction
                               : getThreadsDot(work, tiled.slab);
  if (isMatrix && !tiled.usesTensorCores())
    return invalid("the device has no tensor cores for these factors");
  int64_t least = std::max(tiled.getChunk(), tiled.instruction->depth),
          most = kLongestLine * tiled.getChunk(),
          largestTile = isMatrix ? 4 : 2 * kGpuLanes;
  bool isValid = isPowerOfTwoIn(tiled.slab, least, most);
  for (size_t i : {0, 1}) {
    Side &side = tiled.sides[i];
    side.threads = choice.sizes[i];
    side.tile = choice.sizes[2 + i];
    side.unit = isMatrix ? kFragmentSide : 1;
    // No instruction takes bytes in another order.
    side.runsAlongDepth |= tiled.getElementBytes() == 1;
    isValid = isValid && isPowerOfTwoIn(side.threads, 1, kMaxGpuThreads) &&
              isPowerOfTwoIn(side.tile, 1, largestTile) &&
              side.span() >= kGpuLanes;
  }
  return isValid ? absl::OkStatus()
                 : invalid("all sizes must be powers of 2, a tile up to ",
                           largestTile, ", a block's side at least 4, and the ",
                           "depth from ", least, " to ", most);
}

/// A second buffer is of use if there is a second slab.
static absl::Status setBuffers(ProductSchedule &tiled, const GpuWork &work) {
  // Devices with tensor cores have half as much again. A tile keeps most of the
  // memory for what its stages hand on.
  int64_t room = (work.sharesBlock() ? kSharedBytes * 2 / 7 : kSharedBytes) +
                 (tiled.usesTensorCores() ? kSharedBytes / 2 : 0);
  tiled.buffers =
      2 * tiled.countSlabBytes() <= room &&
              !isAtMost(tiled.depth.getExtent(work.open), tiled.slab)
          ? 2
          : 1;
  return tiled.countSharedBytes() <= room
             ? absl::OkStatus()
             : invalid("a block has no room for slabs so large");
}

namespace {
/// What a thread needs for each slab.
struct Effort {
  int64_t registers = 0, instructions = 0;
};
} // namespace

static Effort estimateCopying(const ProductSchedule &tiled, const GpuWork &work,
                              int64_t threads) {
  // Each load waits in registers beside its address and its bounds.
  constexpr int64_t kRegistersPerLoad = 3, kInstructionsPerLoad = 8;
  Effort effort;
  for (const Side &side : tiled.sides) {
    SlabShape shape = tiled.getShape(side);
    size_t along = tiled.getLineLoops(side).loops.back();
    int64_t copies = divCeil(shape.lines * shape.chunks, threads),
            chunk = tiled.getChunk();
    int64_t loads = work.isWide(side.access, along, chunk) ? 1
                    : work.isWide(side.access, along)      ? chunk / kGpuLanes
                                                           : chunk;
    // The elements of a chunk along the depth share their addresses' registers.
    effort.registers +=
        copies * (std::max(loads, kGpuLanes) +
                  kRegistersPerLoad * (side.runsAlongDepth ? 1 : loads));
    // A line of one chunk is half a sector.
    effort.instructions +=
        copies * loads * kInstructionsPerLoad * (shape.chunks == 1 ? 2 : 1);
  }
  return effort;
}

static Effort estimateMultiplying(const ProductSchedule &tiled) {
  const auto &[x, y] = tiled.sides;
  const DotInstruction &dot = *tiled.instruction;
  int64_t steps = tiled.slab / dot.depth, results = x.tile * y.tile;
  if (!tiled.usesTensorCores()) {
    int64_t reads = 0;
    for (const Side &side : tiled.sides)
      reads += side.runsAlongDepth ? side.tile * steps / kGpuLanes
                                   : divCeil(side.tile, kGpuLanes) * steps;
    return {results + x.tile + y.tile, steps * results + 2 * reads};
  }
  // Bytes take one more row of fragments, for the sums of the weights.
  constexpr int64_t kFragmentRegisters = 8;
  results += tiled.getElementBytes() == 1 ? std::max(x.tile, y.tile) : 0;
  return {kFragmentRegisters * results + kGpuLanes * (x.tile + y.tile),
          steps * (results + x.tile + y.tile) * static_cast<int64_t>(dot.work)};
}

absl::StatusOr<GpuSchedule> relayout::makeProduct(const GpuWork &work,
                                                  const GpuChoice &choice) {
  constexpr int64_t kMaxCopyRegisters = 80, kOtherRegisters = 32,
                    kMaxRegisters = 224, kInstructionsPerSlab = 32;
  std::optional<ProductSchedule> tiled = findProduct(work);
  if (!tiled)
    return invalid("the stage is no sum of products that reuses both factors");
  if (absl::Status status = setSizes(*tiled, work, choice); !status.ok())
    return status;
  int64_t threads = choice.sizes[0] * choice.sizes[1] *
                    (tiled->usesTensorCores() ? kGpu.warpThreads : 1);
  absl::Status status = checkThreads(work, threads);
  if (status.Update(setBuffers(*tiled, work)); !status.ok())
    return status;
  Effort copying = estimateCopying(*tiled, work, threads),
         multiplying = estimateMultiplying(*tiled);
  int64_t registers =
      copying.registers + multiplying.registers + kOtherRegisters;
  if (copying.registers > kMaxCopyRegisters || registers > kMaxRegisters)
    return invalid("a block has no room for slabs so large");
  int64_t slabs = divCeil(tiled->depth.getExtent(work.nest), tiled->slab);
  // A single buffer takes a second barrier, and the copies cannot run ahead.
  int64_t waits = slabs > 1 && tiled->buffers == 1 ? 2 : 1;
  return price(work, {choice, *tiled, threads}, registers, slabs,
               multiplying.instructions +
                   waits * (copying.instructions + kInstructionsPerSlab));
}
