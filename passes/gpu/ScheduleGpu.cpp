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
      counts.try_emplace(
          call.getCallee(),
          std::max<int64_t>(
              product(getBlockCounts(tiles)).evaluate(tiles.getTypical()), 1));
  });
  return counts;
}

static LogicalResult schedule(StageOp op, int64_t limit, int64_t tiles,
                              const std::optional<RecordTable> &table) {
  StageAnalysis stage(op);
  if (op.getSequential()) {
    op.setCycles(std::llround(getGpuSchedule(stage)->cycles));
    return success();
  }
  GpuWork work = getGpuWork(stage, limit);
  if (table && !tiles && !op.getSchedule())
    if (auto tuned = table->find(getWorkloadKey(describe(stage)), {work})) {
      setSchedule(op, *makeGpuSchedule(work, std::get<GpuChoice>(*tuned)));
      op.setTuned(true);
    }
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
    std::optional<RecordTable> table;
    if (!records.empty()) {
      table = readRecordTable(records, target, /*threads=*/1, module.getLoc());
      if (!table)
        return signalPassFailure();
    }
    if (failed(failableParallelForEach(
            &getContext(), kernels, [&](KernelOp kernel) {
              return schedule(kernel.getStage(), *limit,
                              tiles.lookup(kernel.getName()), table);
            })))
      signalPassFailure();
  }
};
} // namespace
