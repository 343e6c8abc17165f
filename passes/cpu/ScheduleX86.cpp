//===- ScheduleX86.cpp - Giving each stage a schedule for x86 -------------===//

#include "lib/Support.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/RecordFile.h"
#include "passes/kernel/Schedules.h"
#include "relayout/passes/X86.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Threading.h"

namespace relayout {
#define GEN_PASS_DEF_APPLYRECORDSPASS
#define GEN_PASS_DEF_SCHEDULEX86PASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static FailureOr<X86Machine> findMachine(ModuleOp module, StringRef target) {
  absl::StatusOr<X86Machine> machine = X86Machine::get(target);
  if (!machine.ok())
    return emitError(module.getLoc(), messageOf(machine.status()));
  return *machine;
}

static LogicalResult schedule(StageOp op, const X86Machine &machine) {
  StageAnalysis stage(op);
  if (op.getSchedule()) {
    FailureOr<Schedule> given = getX86Schedule(stage);
    if (succeeded(given) && !op.getCycles())
      op.setCycles(std::llround(addMemoryCycles(stage.nest, given->cycles)));
    return given;
  }
  if (stage.nest.accumulators + 1 >= machine.registers)
    return op.emitOpError("has more accumulators than fit in registers");
  setSchedule(stage, chooseSchedule(stage.nest, machine), machine);
  return success();
}

namespace {
struct ApplyRecordsPass
    : relayout::impl::ApplyRecordsPassBase<ApplyRecordsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<X86Machine> machine = findMachine(module, target);
    if (failed(machine))
      return signalPassFailure();
    FailureOr<RecordTable> table =
        readRecordTable(records, machine->name, threads, module.getLoc());
    if (failed(table))
      return signalPassFailure();
    for (auto group : module.getOps<GroupOp>()) {
      StageOp op = group.getStage();
      if (op.getSchedule())
        continue;
      StageAnalysis stage(op);
      if (auto tuned = table->find(getWorkloadKey(describe(stage)),
                                   *ScheduleSpace::of(stage.nest, *machine))) {
        Schedule chosen = std::get<Schedule>(*tuned);
        chosen.cycles = estimateCycles(stage.nest, chosen, *machine);
        setSchedule(stage, chosen, *machine);
        op.setTuned(true);
      }
    }
  }
};

struct ScheduleX86Pass : relayout::impl::ScheduleX86PassBase<ScheduleX86Pass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    FailureOr<X86Machine> machine = findMachine(getOperation(), target);
    auto groups = llvm::to_vector(getOperation().getOps<GroupOp>());
    if (failed(machine) || failed(failableParallelForEach(
                               &getContext(), groups, [&](GroupOp group) {
                                 return schedule(group.getStage(), *machine);
                               })))
      signalPassFailure();
  }
};
} // namespace
