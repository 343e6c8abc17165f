//===- Precision.h - Computing on 16-bit floats in f32 ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_PRECISION_H
#define RELAYOUT_DIALECTS_ONNX_PRECISION_H

#include "dialects/onnx/Evaluator.h"

namespace relayout::nn::importer {

/// A rule may take several steps, which must not each be rounded to 16 bits:
/// the squares in a norm would overflow. So rules compute in f32, and one node
/// hands the next its result in f32 too. Only a graph's outputs, casts and the
/// weights of products stay narrow.
class Precision {
public:
  /// Replaces the inputs that a node of `op` is to get in f32. Returns the type
  /// of its float results in the model, or null if it changes nothing.
  mlir::Type widen(GraphBuilder &graph, llvm::StringRef op,
                   llvm::MutableArrayRef<mlir::Value> inputs,
                   const Evaluator &evaluator);
  /// A result of such a node, in that type.
  mlir::Value narrow(GraphBuilder &graph, mlir::Value result, mlir::Type type);

private:
  /// The f32 form of each narrow value that has one.
  llvm::DenseMap<mlir::Value, mlir::Value> wide;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_PRECISION_H
