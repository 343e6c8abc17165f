//===- Profile.h - Measuring each kernel of a model -------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_PROFILE_H
#define RELAYOUT_TOOLS_DRIVER_PROFILE_H

#include "passes/emit/LoadedModel.h"
#include "tools/driver/KernelReport.h"

namespace relayout {

/// Of an even count, the larger of the two in the middle.
double median(std::vector<double> values);

struct Profile {
  /// Takes each kernel's median over `runs`.
  static mlir::FailureOr<Profile> measure(LoadedModel &code,
                                          llvm::ArrayRef<Tensor> inputs,
                                          unsigned runs, const OpKinds &kinds,
                                          const CompileOptions &options);

  void print(llvm::raw_ostream &os, bool hasDetails) const;
  void printJson(llvm::raw_ostream &os) const;
  /// In the trace event format, which Perfetto and Chrome open.
  void printTrace(llvm::raw_ostream &os) const;

  KernelReport report;
  std::string target;
  unsigned threads, runs;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_PROFILE_H
