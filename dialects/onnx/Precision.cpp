//===- Precision.cpp - Computing on 16-bit floats in f32 ------------------===//

#include "dialects/onnx/Precision.h"

#include "dialects/nn/Attributes.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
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

/// Whether `op` reads each element of its inputs from memory, several times.
static bool startsLayer(StringRef op) {
  return op == "AveragePool" || op == "MaxPool" ||
         llvm::is_contained(
             {"Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul"}, op);
}

/// This follows the type variables of each op's definition.
Type importer::getFloatResultType(const onnx::NodeProto &node, size_t result,
                                  ArrayRef<Value> inputs) {
  StringRef op = node.op_type();
  auto namesType = [](const onnx::AttributeProto &attribute) {
    return attribute.name() == "output_dtype" && attribute.i() != 0;
  };
  if (needsOwnTypes(op) || llvm::any_of(node.attribute(), namesType))
    return nullptr;
  if (op == "LayerNormalization" && result > 0)
    return Float32Type::get(inputs[0].getContext());
  if (op == "RMSNormalization")
    inputs = inputs.drop_front();
  if (op == "Attention" && result == 2)
    inputs = inputs.drop_front(2);
  for (Value input : inputs)
    if (input && isa<FloatType>(getElementTypeOrSelf(input)))
      return getElementTypeOrSelf(input);
  return nullptr;
}

void Precision::widen(GraphBuilder &graph, StringRef op,
                      MutableArrayRef<Value> inputs,
                      const Evaluator &evaluator) {
  auto isNarrow = [](Value input) {
    return input && holdsShortFloats(input) &&
           !llvm::is_contained(getShape(input), 0);
  };
  // A table that is only looked up is not converted whole.
  if (needsOwnTypes(op) ||
      (onlyMoves(op) && llvm::none_of(inputs, [&](Value input) {
         return wide.contains(input);
       })))
    return;
  bool hasWeights =
      llvm::is_contained({"Conv", "ConvTranspose", "Gemm", "MatMul"}, op);
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (!isNarrow(input) || (hasWeights && index == 1 &&
                             !wide.contains(input) && evaluator.isKnown(input)))
      continue;
    Value &own = wide[input];
    if (own && own.getDefiningOp() && startsLayer(op))
      own.getDefiningOp()->setAttr(kNarrowAttr,
                                   TypeAttr::get(getElementTypeOrSelf(input)));
    if (!own)
      own = graph.create<CastOp>(input, Float32Type::get(graph.getContext()));
    input = own;
  }
}

Value Precision::narrow(GraphBuilder &graph, Value result, Type type) {
  Type own = getElementTypeOrSelf(result);
  if (!type || type == own || !isa<FloatType>(own))
    return result;
  if (llvm::is_contained(getShape(result), 0))
    return graph.constant(Tensor(*getElementType(type), getShape(result)));
  Value narrowed = graph.create<CastOp>(result, type);
  if (own.isF32() && holdsShortFloats(narrowed))
    wide[narrowed] = result;
  return narrowed;
}
