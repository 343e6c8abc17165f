//===- Claims.h - Choosing the nodes to take --------------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_CLAIMS_H
#define RELAYOUT_TOOLS_PROVIDER_CLAIMS_H

#include "tools/provider/Code.h"
#include "tools/provider/Settings.h"

namespace relayout::provider {

/// The parts of `graph` that are worth taking, and have compiled. A claim
/// cannot be withdrawn, so every failure comes here, and is only logged. A
/// plan's nodes are positions among those of the graph.
std::vector<Code> compileParts(Ort::ConstGraph graph, const Settings &settings,
                               const Ort::Logger &logger);

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_CLAIMS_H
