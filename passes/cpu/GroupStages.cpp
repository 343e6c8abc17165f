//===- GroupStages.cpp - Stages whose tiles stay in the cache -------------===//

#include "lib/Support.h"
#include "lib/schedule/X86Grouping.h"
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
    absl::StatusOr<X86Machine> machine = X86Machine::get(target);
    if (!machine.ok()) {
      emitError(getOperation().getLoc(), messageOf(machine.status()));
      return signalPassFailure();
    }
    auto choose = [&](const Dataflow &flow, ArrayRef<StageAnalysis>) {
      return chooseGroups(flow, *machine, tiles);
    };
    if (failed(groupStages(getOperation(), getArgument(), {choose})))
      signalPassFailure();
  }
};
} // namespace
