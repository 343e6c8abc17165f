//===- Precision.cpp - Computing on 16-bit floats in f32 ------------------===//

#include "dialects/onnx/Precision.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// Whether `op` reads the types of its inputs, or hands them on as they are.
static bool needsOwnTypes(StringRef op) {
  return op.contains("Sequence") ||
         llvm::is_contained({"Cast", "CastLike", "If", "Loop", "Shape", "Size"},
                            op);
}

static bool onlyMoves(StringRef op) {
  return llvm::is_contained({"Concat", "DepthToSpace", "Expand", "Flatten",
                             "Gather", "GatherElements", "GatherND", "Identity",
                             "Reshape", "Slice", "SpaceToDepth", "Split",
                             "Squeeze", "Tile", "Transpose", "Unsqueeze"},
                            op);
}

Type Precision::widen(GraphBuilder &graph, StringRef op,
                      MutableArrayRef<Value> inputs,
                      const Evaluator &evaluator) {
  auto isNarrow = [](Value input) {
    return input && holdsShortFloats(input) &&
           !llvm::is_contained(getShape(input), 0);
  };
  auto *first = llvm::find_if(inputs, isNarrow);
  // A table that is only looked up is not converted whole.
  if (first == inputs.end() || needsOwnTypes(op) ||
      (onlyMoves(op) && llvm::none_of(inputs, [&](Value input) {
         return wide.contains(input);
       })))
    return nullptr;
  // An exponent has a type of its own.
  Type type = getElementTypeOrSelf(op == "Pow" ? inputs[0] : *first);
  bool hasWeights =
      llvm::is_contained({"Conv", "ConvTranspose", "Gemm", "MatMul"}, op);
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (!isNarrow(input) || (hasWeights && index == 1 &&
                             !wide.contains(input) && evaluator.isKnown(input)))
      continue;
    Value &own = wide[input];
    if (!own)
      own = graph.create<CastOp>(input, Float32Type::get(graph.getContext()));
    input = own;
  }
  return type;
}

Value Precision::narrow(GraphBuilder &graph, Value result, Type type) {
  if (!type || type.isF32() || !getElementTypeOrSelf(result).isF32())
    return result;
  Value narrowed = graph.create<CastOp>(result, type);
  wide[narrowed] = result;
  return narrowed;
}
