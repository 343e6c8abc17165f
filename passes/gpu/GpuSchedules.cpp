//===- GpuSchedules.cpp - Schedules as attributes of stages ---------------===//

#include "passes/gpu/GpuSchedules.h"

#include "lib/machine/GpuMachine.h"
#include "passes/kernel/Functions.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

GpuDevice kernel::getGpuDevice(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  auto cuda = module->getAttrOfType<IntegerAttr>(kCudaAttr);
  return {cuda ? cuda.getValue().getSExtValue() : 0,
          module->hasAttr(kTf32Attr)};
}

const DotInstruction &kernel::chooseGpuDot(const StageAnalysis &stage) {
  using enum ElementType;
  GpuDevice device = getGpuDevice(stage.stage);
  Type data = findLoad(stage.factors[0]).getType();
  const DotInstruction *dot = nullptr;
  if (stage.multipliesBytes())
    dot = device.findDot(U8, I8);
  else if (data == findLoad(stage.factors[1]).getType() &&
           (data.isF16() || data.isBF16()))
    dot = data.isF16() ? device.findDot(F16, F16) : device.findDot(BF16, BF16);
  else if (stage.factors[0].getType().isF32())
    dot = device.findDot(F32, F32);
  return dot ? *dot : *stage.open.contraction->instruction;
}

ArrayRef<Size> kernel::getBlockCounts(TilesOp tiles) {
  ArrayRef<Size> counts = tiles.getCounts();
  return counts.drop_back(tiles->hasAttr(kInOrderAttr) && !counts.empty());
}

FailureOr<int64_t> kernel::getBlockLimit(Location loc, int64_t maxThreads) {
  if (maxThreads < kGpu.warpThreads)
    return emitError(loc, "kernels need blocks of at least ")
           << kGpu.warpThreads << " threads, not " << maxThreads;
  return std::min<int64_t>(llvm::bit_floor<uint64_t>(maxThreads),
                           kMaxGpuThreads);
}

GpuWork kernel::getGpuWork(const StageAnalysis &stage, int64_t maxThreads) {
  GpuWork work{stage.open, stage.nest, maxThreads};
  if (work.nest.contraction)
    work.nest.contraction->instruction = &chooseGpuDot(stage);
  // Threads and blocks can share a sum of integers, though lanes cannot.
  if (ReduceOp sum = stage.reduction;
      work.nest.contraction && matchPattern(sum.getInits()[0], m_Zero()))
    work.nest.isReassociable = true;
  work.noteScratch(
      [&](int buffer) { return isBlockScratch(stage.buffers[buffer]); });
  return work;
}

void kernel::setSchedule(StageOp stage, const GpuSchedule &schedule) {
  const auto &[kind, sizes] = schedule.choice;
  stage.setScheduleAttr(GpuScheduleAttr::get(stage.getContext(), kind, sizes));
  stage.setCycles(std::llround(schedule.cycles));
}

/// A thread takes one point. Small blocks spread a few over many processors.
static GpuSchedule getSequentialSchedule(const LoopNest &nest) {
  GpuSchedule schedule{.kind = WindowSchedule(), .threads = kGpu.warpThreads};
  schedule.blocks = schedule.countBlocks(nest);
  // Loads that a loop's steps wait for come from the cache.
  constexpr double kOpsPerLoad = 4;
  int64_t waves = divCeil(product(nest.extents), kGpu.enoughThreads);
  schedule.cycles = kGpu.launchCycles + static_cast<double>(waves) *
                                            nest.finishWork / kOpsPerLoad *
                                            kGpu.sharedLatency;
  return schedule;
}

FailureOr<GpuSchedule> kernel::getGpuSchedule(const StageAnalysis &stage) {
  if (stage.isSequential())
    return getSequentialSchedule(stage.nest);
  StageOp op = stage.stage;
  auto attr = dyn_cast_if_present<GpuScheduleAttr>(op.getScheduleAttr());
  if (!attr)
    return op.emitOpError("has no schedule for a GPU");
  absl::StatusOr<GpuSchedule> schedule =
      makeGpuSchedule(getGpuWork(stage), {attr.getKind(), attr.getSizes()});
  if (!schedule.ok())
    return op.emitOpError("cannot be scheduled so: ")
           << messageOf(schedule.status());
  return *schedule;
}
