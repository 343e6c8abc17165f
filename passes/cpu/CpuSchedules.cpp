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

static CpuScheduleAttr toAttr(MLIRContext *context, const Schedule &schedule,
                              const CpuMachine &machine) {
  return CpuScheduleAttr::get(
      context, machine.family, schedule.lanes, schedule.tile, schedule.chunk,
      Shape(schedule.order.begin(), schedule.order.end()));
}

static FailureOr<Schedule> fromAttr(CpuScheduleAttr attr, StageOp op,
                                    const LoopNest &nest,
                                    const CpuMachine &machine) {
  Schedule schedule{attr.getLanes(),
                    attr.getTile(),
                    attr.getChunk(),
                    {attr.getOrder().begin(), attr.getOrder().end()}};
  if (absl::Status status = checkSchedule(nest, schedule, machine);
      !status.ok())
    return op.emitOpError("cannot be scheduled so: ") << messageOf(status);
  return schedule;
}

void kernel::setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                         const CpuMachine &machine) {
  StageOp op = stage.stage;
  MLIRContext *context = op.getContext();
  op.setScheduleAttr(::toAttr(context, schedule, machine));
  op.setCycles(std::llround(estimateKernel(stage.nest, schedule, machine)));
  SmallVector<Attribute> others;
  for (const auto &[extents, other] :
       chooseAlternatives(stage.open, stage.nest, schedule, machine))
    others.push_back(AlternativeAttr::get(context, extents,
                                          ::toAttr(context, other, machine)));
  op.setAlternativesAttr(others.empty() ? ArrayAttr()
                                        : ArrayAttr::get(context, others));
}

FailureOr<CpuSchedules> kernel::getCpuSchedules(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  auto attr = dyn_cast_if_present<CpuScheduleAttr>(op.getScheduleAttr());
  if (!attr)
    return op.emitOpError("has no schedule for a processor");
  FailureOr<CpuMachine> machine = findMachine(op.getLoc(), attr.getMachine());
  if (failed(machine))
    return failure();
  FailureOr<Schedule> usual = fromAttr(attr, op, stage.nest, *machine);
  if (failed(usual))
    return failure();
  CpuSchedules schedules{*machine, *usual, {}};
  LoopNest nest = stage.nest;
  for (Attribute entry : op.getAlternatives() ? op.getAlternatives()->getValue()
                                              : ArrayRef<Attribute>()) {
    auto other = cast<AlternativeAttr>(entry);
    nest.extents = other.getExtents();
    if (!nest.contraction ||
        !llvm::all_of_zip(
            stage.open.extents, nest.extents, [](const Size &own, int64_t at) {
              return own.isConstant() ? own == at
                                      : at >= 1 && at <= kMaxElements;
            }))
      return op.emitOpError("must be a product that can have the extents ")
             << toString(nest.extents) << " to have a schedule for them";
    FailureOr<Schedule> own = fromAttr(other.getSchedule(), op, nest, *machine);
    if (failed(own))
      return failure();
    schedules.alternatives.push_back({nest.extents, *own});
  }
  return schedules;
}
