//===- Code.h - All that running a part takes -------------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_CODE_H
#define RELAYOUT_TOOLS_PROVIDER_CODE_H

#include "tools/provider/Library.h"
#include "tools/provider/Plan.h"

namespace relayout::provider {

struct Code {
  /// An input of the node that the host puts in place of the part.
  struct Input {
    auto fields() { return std::tie(name, isWeight); }

    std::string name;
    bool isWeight;
  };
  /// An EPContext node stores these, and then the library.
  auto fields() { return std::tie(plan, inputs, outputs, nodes); }

  Plan plan;
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  /// The part as `describeNodes` gives it. Empty if it has no fallback.
  std::string nodes;
  std::unique_ptr<Library> library;
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_CODE_H
