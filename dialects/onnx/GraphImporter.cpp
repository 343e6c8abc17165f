//===- GraphImporter.cpp - Building a function from nodes -----------------===//

#include "dialects/onnx/GraphImporter.h"

#include "dialects/onnx/TensorProto.h"
#include "dialects/onnx/rules/Rules.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

GraphImporter::GraphImporter(onnx::GraphProto &graph, StringRef path,
                             int64_t opset, MLIRContext *context)
    : builder(context), model{path, opset} {
  for (onnx::TensorProto &weight : *graph.mutable_initializer())
    weights[weight.name()] = &weight;
}

FailureOr<Value> GraphImporter::lookUp(StringRef name, Location user) {
  if (Value value = values.lookup(name))
    return value;
  if (const onnx::NodeProto *node = missing.lookup(name))
    return emitError(getNodeLoc(*node, builder.getContext()))
           << "output '" << name << "' of " << node->op_type()
           << " is not supported";

  onnx::TensorProto *weight = weights.at(name);
  absl::StatusOr<Tensor> tensor = decodeTensor(*weight, model.path);
  if (!tensor.ok())
    return emitError(user) << "weight '" << name
                           << "': " << messageOf(tensor.status());
  std::string().swap(*weight->mutable_raw_data());
  GraphBuilder graph(builder, NameLoc::get(builder.getStringAttr(name)));
  return values[name] = graph.constant(*std::move(tensor));
}

/// Arithmetic on `i8` would have to wrap as each ONNX op defines.
static LogicalResult checkUseOfBytes(Operation *op) {
  auto isBytes = [](Type type) {
    return getElementTypeOrSelf(type).isInteger(8);
  };
  if (llvm::none_of(op->getOperandTypes(), isBytes) ||
      isa<CastOp, ReshapeOp, TransposeOp, ShuffleOp, ConcatOp, SliceOp, PadOp,
          GatherOp, BroadcastOp, SelectOp>(op))
    return success();
  return emitError(op->getLoc(), "uint8 tensors may only be moved or cast");
}

LogicalResult GraphImporter::recordNewOps() {
  Block *block = builder.getInsertionBlock();
  auto first =
      lastRecorded ? std::next(lastRecorded->getIterator()) : block->begin();
  for (Operation &op : llvm::make_range(first, block->end())) {
    if (failed(checkUseOfBytes(&op)) || failed(model.batch.record(&op)) ||
        failed(model.evaluator.record(&op)))
      return failure();
    lastRecorded = &op;
  }
  return success();
}

static LogicalResult checkInputs(const Rule &rule, ArrayRef<Value> inputs,
                                 Location loc) {
  for (unsigned index : llvm::seq(rule.requiredInputs))
    if (index >= inputs.size() || !inputs[index])
      return emitError(loc) << rule.op << " needs input #" << index;
  if (rule.requiredInputs > 0 && !rule.acceptsEmpty && isEmpty(inputs[0]))
    return emitError(loc) << "the input of " << rule.op << ", of shape "
                          << toString(getShape(inputs[0]))
                          << ", has no elements";
  return success();
}

LogicalResult GraphImporter::importNode(const onnx::NodeProto &proto) {
  Location loc = getNodeLoc(proto, builder.getContext());
  SmallVector<Value> inputs;
  for (StringRef name : proto.input()) {
    FailureOr<Value> input = name.empty() ? Value() : lookUp(name, loc);
    if (failed(input))
      return failure();
    inputs.push_back(*input);
  }

  const Rule &rule = *findRule(proto.op_type(), model.opset);
  Node node(proto, loc, inputs, model);
  GraphBuilder graph(builder, loc);
  if (failed(recordNewOps()) || failed(checkInputs(rule, inputs, loc)) ||
      failed(rule.import(node, graph)) || graph.failed())
    return failure();
  FailureOr<SmallVector<Value>> results = node.finish();
  if (failed(results) || failed(recordNewOps()))
    return failure();

  for (auto [index, name] : llvm::enumerate(proto.output())) {
    if (index >= results->size()) {
      missing[name] = &proto;
      continue;
    }
    // Shape arithmetic is done now, and arithmetic on weights by a later pass.
    FailureOr<Value> result = (*results)[index];
    if (model.evaluator.isKnown(*result) &&
        (getElementTypeOrSelf(*result).isInteger() ||
         model.evaluator.dependsOnBatch(*result)))
      result = model.evaluator.fold(graph, *result);
    if (failed(result))
      return failure();
    // An output that the graph is cut at keeps its argument.
    values.try_emplace(name, *result);
  }
  return success();
}

LogicalResult GraphImporter::addReturn(ArrayRef<StringRef> outputs,
                                       func::FuncOp function) {
  SmallVector<Value> results;
  for (StringRef name : outputs) {
    FailureOr<Value> result = lookUp(name, function.getLoc());
    if (failed(result))
      return failure();
    if (model.evaluator.dependsOnBatch(*result))
      return refuseSymbolicBatch(result->getLoc());
    if (isEmpty(*result))
      return emitError(result->getLoc())
             << "output '" << name << "' has no elements";
    results.push_back(*result);
  }
  func::ReturnOp::create(builder, function.getLoc(), results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  return success();
}

LogicalResult GraphImporter::import(const Subgraph &subgraph,
                                    TypeRange inputTypes, ModuleOp module) {
  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(builder, module.getLoc(), "main",
                                       builder.getFunctionType(inputTypes, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  for (auto [name, input] : llvm::zip(subgraph.inputs, body->getArguments())) {
    values[name] = input;
    model.batch.recordInput(input);
  }
  for (const onnx::NodeProto *node : subgraph.nodes)
    if (failed(importNode(*node)))
      return failure();
  if (failed(addReturn(subgraph.outputs, function)))
    return failure();

  auto toAttrs = [&](ArrayRef<StringRef> names) {
    return llvm::map_to_vector(names, [&](StringRef name) {
      return builder.getDictionaryAttr(
          builder.getNamedAttr(kNameAttr, builder.getStringAttr(name)));
    });
  };
  function.setAllArgAttrs(toAttrs(subgraph.inputs));
  function.setAllResultAttrs(toAttrs(subgraph.outputs));
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}
