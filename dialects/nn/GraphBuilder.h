//===- GraphBuilder.h - Building nn ops with inferred types -----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_GRAPHBUILDER_H
#define RELAYOUT_DIALECTS_NN_GRAPHBUILDER_H

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"

#include "mlir/IR/Builders.h"

namespace relayout::nn {

/// Builds ops in plain layouts, and infers and verifies each one.
///
/// The first op that is invalid is reported as an error at the builder's
/// location. From then on `failed()` is true and each op yields its first
/// operand instead, so that a caller may finish an expression and check once.
class GraphBuilder {
public:
  GraphBuilder(mlir::OpBuilder &builder, mlir::Location loc)
      : builder(builder), loc(loc) {}

  bool failed() const { return hasFailed; }
  /// Reports a fault as that of an invalid op is, and yields `standIn`.
  mlir::Value fail(const llvm::Twine &message, mlir::Value standIn = nullptr) {
    if (!std::exchange(hasFailed, true))
      mlir::emitError(loc, message);
    return standIn;
  }
  mlir::MLIRContext *getContext() const { return builder.getContext(); }

  /// `args` are those of the op's `build`, without result type and layouts.
  template <typename Op, typename... Args>
  mlir::Value create(Args &&...args) {
    mlir::OperationState state(loc, Op::getOperationName());
    Op::build(builder, state, builder.getNoneType(),
              std::forward<Args>(args)..., mlir::ArrayAttr());
    return finish(state, nullptr);
  }

  /// Builds an op with the trait `Sized`. The symbols of `sizes` are the
  /// dynamic extents of the function's arguments, which become its other
  /// operands.
  template <typename Op, typename... Args>
  mlir::Value createSized(mlir::Value input, const Sizes &sizes,
                          Args &&...args) {
    auto [operands, attr] = referToArguments(input, sizes);
    return create<Op>(operands, attr, std::forward<Args>(args)...);
  }

  /// Builds an op like `prototype`, in plain layouts, on other operands.
  mlir::Value cloneWith(mlir::Operation *prototype, mlir::ValueRange operands);

  mlir::Value constant(Tensor tensor);
  /// A list of 64-bit integers.
  mlir::Value indices(llvm::ArrayRef<int64_t> values);
  /// A constant with the element type of `like`; by default a scalar.
  mlir::Value splat(mlir::Value like, double value, const Shape &shape = {});

  mlir::Value add(mlir::Value a, mlir::Value b) { return create<AddOp>(a, b); }
  mlir::Value sub(mlir::Value a, mlir::Value b) { return create<SubOp>(a, b); }
  mlir::Value mul(mlir::Value a, mlir::Value b) { return create<MulOp>(a, b); }
  mlir::Value div(mlir::Value a, mlir::Value b) { return create<DivOp>(a, b); }
  /// Compares `x` with a number.
  mlir::Value compare(Predicate predicate, mlir::Value x, double number) {
    return create<CompareOp>(predicate, x, splat(x, number));
  }

  /// These return `input` itself if they would not change it.
  mlir::Value reshape(mlir::Value input, const Shape &shape);
  mlir::Value transpose(mlir::Value input, const Shape &permutation);
  /// Open sizes are as for `createSized`.
  mlir::Value slice(mlir::Value input, int64_t axis, const Size &start,
                    const Size &extent, int64_t step = 1);
  /// To the element type of `type`.
  mlir::Value castTo(mlir::Value input, mlir::Type type);
  mlir::Value concat(mlir::ValueRange inputs, int64_t axis);
  mlir::Value transform(mlir::Value input, const Layout &from,
                        const Layout &to);
  /// Adds leading axes of extent 1.
  mlir::Value alignRank(mlir::Value input, size_t rank);
  /// Reshapes a list to `[1, C, 1, ...]`.
  mlir::Value alongChannels(mlir::Value list, size_t rank);

  mlir::Value conv(mlir::Value input, mlir::Value kernel, const Window &window,
                   int64_t groups = 1);
  mlir::Value convTranspose(mlir::Value input, mlir::Value kernel,
                            const Window &window, int64_t groups = 1);
  mlir::Value overlapAdd(mlir::Value input, const Window &window);
  mlir::Value pool(ReduceKind kind, mlir::Value input, const Window &window,
                   bool ceilMode = false, bool countPads = false);

  /// The operands and the attribute that `createSized` gives its op.
  std::pair<llvm::SmallVector<mlir::Value>, mlir::Attribute>
  referToArguments(mlir::Value input, const Sizes &sizes) const;

protected:
  /// Whether ops on empty tensors are built, for `removeEmptyOps` to rewrite.
  bool allowsEmpty = false;

private:
  mlir::Value finish(mlir::OperationState &state, mlir::Operation *prototype);
  mlir::IntegerAttr getGroupsAttr(int64_t groups) {
    return groups == 1 ? nullptr : builder.getI64IntegerAttr(groups);
  }

  mlir::OpBuilder &builder;
  mlir::Location loc;
  bool hasFailed = false;
};

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_GRAPHBUILDER_H
