//===- LayoutGraph.h - A picture of the layouts in a model ------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_LAYOUTGRAPH_H
#define RELAYOUT_TOOLS_DRIVER_LAYOUTGRAPH_H

#include "tools/driver/ModelFile.h"

namespace relayout {

/// Writes Graphviz source for the ops of `model`, without its constants. Each
/// is filled with a colour for the layout of its result.
void printLayoutGraph(const Model &model, llvm::raw_ostream &os);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_LAYOUTGRAPH_H
