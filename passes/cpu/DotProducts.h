//===- DotProducts.h - The instructions of kernel.dot -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_DOTPRODUCTS_H
#define RELAYOUT_PASSES_CPU_DOTPRODUCTS_H

#include "dialects/kernel/Kernel.h"
#include "lib/machine/DotInstructions.h"

namespace relayout {

/// Computes `op` on `operands`, which are all scalars, or all vectors whose
/// size is a power of two.
mlir::Value emitDot(mlir::ImplicitLocOpBuilder &b, kernel::DotOp op,
                    mlir::ValueRange operands);

/// Whether the code within `root` has an instruction of an extension.
bool usesExtension(mlir::Operation *root);

/// Builds a dot instruction on operands that each fill one register.
struct DotBuilder {
  /// Each gives null for the instructions of other processors.
  mlir::Value emitX86();

  /// A register's worth of integers of `width` bits.
  mlir::VectorType getType(int width) const;
  mlir::Value reinterpret(mlir::Value value, int width);
  mlir::Value call(const llvm::Twine &intrinsic, int width,
                   mlir::ValueRange arguments);
  /// The factors as 16-bit integers: their even bytes, or their odd ones.
  std::array<mlir::Value, 2> widen(bool takesOdd);

  mlir::ImplicitLocOpBuilder &b;
  const DotInstruction &instruction;
  int64_t lanes;
  mlir::Value sum, data, weights;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_DOTPRODUCTS_H
