//===- PendingStage.h - A stage with no stores yet --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUSION_PENDINGSTAGE_H
#define RELAYOUT_PASSES_KERNEL_FUSION_PENDINGSTAGE_H

#include "dialects/kernel/Kernel.h"
#include "passes/kernel/fusion/Domain.h"

#include "mlir/IR/OwningOpRef.h"

namespace relayout::kernel {

/// A stage on buffers that computes all or part of a tensor. Elementwise users
/// add ops to it, and users that move data change the positions of its outputs.
class PendingStage {
public:
  /// A stage with parallel loops over `shape`, and nothing to compute yet.
  PendingStage(const Sizes &shape, mlir::Location loc);
  /// A stage that reads all of `view`.
  static PendingStage copyOf(const View &view, mlir::Type elementType,
                             mlir::Location loc);

  StageOp getOp() const { return op; }
  /// Whether it already has its place in the order of stages. Its outputs can
  /// then still be moved, but it can gain no loads or loops.
  bool isPlaced() const { return !owner; }
  /// Appends it to `block`, before the terminator if there is one.
  void place(mlir::Block &block) {
    block.getOperations().insert(block.without_terminator().end(),
                                 owner.release());
  }
  /// Another handle on a placed stage, whose outputs go their own way.
  PendingStage fork() const { return {op, outputs}; }
  /// Adds ops at the end of the stage.
  mlir::ImplicitLocOpBuilder getBuilder() const;
  /// The ops that give a value.
  size_t countScalars() const;

  /// Reads `view` at `indices`, plus the scalar `offset` if there is one.
  mlir::Value load(mlir::ImplicitLocOpBuilder &b, const View &view,
                   mlir::Type elementType,
                   const std::vector<OpenLinear> &indices,
                   const std::vector<OpenBound> &guards,
                   mlir::Value offset = {}) const;
  /// Stores `output` to its place in `destination`.
  void store(const Output &output, const View &destination) const;
  /// Stores every output.
  void store(const View &destination) const;

  Domain getDomain() const;
  void setDomain(Domain domain);

  std::vector<Output> outputs;
  /// Whether it runs only just before its reader, to keep its result in cache.
  bool isDeferred = false;

private:
  PendingStage(StageOp placed, std::vector<Output> outputs)
      : outputs(std::move(outputs)), op(placed) {}

  StageOp op;
  mlir::OwningOpRef<StageOp> owner;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUSION_PENDINGSTAGE_H
