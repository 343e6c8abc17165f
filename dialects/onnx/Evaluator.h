//===- Evaluator.h - Values that are known at import ------------*- C++ -*-===//
//
// Exporters compute shapes with ordinary ops, which the interpreter evaluates.
//
// A value that involves a symbolic batch is evaluated at three batch sizes: the
// two smallest and the largest. It may pass only through ops for which three
// points on a line prove that all sizes between lie on it: those that are at
// most quadratic, convex, concave, or that round a monotone function.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_ONNX_EVALUATOR_H
#define RELAYOUT_DIALECTS_ONNX_EVALUATOR_H

#include "dialects/nn/GraphBuilder.h"
#include "dialects/onnx/BatchTracker.h"

namespace relayout::nn::importer {

/// The most elements in a tensor that the importer computes.
inline constexpr int64_t kMaxEvaluatedElements = int64_t{1} << 24;

class Evaluator {
public:
  /// Notes whether the result of `op` is known. Fails if it is not, and yet
  /// needs the batch size as a number.
  mlir::LogicalResult record(mlir::Operation *op);

  /// Whether `value` follows from constants and the batch size alone.
  bool isKnown(mlir::Value value) const { return known.contains(value); }
  bool dependsOnBatch(mlir::Value value) const {
    return batched.contains(value);
  }

  /// Requires a known value that does not depend on the batch. The tensor lives
  /// as long as the evaluator.
  mlir::FailureOr<const Tensor *> evaluate(mlir::Value value);
  /// Requires a known value.
  mlir::FailureOr<Extents> evaluateExtents(mlir::Value value,
                                           mlir::Location loc);

  /// A constant for a known value. If that depends on the batch, the constant
  /// only stands in for it, and `record` keeps it out of the computation.
  mlir::FailureOr<mlir::Value> fold(GraphBuilder &graph, mlir::Value value);
  mlir::Value materialize(GraphBuilder &graph, llvm::ArrayRef<Extent> extents);

private:
  /// A value at each probed batch size, or just once if they are all the same.
  using Samples = std::vector<Tensor>;

  mlir::FailureOr<llvm::ArrayRef<Tensor>> getSamples(mlir::Value value);
  mlir::FailureOr<Samples> run(mlir::Operation *op) const;
  mlir::Value define(GraphBuilder &graph, Samples samples);

  llvm::DenseSet<mlir::Value> known, batched;
  llvm::DenseMap<mlir::Value, Samples> cache;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_EVALUATOR_H
