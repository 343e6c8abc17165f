//===- ScheduleGpu.cpp - Giving each stage a schedule for a GPU -----------===//

#include "lib/gpu/GpuSearch.h"
#include "passes/gpu/GpuSchedules.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/RecordFile.h"
#include "relayout/passes/Gpu.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Threading.h"

namespace relayout {
#define GEN_PASS_DEF_SCHEDULEGPUPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// For each kernel that is called within tiles, their count.
static llvm::StringMap<int64_t> countTiles(ModuleOp module) {
  llvm::StringMap<int64_t> counts;
  module.walk([&](CallOp call) {
    if (auto tiles = dyn_cast<TilesOp>(call->getParentOp()))
      counts.try_emplace(call.getCallee(), tiles.countTiles());
  });
  return counts;
}

static void applyRecord(StageOp op, int64_t limit, const RecordTable &table) {
  StageAnalysis stage(op);
  GpuWork work = getGpuWork(stage, limit);
  if (auto tuned = table.find(getWorkloadKey(describe(stage)),
                              *ScheduleSpace::of(work))) {
    setSchedule(op, *makeGpuSchedule(work, std::get<GpuChoice>(*tuned)));
    op.setTuned(true);
  }
}

static LogicalResult schedule(StageOp op, int64_t limit, int64_t tiles) {
  StageAnalysis stage(op);
  GpuWork work = getGpuWork(stage, limit);
  work.tiles = tiles;
  FailureOr<GpuSchedule> chosen =
      op.getSchedule() ? getGpuSchedule(stage) : chooseGpuSchedule(work);
  if (failed(chosen))
    return failure();
  if (tiles)
    chosen->cycles = std::ceil(chosen->cycles / static_cast<double>(tiles));
  setSchedule(op, *chosen);
  return success();
}

namespace {
struct ScheduleGpuPass : relayout::impl::ScheduleGpuPassBase<ScheduleGpuPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<int64_t> limit = getBlockLimit(module.getLoc(), maxThreads);
    if (failed(limit))
      return signalPassFailure();
    llvm::StringMap<int64_t> tiles = countTiles(module);
    auto kernels = llvm::to_vector(module.getOps<KernelOp>());
    if (!records.empty()) {
      FailureOr<RecordTable> table =
          readRecordTable(records, target, /*threads=*/1, module.getLoc());
      if (failed(table))
        return signalPassFailure();
      for (KernelOp kernel : kernels)
        if (!kernel.getStage().getSchedule() &&
            !tiles.contains(kernel.getName()))
          applyRecord(kernel.getStage(), *limit, *table);
    }
    if (failed(failableParallelForEach(
            &getContext(), kernels, [&](KernelOp kernel) {
              return schedule(kernel.getStage(), *limit,
                              tiles.lookup(kernel.getName()));
            })))
      signalPassFailure();
  }
};
} // namespace
