//===- ScheduledStage.cpp - What a schedule means for a stage -------------===//

#include "passes/cpu/ScheduledStage.h"

#include "lib/cpu/OpenSchedules.h"
#include "passes/cpu/VectorMemory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

ScheduledStage::ScheduledStage(StageAnalysis original, Schedule chosen,
                               const CpuMachine &machine)
    : stage(std::move(original)), schedule(std::move(chosen)), flat(stage.open),
      lanes(getLaneSteps(schedule.lanes)),
      shared(findSharedFactor(stage.nest, schedule, machine)) {
  if (shared)
    sharedValue = stage.factors[shared->access == findWeights(stage.nest)];
  OpenNest &nest = stage.open;
  for (auto [loop, extent] : llvm::enumerate(nest.extents)) {
    bool isReduction = loop >= nest.parallelLoops;
    reducesAcrossLanes |= isReduction && schedule.lanes[loop] > 1;
    if (divideExactly(extent, schedule.lanes[loop]))
      continue;
    OpenBound end{OpenLinear::variable(loop), extent};
    if (isReduction)
      reductionGuards.push_back(end);
    for (OpenAccess &access : nest.accesses)
      if (access.dependsOn(loop))
        access.guards.push_back(end);
  }
  dependences = stage.getDependences();
  if (schedule.joinsRows)
    joinRows();
  prefetch = planOpenPrefetch(flat, stage.nest, schedule);
  stage.stage.walk([&](Operation *op) {
    if (llvm::any_of(op->getOperands(), [&](Value operand) {
          return !isa<MemRefType>(operand.getType()) &&
                 (findAccumulator(operand) ||
                  readingAccumulators.contains(operand));
        }))
      readingAccumulators.insert_range(op->getResults());
  });
  if (ReduceOp sum = stage.reduction; sum && sum->hasOneUse())
    if (auto select = dyn_cast<arith::SelectOp>(*sum->user_begin());
        select && select.getFalseValue().getDefiningOp() == sum &&
        !llvm::is_contained(dependences.lookup(select.getCondition()), true) &&
        !readingAccumulators.contains(select.getCondition()))
      discardsSums = select.getCondition();
  for (const OpenAccess &access : nest.accesses)
    if (access.isSkippable)
      skippable.append(listBounds(access.bounds));
  if (shared && !shared->access->isSkippable)
    sharedPadding =
        listBounds(stage.getOpenAccess(findLoad(sharedValue)).bounds);
}

void ScheduledStage::joinRows() {
  joined = *JoinedRows::find(flat);
  flat = joined->flatten(flat);
  for (std::vector<bool> &varies : llvm::make_second_range(dependences))
    varies[joined->getCounter()] = llvm::any_of(
        joined->loops, [&](size_t loop) -> bool { return varies[loop]; });
  OpenAccess &data = stage.open.accesses[stage.open.contraction->data];
  rowBounds = std::exchange(data.bounds, {});
  llvm::append_range(rowBounds, std::exchange(data.guards, {}));
  for (size_t loop : llvm::seq(joined->firstOfRun, flat.extents.size()))
    withinRun.set(loop, data.address[loop]);
}

std::vector<Shape> ScheduledStage::getPoints(const LoopScope &scope) const {
  // The loop with the most steps is outermost. Its operand is then loaded just
  // before use, while the fewer values of the other stay in registers.
  auto order = llvm::to_vector(llvm::seq(stage.nest.parallelLoops));
  std::ranges::sort(order, {}, [&](size_t loop) {
    // But it is a shared factor that stays, if there is one.
    return std::tuple(shared && loop == shared->loop,
                      shared && shared->access->dependsOn(loop),
                      -scope.loops[loop].steps, loop);
  });
  Shape counts;
  for (size_t loop : order)
    counts.push_back(scope.loops[loop].steps);
  std::vector<Shape> points;
  forEachIndex(counts, [&](const Shape &index) {
    Shape &point = points.emplace_back(scope.loops.size());
    for (auto [loop, step] : llvm::zip(order, index))
      point[loop] = step * schedule.lanes[loop];
  });
  return points;
}
