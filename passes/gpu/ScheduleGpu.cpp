//===- ScheduleGpu.cpp - Giving each stage a schedule for a GPU -----------===//

#include "passes/kernel/Schedules.h"
#include "relayout/passes/Gpu.h"

#include "mlir/IR/BuiltinOps.h"

namespace relayout {
#define GEN_PASS_DEF_SCHEDULEGPUPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
struct ScheduleGpuPass : relayout::impl::ScheduleGpuPassBase<ScheduleGpuPass> {
protected:
  void runOnOperation() override {
    for (auto group : getOperation().getOps<GroupOp>()) {
      StageOp op = group.getStage();
      StageAnalysis stage(op);
      FailureOr<GpuSchedule> schedule =
          op.getSchedule() ? getGpuSchedule(stage)
                           : chooseGpuSchedule(stage.nest, findFactors(stage));
      if (failed(schedule))
        return signalPassFailure();
      setSchedule(op, *schedule);
    }
  }
};
} // namespace
