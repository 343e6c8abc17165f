//===- Batch.h - Whether samples can run one at a time ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_BATCH_H
#define RELAYOUT_PASSES_EMIT_BATCH_H

#include "dialects/nn/SizeAnalysis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

/// A size for each of `axes`: its own symbol, except that the first axes of all
/// arguments are one batch.
Sizes joinBatches(llvm::ArrayRef<nn::OpenAxis> axes);

/// Where and why one sample of the function's open batch may depend on another,
/// or on how many there are. The analysis must know all its sizes.
std::optional<std::pair<mlir::Location, std::string>>
findMixing(mlir::func::FuncOp function, nn::SizeAnalysis &analysis);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_BATCH_H
