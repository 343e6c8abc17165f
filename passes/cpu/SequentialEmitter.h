//===- SequentialEmitter.h - A sequential stage on a processor --*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_SEQUENTIALEMITTER_H
#define RELAYOUT_PASSES_CPU_SEQUENTIALEMITTER_H

#include "dialects/kernel/StageAnalysis.h"

namespace relayout {

/// Emits one of `parts` about equal parts of a sequential stage. `buffers` and
/// `sizes` stand for those of the stage.
void emitSequentialStage(mlir::ImplicitLocOpBuilder &b,
                         const kernel::StageAnalysis &stage,
                         mlir::ValueRange buffers, mlir::ValueRange sizes,
                         mlir::Value part, mlir::Value parts);

/// A rough time for that on one thread.
int64_t estimateSequentialStage(const kernel::StageAnalysis &stage);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_SEQUENTIALEMITTER_H
