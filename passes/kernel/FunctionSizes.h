//===- FunctionSizes.h - The open sizes within a function -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_FUNCTIONSIZES_H
#define RELAYOUT_PASSES_KERNEL_FUNCTIONSIZES_H

#include "dialects/kernel/Kernel.h"
#include "dialects/nn/SizeAnalysis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace relayout::kernel {

/// Kernels take each symbol to be at least 1. So that of an axis which may be
/// empty is its extent plus this.
int64_t getSymbolShift(const nn::OpenAxis &axis);

/// The analysis of a function that is to become kernels, run to its end. The
/// symbols are the dynamic extents of its tensor arguments, or its index
/// arguments, in their order. Within a loop, the next one is the step.
class FunctionSizes {
public:
  /// Fails, with an error, if it cannot follow some dynamic extent.
  static mlir::FailureOr<FunctionSizes> of(mlir::func::FuncOp function);

  /// Of a tensor, or of a buffer that is allocated.
  Sizes getShape(mlir::Value value) const { return *analysis.lookUp(value); }
  /// Whether `getShape` may be asked. What is made after the analysis is known
  /// only if it is static or recorded.
  bool knows(mlir::Value value) const {
    return analysis.lookUp(value).has_value();
  }
  /// Nothing for an index that depends on more than sizes.
  std::optional<Size> find(mlir::OpFoldResult index) const;
  std::optional<Sizes> find(llvm::ArrayRef<mlir::OpFoldResult> indices) const;
  /// For a value that is made after the analysis.
  void record(mlir::Value value, Sizes shape) {
    analysis.record(value, std::move(shape));
  }
  /// For an op that is about to be erased.
  void forget(mlir::Operation *op) { analysis.forget(op); }

  /// A value for each of the function's own symbols.
  const Shape &getTypical() const { return typical; }

private:
  bool takesSymbols(StageOp stage) const;
  mlir::LogicalResult visit(mlir::Block &block);
  std::optional<Sizes> infer(mlir::OpResult result);

  /// What each symbol is known to equal, which is mostly itself.
  Sizes symbols;
  Shape typical;
  nn::SizeAnalysis analysis{nn::SizeAnalysis::Unknown::Stays};
};

/// The values of a function's symbols, which sizes are computed from.
struct Symbols {
  /// Those in scope at `op`, which has the step too if it is in a loop.
  Symbols at(mlir::Operation *op) const;
  /// An attribute, if `size` is constant.
  mlir::OpFoldResult fold(mlir::ImplicitLocOpBuilder &b,
                          const Size &size) const;
  mlir::Value build(mlir::ImplicitLocOpBuilder &b, const Size &size) const;
  /// Those of `sizes` that are not constant.
  llvm::SmallVector<mlir::Value> buildOpen(mlir::ImplicitLocOpBuilder &b,
                                           llvm::ArrayRef<Size> sizes) const;

  llvm::SmallVector<mlir::Value> values;
  Shape typical;
};

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_KERNEL_FUNCTIONSIZES_H
