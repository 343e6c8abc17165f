//===- GraphImporter.cpp - Building a function from nodes -----------------===//

#include "dialects/onnx/GraphImporter.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/EmptyOps.h"
#include "dialects/onnx/Broadcasts.h"
#include "dialects/onnx/TensorProto.h"
#include "dialects/onnx/rules/Rules.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

GraphImporter::GraphImporter(onnx::GraphProto &graph, StringRef path,
                             int64_t opset, MLIRContext *context)
    : ModelState(path, opset, context), scopes(1) {
  for (onnx::TensorProto &weight : *graph.mutable_initializer())
    weights[weight.name()] = &weight;
  scopes.front().declare(graph);
}

void GraphImporter::Scope::declare(const onnx::GraphProto &graph) {
  for (const auto *list : {&graph.output(), &graph.value_info()})
    for (const onnx::ValueInfoProto &info : *list)
      if (int code = info.type().tensor_type().elem_type())
        declaredTypes.try_emplace(info.name(), code);
}

LogicalResult GraphImporter::checkDeclaredType(StringRef name, Value value,
                                               Location loc) const {
  int code = scopes.back().declaredTypes.lookup(name);
  if (!code || name.empty() || isSequence(value))
    return success();
  absl::StatusOr<ElementType> declared = decodeElementType(code);
  if (!declared.ok())
    return emitError(loc) << "'" << name
                          << "': " << messageOf(declared.status());
  ElementType own = *getElementType(value.getType());
  if (own == *declared)
    return success();
  return emitError(loc) << "the model declares '" << name << "' as "
                        << toString(*declared) << ", but it is "
                        << toString(own);
}

FailureOr<Value> GraphImporter::importWeight(StringRef name,
                                             absl::StatusOr<Tensor> tensor,
                                             Location user) {
  if (!tensor.ok())
    return emitError(user) << "weight '" << name
                           << "': " << messageOf(tensor.status());
  GraphBuilder graph(builder, NameLoc::get(builder.getStringAttr(name)));
  return graph.constant(*std::move(tensor));
}

FailureOr<Value> GraphImporter::lookUp(StringRef name, Location user,
                                       bool takesFourBits) {
  for (const Scope &scope : llvm::reverse(scopes)) {
    if (Value value = scope.values.lookup(name))
      return value;
    if (const onnx::NodeProto *node = scope.missing.lookup(name))
      return emitError(getNodeLoc(*node, builder.getContext()))
             << "output '" << name << "' of " << node->op_type()
             << " is not supported";
  }
  onnx::TensorProto *weight = weights.lookup(name);
  if (!weight)
    return emitError(user) << "input '" << name << "' is not defined";
  bool isWidened = takesFourBits && hasFourBits(*weight);
  if (isWidened && fourBitWeights.contains(name))
    return fourBitWeights[name];
  FailureOr<Value> value =
      importWeight(name,
                   isWidened      ? decodeFourBits(*weight, path)
                   : keepsWeights ? decodeTensor(*weight, path)
                                  : takeTensor(*weight, path),
                   user);
  if (failed(value))
    return failure();
  if (!keepsWeights)
    std::string().swap(*weight->mutable_raw_data());
  return (isWidened ? fourBitWeights : scopes.front().values)[name] = *value;
}

LogicalResult GraphImporter::recordNewOps() {
  Block *block = builder.getInsertionBlock();
  auto first =
      lastRecorded ? std::next(lastRecorded->getIterator()) : block->begin();
  for (Operation &op : llvm::make_range(first, block->end())) {
    lastRecorded = &op;
    if (op.getNumResults() == 0 || isSequence(op.getResult(0)))
      continue;
    if (!sizes->find(op.getResult(0)))
      return emitError(op.getLoc(), "an open size grows too large to follow; "
                                    "pass --input-shape");
    if (failed(evaluator.record(&op, *sizes)))
      return failure();
  }
  ArrayRef<SizeAnalysis::Condition> conditions = sizes->getConditions();
  for (const SizeAnalysis::Condition &condition :
       conditions.drop_front(std::exchange(checked, conditions.size())))
    if (isImpossible(condition))
      return emitError(condition.loc, "this ")
             << condition.cause << ", so " << sizes->describe(condition)
             << ", which it never is";
  return success();
}

static LogicalResult checkInputs(const Rule &rule, ArrayRef<Value> inputs,
                                 Location loc) {
  for (unsigned index : llvm::seq(rule.requiredInputs))
    if (index >= inputs.size() || !inputs[index])
      return emitError(loc) << rule.op << " needs input #" << index;
  if (rule.accepts != Accepts::Anything &&
      llvm::any_of(inputs,
                   [](Value input) { return input && isSequence(input); }))
    return emitError(loc) << rule.op << " takes no sequence";
  return success();
}

/// Restates what an nn op's verifier says in terms of the node and its inputs,
/// which is what the user can see and change.
static void restate(Diagnostic &diagnostic, const onnx::NodeProto &node,
                    ArrayRef<Value> inputs) {
  std::string text = diagnostic.str();
  if (!StringRef(text).starts_with("'nn."))
    return;
  StringRef cause = StringRef(text).split("' op ").second;
  if (cause.starts_with("operand #"))
    cause = cause.contains(": ") ? cause.split(": ").second
                                 : "the element type is not supported";

  SmallVector<std::string> described;
  for (auto [name, input] : llvm::zip(node.input(), inputs))
    if (input && !isSequence(input))
      described.push_back(absl::StrCat(
          "'", name, "' (", toString(*getElementType(input.getType())), " ",
          toString(getShape(input)), ")"));
  diagnostic = Diagnostic(diagnostic.getLocation(), diagnostic.getSeverity());
  diagnostic << Twine(cause) + ", in " + node.op_type() + " of " +
                    llvm::join(described, ", ");
}

static void suggestShapes(Diagnostic &diagnostic, ArrayRef<Value> inputs) {
  auto isOpen = [](Value input) {
    return input && !isSequence(input) && !isStatic(getShape(input));
  };
  if (llvm::any_of(inputs, isOpen) &&
      !StringRef(diagnostic.str()).contains("--input-shape") &&
      !StringRef(diagnostic.str()).starts_with("the model declares"))
    diagnostic << "; if an open size is the cause, pass --input-shape";
}

LogicalResult GraphImporter::importNode(const onnx::NodeProto &proto) {
  Location loc = getNodeLoc(proto, builder.getContext());
  SmallVector<Value> inputs;
  bool takesFourBits =
      dequantizesFourBits && proto.op_type() == "DequantizeLinear";
  for (StringRef name : proto.input()) {
    FailureOr<Value> input =
        name.empty() ? Value() : lookUp(name, loc, takesFourBits);
    if (failed(input))
      return failure();
    inputs.push_back(*input);
  }

  const Rule *rule = findRule(proto, opset);
  if (!rule)
    return emitError(loc) << proto.op_type() << " is not supported in opset "
                          << opset;
  ScopedDiagnosticHandler restater(builder.getContext(),
                                   [&](Diagnostic &diagnostic) {
                                     restate(diagnostic, proto, inputs);
                                     suggestShapes(diagnostic, inputs);
                                     return failure();
                                   });
  SizedBuilder graph(builder, loc, *sizes);
  if (failed(recordNewOps()) || failed(checkInputs(*rule, inputs, loc)))
    return failure();
  SmallVector<Value> operands = inputs;
  precision.widen(graph, proto.op_type(), operands, evaluator);
  Node node(proto, loc, operands, *this);
  if (failed(recordNewOps()) || failed(rule->import(node, graph)) ||
      graph.failed())
    return failure();
  FailureOr<SmallVector<Value>> results = node.finish();
  if (failed(results) || failed(recordNewOps()))
    return failure();

  for (auto [index, name] : llvm::enumerate(proto.output())) {
    if (index >= results->size()) {
      scopes.back().missing[name] = &proto;
      continue;
    }
    // Shape arithmetic is done now, and arithmetic on weights by a later pass.
    FailureOr<Value> result = (*results)[index];
    if (evaluator.isKnown(*result) &&
        ((getElementTypeOrSelf(*result).isInteger() && !holdsBytes(*result)) ||
         evaluator.comesFromSizes(*result)))
      result = evaluator.fold(graph, *result);
    if (failed(result))
      return failure();
    Value value = precision.narrow(graph, *result,
                                   getFloatResultType(proto, index, inputs));
    // An output that the graph is cut at keeps its argument.
    if (scopes.back().values.try_emplace(name, value).second &&
        failed(checkDeclaredType(name, value, loc)))
      return failure();
  }
  return success();
}

/// This recurses only as deep as graphs nest, which the parser limits.
FailureOr<SmallVector<Value>>
GraphImporter::importBody(const onnx::GraphProto &body,
                          ArrayRef<Value> arguments, Location loc) {
  constexpr int64_t kMaxInlinedNodes = 1 << 16;
  inlinedNodes += 1 + body.node_size() + body.initializer_size();
  if (inlinedNodes > kMaxInlinedNodes)
    return emitError(loc) << "loops and branches unroll past the limit of "
                          << kMaxInlinedNodes << " nodes";
  if (body.input_size() != std::ssize(arguments))
    return emitError(loc) << "the body takes " << body.input_size()
                          << " inputs, not " << arguments.size();

  scopes.emplace_back();
  llvm::scope_exit leave([&] { scopes.pop_back(); });
  scopes.back().declare(body);
  for (auto [input, argument] : llvm::zip(body.input(), arguments))
    scopes.back().values[input.name()] = argument;
  for (const onnx::TensorProto &weight : body.initializer()) {
    FailureOr<Value> value =
        importWeight(weight.name(), decodeTensor(weight, path), loc);
    if (failed(value))
      return failure();
    scopes.back().values[weight.name()] = *value;
  }
  for (const onnx::NodeProto &node : body.node())
    if (failed(importNode(node)))
      return failure();

  SmallVector<Value> results;
  for (const onnx::ValueInfoProto &output : body.output()) {
    FailureOr<Value> result = lookUp(output.name(), loc);
    if (failed(result))
      return failure();
    results.push_back(*result);
  }
  if (failed(recordNewOps()))
    return failure();
  return results;
}

LogicalResult GraphImporter::addReturn(ArrayRef<StringRef> outputs,
                                       func::FuncOp function) {
  SmallVector<Value> results;
  for (StringRef name : outputs) {
    FailureOr<Value> result = lookUp(name, function.getLoc());
    if (failed(result) ||
        failed(checkDeclaredType(name, *result, function.getLoc())))
      return failure();
    if (isSequence(*result))
      return emitError(result->getLoc())
             << "output '" << name << "' is a sequence";
    results.push_back(*result);
  }
  func::ReturnOp::create(builder, function.getLoc(), results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  return success();
}

func::FuncOp GraphImporter::start(ArrayRef<StringRef> names,
                                  ArrayRef<Input> inputs, ModuleOp module) {
  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(
      builder, module.getLoc(), "main",
      builder.getFunctionType(
          llvm::map_to_vector(inputs, std::mem_fn(&Input::type)), {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  for (auto [number, name, input] : llvm::enumerate(names, inputs)) {
    scopes.front().values[name] = body->getArgument(number);
    function.setArgAttr(number, kNameAttr, builder.getStringAttr(name));
    if (llvm::any_of(input.axes, std::not_fn(&StringRef::empty)))
      function.setArgAttr(number, kAxesAttr,
                          builder.getStrArrayAttr(input.axes));
  }
  sizes.emplace(function);
  return function;
}

LogicalResult GraphImporter::tryNode(const onnx::NodeProto &proto) {
  if (succeeded(importNode(proto)))
    return success();
  // What it has left must not fail the next node, which may share its weights.
  Block *block = builder.getInsertionBlock();
  while (!block->empty() && lastRecorded != &block->back())
    std::ignore = recordNewOps();
  return failure();
}

LogicalResult GraphImporter::import(const Subgraph &subgraph,
                                    ArrayRef<Input> inputs, ModuleOp module) {
  func::FuncOp function = start(subgraph.inputs, inputs, module);
  for (const onnx::NodeProto *node : subgraph.nodes)
    if (failed(importNode(*node)))
      return failure();
  if (failed(addReturn(subgraph.outputs, function)))
    return failure();

  for (auto [number, name] : llvm::enumerate(subgraph.outputs))
    function.setResultAttr(number, kNameAttr, builder.getStringAttr(name));
  if (failed(recordNewOps()))
    return failure();
  resolveBroadcasts(function, *sizes);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
  return removeEmptyOps(function);
}
