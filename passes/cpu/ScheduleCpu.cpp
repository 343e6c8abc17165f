//===- ScheduleCpu.cpp - Giving each stage a schedule for a processor -----===//

#include "lib/cpu/Estimator.h"
#include "passes/cpu/CpuSchedules.h"
#include "passes/cpu/SequentialEmitter.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/RecordFile.h"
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

static LogicalResult schedule(StageOp op, const CpuMachine &machine) {
  StageAnalysis stage(op);
  if (op.getSequential()) {
    op.setCycles(estimateSequentialStage(stage));
    return success();
  }
  if (op.getSchedule()) {
    auto given = getCpuSchedules(stage);
    if (succeeded(given) && !op.getCycles())
      op.setCycles(std::llround(
          estimateKernel(stage.nest, given->usual, given->machine)));
    return given;
  }
  if (stage.nest.accumulators + 1 >= machine.registers)
    return op.emitOpError("has more accumulators than fit in registers");
  Schedule chosen = chooseSchedule(stage.nest, machine);
  lengthenTasks(stage.open, stage.nest, machine, chosen);
  setSchedule(stage, chosen, machine);
  return success();
}

namespace {
struct ApplyRecordsPass
    : relayout::impl::ApplyRecordsPassBase<ApplyRecordsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<CpuMachine> machine = findMachine(module.getLoc(), target);
    if (failed(machine))
      return signalPassFailure();
    FailureOr<RecordTable> table = readRecordTable(
        records, std::string(machine->family), threads, module.getLoc());
    if (failed(table))
      return signalPassFailure();
    for (auto kernel : module.getOps<KernelOp>()) {
      StageOp op = kernel.getStage();
      if (op.getSchedule() || op.getSequential())
        continue;
      StageAnalysis stage(op);
      if (auto tuned = table->find(getWorkloadKey(describe(stage)),
                                   {CpuWork{stage.nest, *machine}})) {
        setSchedule(stage, std::get<Schedule>(*tuned), *machine);
        op.setTuned(true);
      }
    }
  }
};

struct ScheduleX86Pass : relayout::impl::ScheduleX86PassBase<ScheduleX86Pass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    FailureOr<CpuMachine> machine =
        findMachine(getOperation().getLoc(), target);
    auto kernels = llvm::to_vector(getOperation().getOps<KernelOp>());
    if (failed(machine) || failed(failableParallelForEach(
                               &getContext(), kernels, [&](KernelOp kernel) {
                                 return schedule(kernel.getStage(), *machine);
                               })))
      signalPassFailure();
  }
};
} // namespace
