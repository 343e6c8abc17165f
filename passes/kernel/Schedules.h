//===- Schedules.h - Between schedules and their attributes -----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_SCHEDULES_H
#define RELAYOUT_PASSES_KERNEL_SCHEDULES_H

#include "dialects/kernel/StageAnalysis.h"
#include "lib/schedule/Dataflow.h"
#include "lib/schedule/GpuSchedule.h"
#include "lib/schedule/Schedule.h"
#include "passes/kernel/FunctionSizes.h"

namespace relayout::kernel {

void setSchedule(const StageAnalysis &stage, const Schedule &schedule,
                 const X86Machine &machine);
void setSchedule(StageOp stage, const GpuSchedule &schedule);

/// Each reads the stage's schedule and prices it. It emits an error if there is
/// none of this kind, or if it does not suit the stage.
mlir::FailureOr<Schedule> getX86Schedule(const StageAnalysis &stage);
mlir::FailureOr<GpuSchedule> getGpuSchedule(const StageAnalysis &stage);

/// The factors of a stage that sums the products of two loads padded by zeros.
Factors findFactors(const StageAnalysis &stage);

/// What `stages` read of one another. `wholes` gains the buffers that it
/// counts.
Dataflow findDataflow(llvm::ArrayRef<StageAnalysis> stages,
                      const FunctionSizes &sizes,
                      llvm::SmallVectorImpl<mlir::Value> &wholes);

/// What is reported of a kernel.
struct KernelInfo {
  /// Its schedule must be valid, if it has one.
  static KernelInfo of(GroupOp group);
  /// Puts the same on the function that the group is lowered to, for people.
  void annotate(mlir::Operation *function) const;
  /// Makes it that of a kernel which runs for each of `count` tiles or steps.
  void repeat(int64_t count, llvm::StringRef units);

  /// Its loops and their schedule, as text.
  std::string schedule;
  /// With padding counted.
  int64_t flops = 0;
  int64_t cycles = 0;
  /// The bytes that it writes, if it only moves data.
  std::optional<int64_t> copies;
  /// On x86, the key of its tuning records, and whether one applies.
  std::string workload;
  bool isTuned = false;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_SCHEDULES_H
