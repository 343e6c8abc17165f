//===- Formula.h - Tensors that are computed, never stored ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_FORMULA_H
#define RELAYOUT_PASSES_KERNEL_FUSION_FORMULA_H

#include "passes/kernel/fusion/BufferBuilder.h"

namespace relayout::kernel {

/// A pending tensor that a few cheap ops compute from its indices and from much
/// smaller tensors, as a causal mask is. Each elementwise reader computes the
/// elements that it needs, so the tensor never exists.
class Formula {
public:
  /// Nothing unless `tensor` is one. It must outlive the result.
  static std::optional<Formula> of(const TensorState &tensor);

  /// Adds the ops for the element at `indices`, which is not used outside
  /// `guards`.
  mlir::Value evaluate(mlir::ImplicitLocOpBuilder &b,
                       const std::vector<OpenLinear> &indices,
                       const std::vector<OpenBound> &guards) const;
  /// The same tensor, for one of its users to change.
  PendingStage copy() const;

private:
  Formula(const PendingStage &stage, std::vector<OpenLinear> loops)
      : stage(stage), loops(std::move(loops)) {}

  const PendingStage &stage;
  /// Each loop of the stage, in terms of the tensor's indices.
  std::vector<OpenLinear> loops;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_FORMULA_H
