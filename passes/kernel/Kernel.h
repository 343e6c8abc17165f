//===- Kernel.h - The description of one fused kernel -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_KERNEL_H
#define RELAYOUT_PASSES_KERNEL_KERNEL_H

#include "lib/schedule/LoopNest.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OperationSupport.h"

namespace relayout {

/// A value that a kernel computes at each point of its loops.
struct Scalar {
  enum class Kind : uint8_t {
    /// `attr`.
    Constant,
    /// `index`.
    Index,
    /// An element of `access`, or `attr` outside its bounds. An operand is
    /// added to the address.
    Load,
    /// The reduction so far, which outside the reduction is its result.
    Accumulator,
    /// `op` with the attributes `attr`, applied to the operands.
    Apply,
  };

  Kind kind;
  mlir::Type type;
  mlir::Attribute attr;
  /// Earlier scalars.
  llvm::SmallVector<unsigned, 3> operands;
  Linear index;
  unsigned access = 0;
  std::optional<mlir::OperationName> op;

  template <typename Op>
  bool is() const {
    return op && op->getTypeID() == mlir::TypeID::get<Op>();
  }
};

/// A loop nest with at most one reduction, the elementwise work after it, and
/// views of memory for its operands and results. It names no target.
struct Kernel {
  struct Reduction {
    unsigned init, update;
  };
  struct Store {
    unsigned access, value;
  };
  /// A flat array of elements.
  struct Parameter {
    mlir::Type elementType;
    int64_t size;
  };

  LoopNest nest;
  std::vector<Scalar> scalars;
  std::optional<Reduction> reduction;
  std::vector<Store> stores;
  std::vector<Parameter> parameters;

  unsigned add(Scalar scalar);
  unsigned addConstant(mlir::TypedAttr value);
  template <typename Op>
  unsigned apply(mlir::Type type, llvm::ArrayRef<unsigned> operands) {
    return add(
        {.kind = Scalar::Kind::Apply,
         .type = type,
         .operands = llvm::SmallVector<unsigned, 3>(operands),
         .op = mlir::OperationName(Op::getOperationName(), type.getContext())});
  }

  /// Rewrites every expression, given the old loops in terms of the new ones.
  void substituteLoops(const std::vector<Linear> &oldLoops);
  /// Brings a finished kernel to the form that is scheduled and compared: no
  /// needless bounds or loops, and neighbouring loops merged.
  void simplify();

  /// The operands `a`, `b` and `c` if `sum` is `a * b + c`, which is computed
  /// as one fused instruction.
  std::optional<llvm::SmallVector<unsigned, 3>>
  matchMultiplyAdd(const Scalar &sum) const;
  /// For each scalar, the loops along which it varies.
  std::vector<std::vector<bool>> getDependences() const;
  /// Whether the kernel only moves elements, or writes padding.
  bool isCopy() const;
  /// Text that is equal for kernels that can share code.
  std::string str() const;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_KERNEL_H
