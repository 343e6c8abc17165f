//===- TransformOps.h - Our ops in the transform dialect --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_TRANSFORMOPS_H
#define RELAYOUT_PASSES_TRANSFORMOPS_H

#include "relayout/dialects/nn/NN.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "relayout/passes/TransformOps.h.inc"

namespace relayout {

/// Adds `transform.nn.*` and `transform.apply_patterns.nn.*` to the transform
/// dialect, wherever that is loaded.
void registerTransformDialectExtension(mlir::DialectRegistry &registry);

} // namespace relayout

#endif // RELAYOUT_PASSES_TRANSFORMOPS_H
