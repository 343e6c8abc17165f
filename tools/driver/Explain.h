//===- Explain.h - What the compiler decided, and why -----------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_EXPLAIN_H
#define RELAYOUT_TOOLS_DRIVER_EXPLAIN_H

#include "tools/driver/KernelReport.h"

namespace relayout {

struct Explanation {
  struct Conv {
    std::string name, kind;
    int64_t inChannels, outChannels, groups;
    /// The layout that it reads, and the others.
    std::string layout, kernelLayout, outputLayout;
    /// `direct`, `winograd`, `phases` or `overlap-add`.
    std::string algorithm;
    std::string schedule;
    int64_t cycles = 0;
    bool isTuned = false;
    std::string inputType, kernelType;
  };
  /// A kernel that only moves data.
  struct Transform {
    std::string from, to;
    int64_t bytes;
    std::string reason;
  };
  /// A remark of a graph pass.
  struct Decision {
    std::string pass, node, message;
    bool isMade;
  };

  /// Compiles `model` as far as its kernels. Its context must be one in which
  /// remarks are not yet enabled.
  static mlir::FailureOr<Explanation> of(Model model,
                                         const CompileOptions &options);

  /// What fits on a screen.
  void printSummary(llvm::raw_ostream &os) const;
  /// Every convolution, transform, decision and kernel.
  void printDetails(llvm::raw_ostream &os) const;
  void printJson(llvm::raw_ostream &os) const;

  std::string target;
  std::vector<Conv> convs;
  std::vector<Transform> transforms;
  std::vector<Decision> decisions;
  std::vector<KernelCall> calls;
  OpKinds kinds;
  std::optional<KernelReport> report;
  int64_t workspaceBytes = 0;
};

/// Writes Graphviz source for the ops of `model`, without its constants. Each
/// is filled with a colour for the layout of its result.
void printLayoutGraph(const Model &model, llvm::raw_ostream &os);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_EXPLAIN_H
