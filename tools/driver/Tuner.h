//===- Tuner.h - Measuring schedules within a model -------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_TUNER_H
#define RELAYOUT_TOOLS_DRIVER_TUNER_H

#include "lib/tuning/Records.h"
#include "passes/emit/Compiler.h"

namespace relayout {

/// A distinct kernel of a model.
struct TuningTask {
  /// The key of its records.
  std::string workload;
  /// Its first node and its loops.
  std::string summary;
  ScheduleSpace space;
  int64_t calls = 0;
};

/// The target and the thread count of the records that `options` use.
std::pair<std::string, int64_t> getRecordScope(const CompileOptions &options);

/// What `plan` looks up for an optimized model, in the order of first use.
mlir::FailureOr<std::vector<TuningTask>>
listTuningTasks(const Model &model, const CompileOptions &options);

struct TuneOptions {
  /// Its `records` must be empty.
  CompileOptions compile;
  /// The seconds that tuning should take at most.
  double budget = std::numeric_limits<double>::infinity();
  /// Given each task's record as soon as it is final. Failure ends the tuning.
  std::function<mlir::LogicalResult(const TuningTask &, const Record &)>
      onRecord;
  /// Given the share of the work that is done.
  std::function<void(double)> onProgress;
};

/// Times candidates for `tasks` in place in an optimized model, with static
/// shapes. A budget too short for any trial gives no records.
mlir::LogicalResult tune(const Model &model, llvm::ArrayRef<Tensor> inputs,
                         llvm::ArrayRef<TuningTask> tasks,
                         const TuneOptions &options);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_TUNER_H
