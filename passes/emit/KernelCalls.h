//===- KernelCalls.h - What is reported of each kernel ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_KERNELCALLS_H
#define RELAYOUT_PASSES_EMIT_KERNELCALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace relayout {

/// One call of a kernel in a compiled model, with all its tiles or steps.
struct KernelCall {
  mlir::Location loc;
  /// The name of its function in the code.
  std::string kernel;
  /// Its loops and their schedule, as text.
  std::string schedule;
  /// With padding counted.
  int64_t flops = 0;
  int64_t cycles = 0;
  /// On a processor, the share of those that each fitted cost accounts for.
  std::map<std::string_view, double> costShares;
  /// What it reads and writes, less a block's scratch.
  int64_t bytes = 0;
  /// The bytes that it writes, if it only moves data.
  std::optional<int64_t> copies;
  /// The key of its tuning records, if it can have any, and whether one
  /// applies.
  std::string workload;
  bool isTuned = false;
  /// Whether it is a later stage of the same launch, which has all the time.
  bool joinsPrevious = false;
};

/// Those of `entry`, whose schedules must be valid. With `fusesTiles`, all the
/// stages of a tile are one launch.
std::vector<KernelCall> listCalls(mlir::func::FuncOp entry, bool fusesTiles);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_KERNELCALLS_H
