//===- Part.h - A compiled part as a node of the host -----------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_PART_H
#define RELAYOUT_TOOLS_PROVIDER_PART_H

#include "tools/provider/Fallback.h"
#include "tools/provider/Resources.h"

namespace relayout::provider {

/// Several threads may run it at once.
class Part : public OrtNodeComputeInfo {
public:
  /// Where the host's node has each of the inputs and outputs of the code.
  struct Places {
    std::vector<size_t> inputs, outputs;
  };

  Part(Code compiled, Places given, Resources &resources);

private:
  void run(Ort::KernelContext context);
  /// Returns why the sizes are refused, or else nothing and the inputs' data.
  std::string bind(Ort::KernelContext context, void *handle,
                   std::vector<const void *> &data) const;
  std::vector<void *> makeOutputs(Ort::KernelContext context,
                                  void *handle) const;
  void fallBack(Ort::KernelContext context, const std::string &refusal);

  Code code;
  /// The second are those of the plan.
  Places places, planned;
  /// Where the node has the value of each of its assumptions.
  std::vector<size_t> assumed;
  Resources &resources;
  Pool<Library::Handle> handles;
  Fallback fallback;
  std::once_flag warning;
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_PART_H
