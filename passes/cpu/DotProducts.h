//===- DotProducts.h - The instructions of kernel.dot -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_DOTPRODUCTS_H
#define RELAYOUT_PASSES_CPU_DOTPRODUCTS_H

#include "dialects/kernel/Kernel.h"
#include "lib/machine/DotInstructions.h"

namespace relayout {

/// Computes `op` on `operands`, which are all scalars, or all vectors whose
/// size is a power of two. An instruction of two steps may be given the data
/// and the weights of the second after those.
mlir::Value emitDot(mlir::ImplicitLocOpBuilder &b, kernel::DotOp op,
                    mlir::ValueRange operands);

/// An instruction of two rows takes `[a0 a1 a2 a3]` and `[b0 b1 b2 b3]`, the
/// sums of those rows, as `[a0 a1 b0 b1]` and `[a2 a3 b2 b3]`. This changes
/// either form into the other.
void swapHalves(mlir::ImplicitLocOpBuilder &b, mlir::Value &first,
                mlir::Value &second);

/// Updates two vectors in that form, given a word of `data` for each row and a
/// word of `weights` for each column.
void emitDotOfRows(mlir::ImplicitLocOpBuilder &b,
                   const DotInstruction &instruction,
                   llvm::MutableArrayRef<mlir::Value> sums, mlir::Value data,
                   mlir::Value weights);

/// Whether the code within `root` has an instruction of an extension.
bool usesExtension(mlir::Operation *root);

/// Builds a dot instruction on operands that each fill one register.
struct DotBuilder {
  /// Each gives null for the instructions of other processors.
  mlir::Value emitX86();
  mlir::Value emitAArch64();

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
  /// The data and the weights of a second step, or none.
  mlir::ValueRange second;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_DOTPRODUCTS_H
