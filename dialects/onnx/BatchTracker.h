//===- BatchTracker.h - Following a symbolic batch --------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_BATCHTRACKER_H
#define RELAYOUT_DIALECTS_ONNX_BATCHTRACKER_H

#include "dialects/nn/OpSupport.h"

namespace relayout::nn::importer {

/// A size that is `count`, or `count` for each sample of a symbolic batch.
struct Extent {
  int64_t count;
  bool isBatched = false;

  /// The size as a type has it.
  int64_t getDim() const { return isBatched ? kDynamic : count; }
  bool operator==(const Extent &) const = default;
};
using Extents = llvm::SmallVector<Extent>;

/// Writes extents as `[4*batch, 8]`.
std::string describe(llvm::ArrayRef<Extent> extents);

/// Reports that what is at `loc` cannot follow a symbolic batch.
mlir::LogicalResult refuseSymbolicBatch(mlir::Location loc);

/// Knows what each `?` in a type stands for. It lets a value have one dynamic
/// axis, whose size is a whole multiple of the batch.
class BatchTracker {
public:
  void recordInput(mlir::Value input);
  /// Fails if `op` changes the dynamic axis, or works only for some sizes.
  mlir::LogicalResult record(mlir::Operation *op);

  Extents getExtents(mlir::Value value) const;
  /// An input whose first axis is the batch, if there is one.
  mlir::Value getBatchedInput() const { return batchedInput; }

private:
  llvm::DenseMap<mlir::Value, int64_t> multiples;
  mlir::Value batchedInput;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_BATCHTRACKER_H
