//===- Evaluator.h - Values that are known at import ------------*- C++ -*-===//
//
// Exporters compute shapes with ordinary ops. The interpreter evaluates those
// on constants. For those on open sizes, the evaluator keeps an expression for
// each element. The ops stay in the function in case they are needed as values,
// and are dead otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_ONNX_EVALUATOR_H
#define RELAYOUT_DIALECTS_ONNX_EVALUATOR_H

#include "dialects/nn/SizedBuilder.h"
#include "dialects/onnx/SizeArithmetic.h"

#include <unordered_map>

namespace relayout::nn::importer {

/// The most elements in a tensor that the importer computes.
inline constexpr int64_t kMaxEvaluatedElements = int64_t{1} << 24;

/// Reports that what is at `loc` cannot follow an open size.
mlir::LogicalResult refuseOpenSize(mlir::Location loc);

class Evaluator {
public:
  /// Notes what is known of the result of `op`.
  mlir::LogicalResult record(mlir::Operation *op, SizeAnalysis &analysis);

  /// Whether `value` follows from constants alone.
  bool isKnown(mlir::Value value) const { return known.contains(value); }
  /// Whether it follows from those and from open sizes, or was once so.
  bool comesFromSizes(mlir::Value value) const {
    return fromSizes.contains(value);
  }

  /// Requires a known value. The tensor lives as long as the evaluator.
  mlir::FailureOr<const Tensor *> evaluate(mlir::Value value);
  /// The elements of a value that comes from sizes, if they are whole numbers
  /// that the evaluator could follow.
  std::optional<Sizes> findSizes(mlir::Value value) const;
  /// The same as reals, for a value of floats.
  std::optional<Sizes> findReals(mlir::Value value) const;
  /// Makes such a value known, if its elements are constants unless some axis
  /// is empty. The function then no longer takes those.
  void assumeNotEmpty(mlir::Value value, SizeAnalysis &analysis);
  /// A constant for a known value.
  mlir::FailureOr<mlir::Value> fold(GraphBuilder &graph, mlir::Value value);

private:
  void makeKnownIfConstant(mlir::Value value);
  mlir::FailureOr<Numbers> follow(mlir::Operation *op, SizeAnalysis &analysis);

  llvm::DenseSet<mlir::Value> known;
  llvm::DenseMap<mlir::Value, Numbers> fromSizes;
  std::unordered_map<const void *, Tensor> tensors;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_EVALUATOR_H
