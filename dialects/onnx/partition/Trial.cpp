//===- Trial.cpp - Importing nodes to see whether they do -----------------===//

#include "dialects/onnx/partition/Trial.h"

#include "dialects/nn/TypicalShapes.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// The first error of `step` if it fails. Nothing is printed.
static std::optional<std::string> attempt(MLIRContext *context,
                                          function_ref<LogicalResult()> step) {
  std::string error;
  ScopedDiagnosticHandler listener(context, [&](Diagnostic &diagnostic) {
    if (error.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error = diagnostic.str();
  });
  return failed(step()) ? std::optional(error) : std::nullopt;
}

static SmallVector<StringRef> getInputNames(const onnx::GraphProto &graph) {
  return llvm::map_to_vector(
      graph.input(), [](const auto &input) { return StringRef(input.name()); });
}

std::optional<std::string> Trial::findObstacle(StringRef name, Facts &facts,
                                               MLIRContext *context) {
  const Fact &fact = facts[name];
  if (!fact.type || !fact.shape)
    return "'" + name.str() + "' is no tensor of a known type and rank";
  if (fact.type == onnx::TensorProto::DOUBLE)
    return "'" + name.str() + "' is float64, which only the interpreter runs";
  onnx::GraphProto given;
  OnnxPart unused{};
  facts.declare(name, given, unused);
  return attempt(context, [&]() -> LogicalResult {
    return describeInputs(given, getInputNames(given), {}, context);
  });
}

Trial::Trial(onnx::GraphProto &graph, const onnx::GraphProto &given,
             StringRef path, int64_t opset, MLIRContext *context)
    : module(ModuleOp::create(UnknownLoc::get(context))),
      importer(graph, path, opset, context) {
  importer.keepsWeights = true;
  // ONNX Runtime multiplies by such weights in 8 bits, which is faster.
  importer.dequantizesFourBits = false;
  SmallVector<StringRef> names = getInputNames(given);
  importer.start(names, *describeInputs(given, names, {}, context), *module);
  // What fails here leaves a name undefined, and so fails its readers.
  for (const onnx::NodeProto &node : given.node())
    add(node);
}

static bool mayRoundData(const onnx::NodeProto &node) {
  return node.op_type() == "MatMulNBits" &&
         llvm::any_of(node.attribute(), [](const auto &attribute) {
           return attribute.name() == "accuracy_level" && attribute.i() > 1;
         });
}

std::optional<std::string> Trial::add(const onnx::NodeProto &node) {
  if (mayRoundData(node))
    return "its accuracy_level allows fewer bits than f32, which is faster";
  Block &block = *importer.builder.getInsertionBlock();
  Operation *last = block.empty() ? nullptr : &block.back();
  if (auto error =
          attempt(module->getContext(), [&] { return importer.tryNode(node); }))
    return error;
  for (Operation &op : llvm::make_range(
           last ? std::next(last->getIterator()) : block.begin(), block.end()))
    ops.emplace_back(&node, &op);

  for (StringRef name : node.output())
    if (Value result = find(name); result &&
                                   getElementTypeOrSelf(result).isF64() &&
                                   !importer.evaluator.isKnown(result) &&
                                   !importer.evaluator.comesFromSizes(result))
      return "its result is float64, which only the interpreter runs";
  return std::nullopt;
}

static double countProducts(Operation *op) {
  auto count = [](Value value, size_t skippedAxes = 0) {
    Shape shape = getTypicalShape(value);
    return static_cast<double>(
        product(ArrayRef(shape).drop_front(skippedAxes)));
  };
  Value result = op->getResult(0);
  if (isa<ConvOp>(op))
    return count(result) * count(op->getOperand(1), 1);
  if (isa<ConvTransposeOp>(op))
    return count(op->getOperand(0)) * count(op->getOperand(1), 1);
  if (isa<MatMulOp>(op))
    return count(result) *
           count(op->getOperand(0), getShape(op->getOperand(0)).size() - 1);
  if (auto recurrence = dyn_cast<RecurrenceOp>(op))
    return count(recurrence.getInput()) *
           static_cast<double>(getShape(recurrence.getWeights())[0]);
  return 0;
}

DenseMap<const onnx::NodeProto *, double> Trial::countProducts() {
  TypicalShapesScope typical(*module);
  DenseMap<const onnx::NodeProto *, double> products;
  for (auto [node, op] : ops)
    products[node] += ::countProducts(op);
  return products;
}
