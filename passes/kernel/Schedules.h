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

/// The factors of a stage that sums products in `f32` or `i32`. Each is a load,
/// which may be converted.
std::optional<std::array<mlir::Value, 2>>
findFactorValues(const StageAnalysis &stage);
/// True too if it has no padding.
bool isPaddedWithZeros(LoadOp load);
GpuWork getGpuWork(const StageAnalysis &stage,
                   int64_t maxThreads = kMaxGpuThreads);
/// What a pass's option allows. Emits an error if that is less than a warp.
mlir::FailureOr<int64_t> getBlockLimit(mlir::Location loc, int64_t maxThreads);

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
  /// Makes it that of a kernel which goes on to do the work of `next`.
  void append(const KernelInfo &next);

  /// Its loops and their schedule, as text.
  std::string schedule;
  /// With padding counted.
  int64_t flops = 0;
  int64_t cycles = 0;
  /// The bytes that it writes, if it only moves data.
  std::optional<int64_t> copies;
  /// The key of its tuning records, if it can have any, and whether one
  /// applies.
  std::string workload;
  bool isTuned = false;
  /// What it reads and writes, less a block's scratch.
  int64_t bytes = 0;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_SCHEDULES_H
