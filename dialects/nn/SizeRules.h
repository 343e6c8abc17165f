//===- SizeRules.h - The open sizes that each op gives ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_SIZERULES_H
#define RELAYOUT_DIALECTS_NN_SIZERULES_H

#include "dialects/nn/OpSupport.h"

namespace relayout::nn {

/// What some sizes must satisfy: `lhs == rhs`, or else `lhs >= rhs`.
struct Requirement {
  Size lhs, rhs;
  bool isEquality;
  /// What the op does that needs it, as in "joins tensors".
  llvm::StringRef cause;
};

/// The physical sizes of an nn op's result, from those of its operands. Adds
/// what they must satisfy to `requirements`.
Sizes inferSizes(mlir::Operation *op, llvm::ArrayRef<Sizes> operands,
                 llvm::SmallVectorImpl<Requirement> &requirements);

/// The logical sizes of a tensor in `layout`.
Sizes toLogical(const Sizes &physical, const Layout &layout,
                const Shape &logical);

/// As `WindowAxis::positions`.
Size countPositions(const WindowAxis &axis, const Size &extent,
                    bool ceilMode = false);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_SIZERULES_H
