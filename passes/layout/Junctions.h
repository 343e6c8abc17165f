//===- Junctions.h - Tensors that cross regions and calls -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_LAYOUT_JUNCTIONS_H
#define RELAYOUT_PASSES_LAYOUT_JUNCTIONS_H

#include "relayout/dialects/nn/NN.h"

namespace relayout {

/// Values that control flow or a call gives the same type, with the operands
/// that are forwarded to them. For a loop they are the initial operand, the
/// body's argument, the yielded operand and the result. All share one layout.
struct Junction {
  /// Gives the values, and any function that they belong to, their new type.
  /// The caller supplies operands to match.
  void setLayout(const Layout &newLayout);

  llvm::SmallVector<mlir::Value> values;
  llvm::SmallVector<mlir::OpOperand *> operands;
  /// The layout in which nn ops write and read it now.
  Layout layout;
};

/// The junctions within `root` whose layout may change: those of `scf` and
/// `affine` ops, and of private functions that are only called. One is left out
/// if no op says what its layout is, or if two disagree.
std::vector<Junction> findJunctions(mlir::Operation *root);

} // namespace relayout

#endif // RELAYOUT_PASSES_LAYOUT_JUNCTIONS_H
