//===- GpuSchedules.cpp - Schedules as attributes of stages ---------------===//

#include "passes/gpu/GpuSchedules.h"

#include "lib/machine/GpuMachine.h"
#include "passes/kernel/Functions.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

FailureOr<int64_t> kernel::getBlockLimit(Location loc, int64_t maxThreads) {
  if (maxThreads < kGpu.warpThreads)
    return emitError(loc, "kernels need blocks of at least ")
           << kGpu.warpThreads << " threads, not " << maxThreads;
  return std::min<int64_t>(llvm::bit_floor<uint64_t>(maxThreads),
                           kMaxGpuThreads);
}

GpuWork kernel::getGpuWork(const StageAnalysis &stage, int64_t maxThreads) {
  GpuWork work{stage.open, stage.nest, maxThreads};
  // Threads and blocks can share a sum of integers, though lanes cannot.
  if (ReduceOp sum = stage.reduction;
      work.nest.contraction && matchPattern(sum.getInits()[0], m_Zero()))
    work.nest.isReassociable = true;
  work.noteScratch(
      [&](int buffer) { return isBlockScratch(stage.buffers[buffer]); });
  return work;
}

void kernel::setSchedule(StageOp stage, const GpuSchedule &schedule) {
  MLIRContext *context = stage.getContext();
  ArrayRef<int64_t> sizes = schedule.choice.sizes;
  switch (schedule.choice.kind) {
  case GpuChoice::Kind::Product:
    stage.setScheduleAttr(GpuProductAttr::get(context, sizes.take_front(2),
                                              sizes.slice(2, 2), sizes[4]));
    break;
  case GpuChoice::Kind::Window:
    stage.setScheduleAttr(GpuWindowAttr::get(context, sizes[0], sizes[1],
                                             sizes[2], sizes[3], sizes[4]));
    break;
  case GpuChoice::Kind::Team:
    stage.setScheduleAttr(
        GpuTeamAttr::get(context, sizes[0], sizes[1], sizes[2], sizes[3]));
  }
  stage.setCycles(std::llround(schedule.cycles));
}

static std::optional<GpuChoice> toChoice(Attribute attr) {
  using enum GpuChoice::Kind;
  if (auto team = dyn_cast_if_present<GpuTeamAttr>(attr))
    return {{Team,
             {team.getThreads(), team.getLanes(), team.getMembers(),
              team.getAdjacent()}}};
  if (auto window = dyn_cast_if_present<GpuWindowAttr>(attr))
    return {{Window,
             {window.getThreads(), window.getLanes(), window.getLoop(),
              window.getTile(), window.getFirstUnrolled()}}};
  auto tiled = dyn_cast_if_present<GpuProductAttr>(attr);
  if (!tiled)
    return std::nullopt;
  GpuChoice choice{Product, {}};
  if (tiled.getThreads().size() == tiled.getTile().size())
    llvm::append_range(choice.sizes, llvm::concat<const int64_t>(
                                         tiled.getThreads(), tiled.getTile()));
  choice.sizes.push_back(tiled.getDepth());
  return choice;
}

FailureOr<GpuSchedule> kernel::getGpuSchedule(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  std::optional<GpuChoice> choice = toChoice(op.getScheduleAttr());
  if (!choice)
    return op.emitOpError("has no schedule for a GPU");
  absl::StatusOr<GpuSchedule> schedule =
      makeGpuSchedule(getGpuWork(stage), *choice);
  if (!schedule.ok())
    return op.emitOpError("cannot be scheduled so: ")
           << messageOf(schedule.status());
  return *schedule;
}
