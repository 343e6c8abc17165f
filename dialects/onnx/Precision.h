//===- Precision.h - Computing on 16-bit floats in f32 ----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_PRECISION_H
#define RELAYOUT_DIALECTS_ONNX_PRECISION_H

#include "dialects/onnx/Evaluator.h"

namespace onnx {
class NodeProto;
} // namespace onnx

namespace relayout::nn::importer {

/// The element type that ONNX gives a result of `node`, if that holds floats.
/// Null if it is whichever the node's rule gives.
mlir::Type getFloatResultType(const onnx::NodeProto &node, size_t result,
                              llvm::ArrayRef<mlir::Value> inputs);

/// A rule may take several steps, which must not each be rounded to 16 bits:
/// the squares in a norm would overflow. So rules compute in f32, and one node
/// hands the next its result in f32 too. Only a graph's outputs, casts and the
/// weights of products stay narrow. What a layer reads is marked with its own
/// type, for back ends that gain by rounding it.
class Precision {
public:
  /// Replaces the inputs that a node of `op` is to get in f32.
  void widen(GraphBuilder &graph, llvm::StringRef op,
             llvm::MutableArrayRef<mlir::Value> inputs,
             const Evaluator &evaluator);
  /// A result of such a node, in the type that `getFloatResultType` gives.
  mlir::Value narrow(GraphBuilder &graph, mlir::Value result, mlir::Type type);

private:
  /// The f32 form of each narrow value that has one.
  llvm::DenseMap<mlir::Value, mlir::Value> wide;
};

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_PRECISION_H
