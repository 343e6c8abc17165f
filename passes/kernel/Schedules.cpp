//===- Schedules.cpp - Between schedules and their attributes -------------===//

#include "passes/kernel/Schedules.h"

#include "lib/Support.h"
#include "lib/tuning/Legality.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

void kernel::setSchedule(const StageAnalysis &analysis,
                         const Schedule &schedule, const X86Machine &machine) {
  StageOp stage = analysis.stage;
  stage.setScheduleAttr(X86ScheduleAttr::get(
      stage.getContext(), machine.hasAvx512() ? X86Isa::Avx512 : X86Isa::Avx2,
      schedule.lanes, schedule.tile, schedule.chunk,
      Shape(schedule.order.begin(), schedule.order.end())));
  stage.setCycles(
      std::llround(addMemoryCycles(analysis.nest, schedule.cycles)));
}

void kernel::setSchedule(StageOp stage, const GpuSchedule &schedule) {
  MLIRContext *context = stage.getContext();
  if (const auto *tiled = std::get_if<ProductSchedule>(&schedule.kind)) {
    const auto &[x, y] = tiled->sides;
    stage.setScheduleAttr(GpuProductAttr::get(context, {x.threads, y.threads},
                                              {x.tile, y.tile}, tiled->slab));
  } else if (const auto *team = std::get_if<TeamSchedule>(&schedule.kind)) {
    stage.setScheduleAttr(
        GpuTeamAttr::get(context, team->members, team->areMembersAdjacent));
  } else {
    const auto &window = std::get<WindowSchedule>(schedule.kind);
    stage.setScheduleAttr(GpuWindowAttr::get(context, window.loop, window.tile,
                                             window.firstUnrolled));
  }
  stage.setCycles(std::llround(schedule.cycles));
}

static LogicalResult refuse(StageOp stage, const absl::Status &status) {
  return stage.emitOpError("cannot be scheduled so: ") << messageOf(status);
}

FailureOr<Schedule> kernel::getX86Schedule(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  auto attr = dyn_cast_if_present<X86ScheduleAttr>(op.getScheduleAttr());
  if (!attr)
    return op.emitOpError("has no schedule for x86");
  Schedule schedule{attr.getLanes(),
                    attr.getTile(),
                    attr.getChunk(),
                    {attr.getOrder().begin(), attr.getOrder().end()}};
  X86Machine machine = X86Machine::withVectors(attr.getIsa() == X86Isa::Avx512);
  if (absl::Status status = checkSchedule(stage.nest, schedule, machine);
      !status.ok())
    return refuse(op, status);
  schedule.cycles = estimateCycles(stage.nest, schedule, machine);
  return schedule;
}

FailureOr<GpuSchedule> kernel::getGpuSchedule(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  Attribute attr = op.getScheduleAttr();
  absl::StatusOr<GpuSchedule> schedule;
  if (auto tiled = dyn_cast_if_present<GpuProductAttr>(attr))
    schedule =
        makeProductSchedule(stage.nest, findFactors(stage), tiled.getThreads(),
                            tiled.getTile(), tiled.getDepth());
  else if (auto team = dyn_cast_if_present<GpuTeamAttr>(attr))
    schedule =
        makeTeamSchedule(stage.nest, {team.getMembers(), team.getAdjacent()});
  else if (auto window = dyn_cast_if_present<GpuWindowAttr>(attr))
    schedule =
        makeWindowSchedule(stage.nest, {window.getLoop(), window.getTile(),
                                        window.getFirstUnrolled()});
  else
    return op.emitOpError("has no schedule for a GPU");
  if (!schedule.ok())
    return refuse(op, schedule.status());
  return *schedule;
}

Factors kernel::findFactors(const StageAnalysis &stage) {
  ReduceOp reduction = stage.reduction;
  if (!stage.nest.reduces() || reduction.getNumResults() != 1)
    return std::nullopt;
  auto operands = matchMultiplyAdd(reduction.getUpdates()[0]);
  if (!operands || !findAccumulator(operands->back()))
    return std::nullopt;
  std::array<unsigned, 2> accesses{};
  for (auto [access, factor] : llvm::zip(accesses, *operands)) {
    auto load = factor.getDefiningOp<LoadOp>();
    if (!load || load->getParentOp() != reduction || load.getOffset() ||
        (load.getFill() && !matchPattern(load.getFillAttr(), m_AnyZeroFloat())))
      return std::nullopt;
    access = stage.getNumber(load);
  }
  return accesses;
}

/// Whether all uses of `buffer`, and of its views, are within `stages`.
static bool isUsedOnlyBy(Value buffer, const DenseSet<Operation *> &stages) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    auto view = dyn_cast<ViewOp>(user);
    return view ? isUsedOnlyBy(view, stages)
                : stages.contains(user->getParentOfType<StageOp>());
  });
}

Dataflow kernel::findDataflow(ArrayRef<StageAnalysis> stages,
                              const FunctionSizes &sizes,
                              SmallVectorImpl<Value> &wholes) {
  DenseSet<Operation *> members;
  for (const StageAnalysis &stage : stages)
    members.insert(stage.stage);
  DenseMap<Value, int> numbers;
  std::vector<bool> areTemporary;
  std::vector<LoopNest> nests;
  for (const StageAnalysis &stage : stages) {
    for (Access &access : nests.emplace_back(stage.nest).accesses) {
      auto [whole, start] = locate(stage.buffers[access.buffer], sizes);
      auto [entry, isNew] = numbers.try_emplace(whole, wholes.size());
      if (isNew) {
        wholes.push_back(whole);
        areTemporary.push_back(whole.getDefiningOp<memref::AllocOp>() &&
                               isUsedOnlyBy(whole, members));
      }
      access.buffer = entry->second;
      access.address.offset += start.evaluate(sizes.getTypical());
    }
  }
  return {std::move(nests), areTemporary};
}

KernelInfo KernelInfo::of(GroupOp group) {
  StageOp op = group.getStage();
  StageAnalysis stage(op);
  KernelInfo info{.schedule = "loops " + toString(stage.open.extents),
                  .flops = stage.countFlops(),
                  .cycles = static_cast<int64_t>(op.getCycles().value_or(0)),
                  .isTuned = op.getTuned()};
  if (stage.isCopy())
    info.copies = product(stage.nest.extents) *
                  getElementBytes(stage.stores[0].getBuffer());
  if (isa_and_present<X86ScheduleAttr>(op.getScheduleAttr())) {
    info.schedule += ", " + getX86Schedule(stage)->str();
    info.workload = getWorkloadKey(describe(stage));
  } else if (op.getSchedule()) {
    info.schedule += ", " + getGpuSchedule(stage)->str();
  }
  return info;
}

void KernelInfo::repeat(int64_t count, StringRef units) {
  schedule = absl::StrCat(count, " ", units.str(), " of ", schedule);
  flops *= count;
  cycles *= count;
  if (copies)
    *copies *= count;
}

void KernelInfo::annotate(Operation *function) const {
  Builder b(function);
  function->setAttr("nn.schedule", b.getStringAttr(schedule));
  function->setAttr("nn.cycles", b.getI64IntegerAttr(cycles));
  if (flops)
    function->setAttr("nn.flops", b.getI64IntegerAttr(flops));
  if (copies)
    function->setAttr("nn.copies", b.getI64IntegerAttr(*copies));
  if (!workload.empty())
    function->setAttr("nn.workload", b.getStringAttr(workload));
  if (isTuned)
    function->setAttr("nn.tuned", b.getUnitAttr());
}
