//===- Kernels.h - The passes that back ends share --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNELS_H
#define RELAYOUT_PASSES_KERNELS_H

#include "mlir/Pass/Pass.h"

namespace relayout {

#define GEN_PASS_DECL
#include "relayout/passes/Kernels.h.inc"

/// Lets a context parse the kernel dialect. The passes load it themselves.
void registerKernelDialect(mlir::DialectRegistry &registry);

/// Makes these passes known to MLIR's pipeline parser. Registering the passes
/// of a back end does this too.
void registerKernelPasses();

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNELS_H
