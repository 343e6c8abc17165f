//===- GroupStages.cpp - Stages whose tiles stay in the cache -------------===//

#include "lib/cpu/CpuGrouping.h"
#include "passes/cpu/ByteWeights.h"
#include "passes/cpu/CpuSchedules.h"
#include "passes/kernel/StageGroups.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace relayout {
#define GEN_PASS_DEF_GROUPSTAGESPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
struct GroupStagesPass : relayout::impl::GroupStagesPassBase<GroupStagesPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    FailureOr<CpuMachine> machine =
        findMachine(getOperation().getLoc(), target);
    SymbolTable symbols(getOperation());
    auto admit = [&](StageAnalysis &stage, bool) {
      inspectWeights(stage, symbols);
      return true;
    };
    auto choose = [&](const Dataflow &flow) {
      return chooseGroups(flow, *machine, tiles);
    };
    if (failed(machine) ||
        failed(groupStages(getOperation(), getArgument(), {admit, choose})))
      signalPassFailure();
  }
};
} // namespace
