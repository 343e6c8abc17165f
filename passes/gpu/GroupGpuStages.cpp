//===- GroupGpuStages.cpp - Stages that are one kernel --------------------===//

#include "lib/schedule/GpuGrouping.h"
#include "passes/kernel/Schedules.h"
#include "passes/kernel/StageGroups.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace relayout {
#define GEN_PASS_DEF_GROUPGPUSTAGESPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
struct GroupGpuStagesPass
    : relayout::impl::GroupGpuStagesPassBase<GroupGpuStagesPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    FailureOr<int64_t> limit =
        getBlockLimit(getOperation().getLoc(), maxThreads);
    auto choose = [&](const Dataflow &flow, ArrayRef<StageAnalysis> stages) {
      std::vector<Factors> factors;
      for (const StageAnalysis &stage : stages)
        factors.push_back(getGpuWork(stage).factors);
      return chooseGpuGroups(flow, factors, *limit, tiles);
    };
    auto space =
        gpu::AddressSpaceAttr::get(&getContext(), gpu::AddressSpace::Workgroup);
    if (failed(limit) ||
        failed(groupStages(getOperation(), getArgument(), {choose, space})))
      signalPassFailure();
  }
};
} // namespace
