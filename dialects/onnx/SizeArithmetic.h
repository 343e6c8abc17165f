//===- SizeArithmetic.h - Exporters' arithmetic on open sizes ---*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_SIZEARITHMETIC_H
#define RELAYOUT_DIALECTS_ONNX_SIZEARITHMETIC_H

#include "dialects/nn/SizeAnalysis.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/lib/Tensor.h"

namespace relayout::nn::importer {

/// An element that follows from open sizes. Wherever it can be, it is a
/// fraction, as proofs see through those.
struct Number {
  enum class Kind : uint8_t {
    /// `top / bottom`, which its type holds exactly.
    Exact,
    /// A float that is close enough to that to be rounded down or up.
    Rounded,
    /// `top` is a real, which is only ever evaluated.
    Real,
  };

  bool isWhole() const { return kind == Kind::Exact && bottom == 1; }

  Size top;
  int64_t bottom = 1;
  Kind kind = Kind::Exact;
};

/// The elements of a small tensor, of which some may not be known.
using Numbers = std::vector<std::optional<Number>>;

Numbers toNumbers(const Tensor &tensor);

/// `x`, whose type is `type`, as an operand for the functions of reals.
Size toReal(const Number &x, mlir::Type type);
/// A function of reals, rounded to `type`.
Size computeReal(mlir::Type type, SizeFunction function, const Size &a,
                 const Size &b = 0);

/// The result of an elementwise op, if each of its operands has one element or
/// as many as that.
Numbers computeElements(mlir::Operation *op, llvm::ArrayRef<Numbers> operands,
                        const SizeAnalysis &analysis);

/// The least, greatest or sum of `elements`, which have `type`.
std::optional<Number> reduceElements(ReduceKind kind, const Numbers &elements,
                                     mlir::Type type,
                                     const SizeAnalysis &analysis);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_SIZEARITHMETIC_H
