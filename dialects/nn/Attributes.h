//===- Attributes.h - The dialect's discardable attributes ------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_ATTRIBUTES_H
#define RELAYOUT_DIALECTS_NN_ATTRIBUTES_H

#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/Operation.h"

#include <mutex>

namespace relayout::nn {

/// On an op that has layouts: the one that it must work in.
inline constexpr llvm::StringLiteral kPinAttr = "nn.pin";

/// On an op that has layouts: where the layout pass has placed it.
inline constexpr llvm::StringLiteral kPlaceAttr = "nn.place";

/// On a convolution that is to be lowered as a matrix product.
inline constexpr llvm::StringLiteral kUnfoldAttr = "nn.unfold";

/// On a function's argument: the shape that plans are made for.
inline constexpr llvm::StringLiteral kTypicalAttr = "nn.typical";

/// On a function's argument: a name for each axis, or an empty one. Dynamic
/// axes of one name are equal.
inline constexpr llvm::StringLiteral kAxesAttr = "nn.axes";

/// On a function's argument: the least extent of each axis. Without it an open
/// axis may be 0, except for the kernel passes, which take it to be at least 1.
inline constexpr llvm::StringLiteral kLeastAttr = "nn.least";

/// On `nn.gather`, `nn.take_along` and `nn.scatter`: an index outside the axis
/// fails the run, and is not merely clamped.
inline constexpr llvm::StringLiteral kCheckedAttr = "nn.checked";

/// On a select whose condition nearly always holds, and on the op that computes
/// its last operand. Kernels run that only where its result is taken.
inline constexpr llvm::StringLiteral kRareAttr = "nn.rare";

/// On an exponential whose results may be denormal. The others give 0 there.
inline constexpr llvm::StringLiteral kDenormalAttr = "nn.denormal";

/// On a maximum that may pass over a NaN, as its user gives one anyway.
inline constexpr llvm::StringLiteral kSkipsNanAttr = "nn.skips_nan";

/// On a function's result: its caller may magnify the last bit, as a rounding
/// does. An ONNX output says so by having this as the denotation of its type.
inline constexpr llvm::StringLiteral kExactAttr = "nn.exact";

/// On an op with one result in f32: a type of 16 bits that the model gives that
/// result, and to which a back end may therefore round it.
inline constexpr llvm::StringLiteral kNarrowAttr = "nn.narrow";

/// On an `arith.addf` that must not be fused with the product before it, as
/// that would skip the product's rounding.
inline constexpr llvm::StringLiteral kUnfusedAttr = "nn.unfused";

/// On a linalg op whose stage is to be `deferred`.
inline constexpr llvm::StringLiteral kDeferredAttr = "nn.deferred";

/// On an `scf.execute_region` that is to become one sequential stage.
inline constexpr llvm::StringLiteral kSequentialAttr = "nn.sequential";

/// Warns of `nn.*` attributes that no pass will read. They are not errors, as
/// IR that has them must stay valid.
class AttributeChecker : public mlir::DialectInterface::Base<AttributeChecker> {
public:
  explicit AttributeChecker(mlir::Dialect *dialect) : Base(dialect) {}

  void checkOnOp(mlir::Operation *op, mlir::NamedAttribute attr);
  /// For an argument or a result of a function.
  void checkOnValue(mlir::Operation *op, mlir::NamedAttribute attr);

private:
  /// The verifier runs after every pass, and each warning is given once.
  void warn(mlir::Operation *op, mlir::NamedAttribute attr,
            const llvm::Twine &why);

  std::mutex mutex;
  llvm::DenseSet<std::pair<mlir::Location, mlir::StringAttr>> warned;
};

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_ATTRIBUTES_H
