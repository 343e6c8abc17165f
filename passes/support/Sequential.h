//===- Sequential.h - Regions that work element by element ------*- C++ -*-===//
//
// What linalg cannot say is lowered to scalar code, in a *sequential region*:
//
//   %y = scf.execute_region -> tensor<4x100xf32> no_inline {
//     %all = scf.forall (%row, %first) in (4, 1) shared_outs(%out = %init) {
//       %line = tensor.extract_slice %out[%row, %first] [1, 100] [1, 1]
//       ... scf.for, scf.while and scf.if, which insert into the line ...
//       scf.forall.in_parallel { tensor.parallel_insert_slice ... }
//     }
//     scf.yield %all
//   } {nn.sequential}
//
// It writes one tensor, and never reads an earlier version of that, so it can
// work in place. The outer op keeps it together when the canonicalizer inlines
// the loops of one step.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_SUPPORT_SEQUENTIAL_H
#define RELAYOUT_PASSES_SUPPORT_SEQUENTIAL_H

#include "mlir/IR/Operation.h"

namespace relayout {

bool isSequentialRegion(mlir::Operation *op);
bool isInSequentialRegion(mlir::Operation *op);

/// The tensor of which the result of `region` is a later version.
mlir::Value findDestination(mlir::Operation *region);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_SEQUENTIAL_H
