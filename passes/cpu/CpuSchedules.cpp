//===- CpuSchedules.cpp - Schedules as attributes of stages ---------------===//

#include "passes/cpu/CpuSchedules.h"

#include "lib/cpu/Estimator.h"
#include "lib/cpu/Legality.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

FailureOr<CpuMachine> kernel::findMachine(Location loc, StringRef target) {
  absl::StatusOr<CpuMachine> machine = CpuMachine::get(target);
  if (!machine.ok())
    return emitError(loc, messageOf(machine.status()));
  return *machine;
}

void kernel::setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                         const CpuMachine &machine) {
  StageOp op = stage.stage;
  op.setScheduleAttr(CpuScheduleAttr::get(
      op.getContext(), machine.family, schedule.lanes, schedule.tile,
      schedule.chunk, Shape(schedule.order.begin(), schedule.order.end()),
      schedule.joinsRows));
  op.setCycles(std::llround(estimateKernel(
      getCpuSchedule(stage)->getPricedNest(stage), schedule, machine)));
}

FailureOr<CpuSchedule> kernel::getCpuSchedule(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  auto attr = dyn_cast_if_present<CpuScheduleAttr>(op.getScheduleAttr());
  if (!attr)
    return op.emitOpError("has no schedule for a processor");
  FailureOr<CpuMachine> machine = findMachine(op.getLoc(), attr.getMachine());
  if (failed(machine))
    return failure();
  Schedule schedule{.lanes = attr.getLanes(),
                    .tile = attr.getTile(),
                    .chunk = attr.getChunk(),
                    .order = {attr.getOrder().begin(), attr.getOrder().end()},
                    .joinsRows = attr.getJoinsRows()};
  absl::StatusOr<LoopNest> nest =
      findScheduledNest(stage.open, stage.nest, schedule, *machine);
  if (!nest.ok())
    return op.emitOpError("cannot be scheduled so: ")
           << messageOf(nest.status());
  return CpuSchedule{*machine, schedule, *nest};
}
