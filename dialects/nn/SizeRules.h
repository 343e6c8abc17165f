//===- SizeRules.h - Applying an op's rule of size --------------*- C++ -*-===//
//
// Each nn op has one rule, `inferSizes`, which gives the logical sizes of its
// result and says what those of its operands must satisfy. A number is a
// special case of a size, so the rule serves every purpose:
//
//   nn.concat of [2, ?] and [3, ?]     sizes            result   requires
//   for its type, and to be reified    [2, s0] [3, s1]  [5, s0]  s0 == s1
//   in a function's analysis           [2, W] [3, 2*H]  [5, W]   W == 2*H
//   at the typical shape               [2, 64] [3, 64]  [5, 64]
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_DIALECTS_NN_SIZERULES_H
#define RELAYOUT_DIALECTS_NN_SIZERULES_H

#include "lib/size/Size.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace relayout::nn {

/// What some sizes must satisfy: `lhs == rhs`, or else `lhs >= rhs`.
struct Requirement {
  Size lhs, rhs;
  bool isEquality;
  /// What the op does that needs it, as in "joins tensors".
  llvm::StringRef cause;
  /// Whether an equality also lets `lhs` be 1.
  bool allowsOne = false;
};

/// What a rule is asked about, and where it states its requirements.
///
/// Given a list, the query keeps them there and they all succeed. Without one
/// it fails those that numbers break, and the rule words the error.
class SizeQuery {
public:
  SizeQuery(llvm::ArrayRef<Shape> shapes, llvm::ArrayRef<Sizes> sizes,
            llvm::SmallVectorImpl<Requirement> *kept = nullptr)
      : shapes(shapes), sizes(sizes), kept(kept) {}

  bool keepsRequirements() const { return kept != nullptr; }
  bool requireAtLeast(const Size &size, const Size &least,
                      llvm::StringRef cause);
  /// Requires the two to be equal, and leaves the simpler in `size`.
  bool unify(Size &size, const Size &other, llvm::StringRef cause);
  /// Requires `size` to be 1, or else `other`.
  bool requireRepeatable(const Size &size, const Size &other,
                         llvm::StringRef cause);
  /// The sizes at which tensors meet. Only an extent whose type says 1 repeats.
  absl::StatusOr<Sizes> broadcast(llvm::ArrayRef<Shape> types,
                                  llvm::ArrayRef<Sizes> tensors);

  /// The operands' logical shapes, which say what is static.
  const llvm::ArrayRef<Shape> shapes;
  /// The same, with a size for each dynamic extent.
  const llvm::ArrayRef<Sizes> sizes;

private:
  llvm::SmallVectorImpl<Requirement> *kept;
};

using SizeRule = llvm::function_ref<absl::StatusOr<Sizes>(SizeQuery &)>;

/// Puts a query to the rule of an nn op.
absl::StatusOr<Sizes> askRule(mlir::Operation *op, SizeQuery &query);

/// Gives each dynamic extent a symbol of its own, in their order.
std::vector<Sizes> withSymbols(llvm::ArrayRef<Shape> shapes);
/// The shape that a rule gives when only types are known.
absl::StatusOr<Shape> inferShape(llvm::ArrayRef<Shape> shapes, SizeRule rule);

/// The physical sizes of an nn op's result, from those of its operands. Adds
/// what they must satisfy to `requirements`. Nothing if they grow too large.
std::optional<Sizes>
inferSizes(mlir::Operation *op, llvm::ArrayRef<Sizes> operands,
           llvm::SmallVectorImpl<Requirement> &requirements);

/// The logical sizes of a tensor in `layout`.
Sizes toLogical(const Sizes &physical, const Layout &layout,
                const Shape &logical);

/// Builds `size`, whose symbols are those that `withSymbols` gives to the
/// logical shapes of the operands of `op`.
mlir::OpFoldResult buildSize(mlir::OpBuilder &builder, mlir::Operation *op,
                             const Size &size);
/// Builds the physical extents of an nn op's result.
llvm::SmallVector<mlir::OpFoldResult> buildResultSizes(mlir::OpBuilder &builder,
                                                       mlir::Operation *op);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_SIZERULES_H
