//===- Fallback.h - A part on the host's own kernels ------------*- C++ -*-===//
//
// A part may refuse sizes that the host would take, as when the model gives one
// name to sizes that differ. A session of the host's then runs it instead.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_PROVIDER_FALLBACK_H
#define RELAYOUT_TOOLS_PROVIDER_FALLBACK_H

#include "tools/provider/Code.h"

#include <mutex>

namespace relayout::provider {

class Fallback {
public:
  /// `inputs` are those of the code. The outputs are too.
  std::vector<Ort::Value> run(const Code &code,
                              const std::vector<Ort::ConstValue> &inputs);

private:
  std::mutex starting;
  Ort::Env environment{nullptr};
  Ort::Session session{nullptr};
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_FALLBACK_H
