//===- KernelCalls.cpp - What is reported of each kernel ------------------===//

#include "passes/emit/KernelCalls.h"

#include "lib/cpu/Estimator.h"
#include "lib/machine/GpuMachine.h"
#include "passes/cpu/CpuSchedules.h"
#include "passes/gpu/GpuSchedules.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// Accesses to one buffer mostly overlap, as the taps of a window do.
static int64_t countBytes(const StageAnalysis &stage) {
  Shape most(stage.buffers.size());
  for (const Access &access : stage.nest.accesses)
    if (!isBlockScratch(stage.buffers[access.buffer]))
      most[access.buffer] = std::max(
          most[access.buffer], estimateFootprint(access, stage.nest.extents));
  return llvm::sum_of(most);
}

static KernelCall summarize(StageOp op) {
  StageAnalysis stage(op);
  KernelCall call{.loc = op.getLoc(),
                  .schedule = "loops " + toString(stage.open.extents),
                  .flops = stage.countFlops(),
                  .cycles = static_cast<int64_t>(op.getCycles().value_or(0)),
                  .bytes = countBytes(stage),
                  .isTuned = op.getTuned()};
  if (stage.isCopy())
    call.copies = product(stage.nest.extents) *
                  getElementBytes(stage.stores[0].getBuffer());
  if (op.getSequential())
    call.schedule += ", sequential";
  if (!op.getSchedule())
    return call;
  if (isa<CpuScheduleAttr>(op.getScheduleAttr())) {
    CpuSchedule cpu = *getCpuSchedule(stage);
    call.schedule += ", " + cpu.schedule.str();
    call.costShares =
        splitEstimate(cpu.getPricedNest(stage), cpu.schedule, cpu.machine);
  } else {
    call.schedule += ", " + getGpuSchedule(stage)->str();
  }
  if (llvm::none_of(stage.buffers, isBlockScratch))
    call.workload = getWorkloadKey(describe(stage));
  return call;
}

static void repeat(KernelCall &call, int64_t count, const char *units) {
  call.schedule = absl::StrCat(count, " ", units, " of ", call.schedule);
  call.flops *= count;
  call.cycles *= count;
  call.bytes *= count;
  if (call.copies)
    *call.copies *= count;
}

std::vector<KernelCall> relayout::listCalls(func::FuncOp entry,
                                            bool fusesTiles) {
  llvm::StringMap<KernelCall> summaries;
  for (auto kernel : entry->getBlock()->getOps<KernelOp>())
    summaries.try_emplace(kernel.getName(), summarize(kernel.getStage()));
  std::vector<KernelCall> calls;
  for (CallOp op : findCalls(entry)) {
    KernelCall &call = calls.emplace_back(summaries.at(op.getCallee()));
    call.loc = op.getLoc();
    call.kernel = op.getCallee();
    if (auto tiles = dyn_cast<TilesOp>(op->getParentOp())) {
      repeat(call, tiles.countTiles(), "tiles");
      call.joinsPrevious = fusesTiles && op != *tiles.getOps<CallOp>().begin();
      if (fusesTiles && !call.joinsPrevious)
        call.cycles += static_cast<int64_t>(kGpu.launchCycles);
    }
    if (auto loop = dyn_cast<scf::ForOp>(op->getParentOp()))
      if (std::optional<APInt> steps = loop.getStaticTripCount())
        repeat(call, steps->getSExtValue(), "steps");
  }
  return calls;
}
