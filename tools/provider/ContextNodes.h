//===- ContextNodes.h - Compiled parts in EPContext models ------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_CONTEXTNODES_H
#define RELAYOUT_TOOLS_PROVIDER_CONTEXTNODES_H

#include "tools/provider/Code.h"
#include "tools/provider/Settings.h"

namespace relayout::provider {

/// Whether it is an EPContext node that this provider wrote.
bool isOwnContext(Ort::ConstNode node);

/// The node to save in place of `fused`. Unless the settings embed the code, it
/// goes into a file beside the saved model.
Ort::Node writeContext(Code &code, Ort::ConstNode fused, Ort::ConstGraph graph,
                       const Settings &settings);

/// The inputs and outputs of the code are those of `node`, in their order.
Code readContext(Ort::ConstNode node, Ort::ConstGraph graph,
                 const Settings &settings);

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_CONTEXTNODES_H
