//===- KernelReport.h - Where a model's time goes ---------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_KERNELREPORT_H
#define RELAYOUT_TOOLS_DRIVER_KERNELREPORT_H

#include "passes/emit/Compiler.h"

#include "llvm/Support/JSON.h"

namespace relayout {

/// Tells by its location what kind of op a kernel computes.
class OpKinds {
public:
  /// Is called before the passes, which leave other ops at a location than the
  /// model had, and after them.
  void record(mlir::func::FuncOp function);
  std::string find(const KernelCall &call) const;

private:
  /// A kind, after its claim to be the main work at its location.
  using Claim = std::pair<int, std::string>;
  Claim find(mlir::Location loc) const;

  llvm::DenseMap<mlir::Location, Claim> claims;
};

/// The times of kernels, which are estimated in cycles or measured in seconds.
struct KernelReport {
  /// One launch, or the total of some.
  struct Entry {
    std::string node, kind, schedule;
    int64_t kernels = 1, flops = 0, bytes = 0, cycles = 0;
    double time = 0;
  };

  /// Without `seconds` for each call, the times are the estimates.
  KernelReport(llvm::ArrayRef<KernelCall> calls, const OpKinds &kinds,
               llvm::ArrayRef<double> seconds = {});

  double getTotalTime() const;
  /// From the slowest.
  std::vector<Entry> sumByKind() const;
  /// The totals by kind, and the slowest kernels.
  void printSummary(llvm::raw_ostream &os) const;
  /// Every kernel, in the order in which they run.
  void printKernels(llvm::raw_ostream &os) const;
  /// Writes the fields of an entry.
  void write(llvm::json::OStream &json, const Entry &entry) const;

  std::vector<Entry> entries;
  bool isMeasured;
  /// The most that the machine does in a unit of time, or 0 if that is unknown.
  double peakFlops = 0, peakBytes = 0;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_KERNELREPORT_H
