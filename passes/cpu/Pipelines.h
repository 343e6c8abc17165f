//===- Pipelines.h - Parts of the x86 pipelines -----------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_PIPELINES_H
#define RELAYOUT_PASSES_CPU_PIPELINES_H

#include "mlir/Pass/PassManager.h"

namespace relayout {

/// Adds all of `--nn-lower-x86-to-llvm` but the conversion itself.
void addPassesBeforeLLVM(mlir::OpPassManager &pm);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_PIPELINES_H
