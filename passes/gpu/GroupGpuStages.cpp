//===- GroupGpuStages.cpp - Stages that are one kernel --------------------===//

#include "lib/gpu/GpuGrouping.h"
#include "passes/gpu/Attention.h"
#include "passes/gpu/GpuSchedules.h"
#include "passes/kernel/Functions.h"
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
    FailureOr<SmallVector<func::FuncOp>> functions =
        findUnplannedFunctions(getOperation());
    if (failed(limit) || failed(functions))
      return signalPassFailure();
    std::vector<Attention> attentions;
    DenseSet<Operation *> taken;
    for (func::FuncOp function : *functions)
      llvm::append_range(attentions, findAttentions(function));
    for (const Attention &attention : attentions)
      taken.insert_range(attention.stages);

    auto admit = [&](StageAnalysis &stage, bool) {
      if (stage.open.contraction)
        stage.open.contraction->instruction = &chooseGpuDot(stage);
      return !taken.contains(stage.stage);
    };
    auto choose = [&](const Dataflow &flow) {
      return chooseGpuGroups(flow, *limit, tiles);
    };
    auto space =
        gpu::AddressSpaceAttr::get(&getContext(), gpu::AddressSpace::Workgroup);
    if (failed(
            groupStages(getOperation(), getArgument(), {admit, choose, space})))
      return signalPassFailure();
    Decisions decisions(getArgument());
    for (const Attention &attention : attentions)
      useOnlineSoftmax(attention, space, decisions);
  }
};
} // namespace
