//===- GroupGpuStages.cpp - Stages that are one kernel --------------------===//

#include "lib/gpu/GpuGrouping.h"
#include "passes/gpu/GpuSchedules.h"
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
    auto admit = [](StageAnalysis &stage, bool isOpen) {
      return !isOpen && !stage.multipliesBytes();
    };
    auto choose = [&](const Dataflow &flow) {
      return chooseGpuGroups(flow, *limit, tiles);
    };
    auto space =
        gpu::AddressSpaceAttr::get(&getContext(), gpu::AddressSpace::Workgroup);
    if (failed(limit) || failed(groupStages(getOperation(), getArgument(),
                                            {admit, choose, space})))
      signalPassFailure();
  }
};
} // namespace
