//===- RandomGraph.h - Seeded random networks -------------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_PROPERTY_RANDOMGRAPH_H
#define RELAYOUT_TEST_PROPERTY_RANDOMGRAPH_H

#include "tools/driver/ModelFile.h"

namespace relayout {

/// A small network in plain layouts that depends only on `seed`. It has odd
/// sizes, every window attribute, broadcasts and branches. Its ops are
/// well conditioned, or meet only exact zeros where they are not, so that
/// rounding alone never changes a result.
Model makeRandomGraph(mlir::MLIRContext *context, uint64_t seed);

} // namespace relayout

#endif // RELAYOUT_TEST_PROPERTY_RANDOMGRAPH_H
