//===- SizeArithmetic.h - Exporters' arithmetic on open sizes ---*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_SIZEARITHMETIC_H
#define RELAYOUT_DIALECTS_ONNX_SIZEARITHMETIC_H

#include "dialects/nn/SizeAnalysis.h"
#include "relayout/lib/Tensor.h"

namespace relayout::nn::importer {

/// An element that follows from open sizes. Floats hold such a fraction
/// exactly, or else closely enough to round it down or up.
struct Ratio {
  Size top;
  int64_t bottom = 1;
  bool isRounded = false;
};

/// The elements of a small tensor, of which some may not be known.
using Ratios = std::vector<std::optional<Ratio>>;

Ratios toRatios(const Tensor &tensor);

/// The result of an elementwise op, if each of its operands has one element or
/// as many as that.
Ratios computeElements(mlir::Operation *op, llvm::ArrayRef<Ratios> operands,
                       const SizeAnalysis &analysis);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_SIZEARITHMETIC_H
