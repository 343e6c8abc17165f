//===- ScheduleCpu.cpp - Giving each stage a schedule for a processor -----===//

#include "lib/cpu/Estimator.h"
#include "lib/cpu/OpenSchedules.h"
#include "passes/cpu/CpuSchedules.h"
#include "passes/cpu/SequentialEmitter.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/RecordFile.h"
#include "relayout/passes/X86.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Threading.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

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
    auto given = getCpuSchedule(stage);
    if (succeeded(given) && !op.getCycles())
      setSchedule(stage, given->schedule, given->machine);
    return given;
  }
  if (stage.nest.accumulators + 1 >= machine.registers)
    return op.emitOpError("has more accumulators than fit in registers");
  setSchedule(stage, chooseOpenSchedule(stage.open, stage.nest, machine),
              machine);
  return success();
}

/// How often each kernel typically runs. That is infinite in an open loop.
static DenseMap<StringRef, double> countRuns(ModuleOp module) {
  DenseMap<StringRef, double> runs;
  module.walk([&](CallOp call) {
    double count = 1;
    if (auto tiles = call->getParentOfType<TilesOp>())
      count = static_cast<double>(tiles.countTiles());
    if (auto loop = call->getParentOfType<LoopLikeOpInterface>()) {
      std::optional<APInt> steps = loop.getStaticTripCount();
      count *= steps ? steps->roundToDouble() : INFINITY;
    }
    runs[call.getCallee()] += count;
  });
  return runs;
}

/// Gives `op` the smallest register tile that adds at most `spare` cycles.
static void shrinkTile(StageOp op, double spare, const CpuMachine &machine) {
  StageAnalysis stage(op);
  Schedule best = chooseRegisterTile(stage.nest, machine), least = best;
  for (const Schedule &tile : listRegisterTiles(stage.nest, machine))
    if (tile.cycles <= best.cycles + spare &&
        std::pair(product(tile.tile), tile.cycles) <
            std::pair(product(least.tile), least.cycles))
      least = tile;
  setSchedule(stage, completeSchedule(stage.nest, least, machine), machine);
}

/// Sums that take next to none of a model's time, such as those that guard
/// Winograd's algorithm, would still be much of its code. So they get less,
/// and may together add a small share to that time.
static void shrinkNegligible(ModuleOp module, ArrayRef<KernelOp> candidates,
                             const CpuMachine &machine) {
  constexpr double kNegligibleShare = 3e-4, kSpareShare = 1.5e-3;
  DenseMap<StringRef, double> runs = countRuns(module);
  auto getCycles = [&](KernelOp kernel) {
    return runs.lookup(kernel.getName()) *
           static_cast<double>(kernel.getStage().getCycles().value_or(0));
  };
  double total = 0;
  for (auto kernel : module.getOps<KernelOp>())
    total += std::isfinite(getCycles(kernel)) ? getCycles(kernel) : 0;
  auto negligible = llvm::filter_to_vector(candidates, [&](KernelOp kernel) {
    return getCycles(kernel) < kNegligibleShare * total;
  });
  parallelForEach(module.getContext(), negligible, [&](KernelOp kernel) {
    double spare = kSpareShare * total / static_cast<double>(negligible.size());
    shrinkTile(kernel.getStage(), spare / runs.lookup(kernel.getName()),
               machine);
  });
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
      if (auto tuned =
              table->find(getWorkloadKey(describe(stage)),
                          {CpuWork{stage.nest, *machine, stage.open}})) {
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
    auto sums = llvm::filter_to_vector(kernels, [](KernelOp kernel) {
      StageOp op = kernel.getStage();
      return !op.getSchedule() && op.getReduction() &&
             op.getOps<NeedOp>().empty();
    });
    if (failed(machine) || failed(failableParallelForEach(
                               &getContext(), kernels, [&](KernelOp kernel) {
                                 return schedule(kernel.getStage(), *machine);
                               })))
      return signalPassFailure();
    shrinkNegligible(getOperation(), sums, *machine);
  }
};
} // namespace
