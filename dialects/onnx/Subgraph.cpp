//===- Subgraph.cpp - The nodes that a model's outputs need ---------------===//

#include "dialects/onnx/Subgraph.h"

#include "dialects/onnx/rules/Rules.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using onnx::NodeProto;

NameLoc importer::getNodeLoc(const NodeProto &node, MLIRContext *context) {
  bool usesOutput = node.name().empty() && node.output_size() > 0;
  return NameLoc::get(
      StringAttr::get(context, usesOutput ? node.output(0) : node.name()));
}

//===----------------------------------------------------------------------===//
// Selecting and ordering nodes
//===----------------------------------------------------------------------===//

namespace {
class Selector {
public:
  Selector(const onnx::GraphProto &graph, MLIRContext *context)
      : graph(graph), context(context), marks(graph.node_size()) {}

  FailureOr<Subgraph> select(const ImportOptions &options);

private:
  enum class Mark : uint8_t { Unused, Needed, Visiting, Placed };
  /// The producer of an input or weight.
  static constexpr int kNoNode = -1;

  InFlightDiagnostic emitError(int node = kNoNode) const {
    return mlir::emitError(node == kNoNode
                               ? Location(UnknownLoc::get(context))
                               : getNodeLoc(graph.node(node), context));
  }
  LogicalResult indexValues();
  LogicalResult markNeeded(ArrayRef<StringRef> outputs);
  LogicalResult place(int root, std::vector<const NodeProto *> &order);

  const onnx::GraphProto &graph;
  MLIRContext *context;
  DenseMap<StringRef, int> producers;
  SmallVector<StringRef> graphInputs;
  DenseSet<StringRef> neededValues;
  std::vector<Mark> marks;
};
} // namespace

LogicalResult Selector::indexValues() {
  auto define = [&](StringRef name, int node) -> LogicalResult {
    if (name.empty() || producers.try_emplace(name, node).second)
      return success();
    return emitError(node) << "value '" << name << "' is defined twice";
  };
  DenseSet<StringRef> weights;
  for (const onnx::TensorProto &weight : graph.initializer()) {
    weights.insert(weight.name());
    if (failed(define(weight.name(), kNoNode)))
      return failure();
  }
  // Older exporters list the weights as inputs too.
  for (const onnx::ValueInfoProto &input : graph.input()) {
    if (weights.contains(input.name()))
      continue;
    graphInputs.push_back(input.name());
    if (failed(define(input.name(), kNoNode)))
      return failure();
  }
  for (int node : llvm::seq(graph.node_size()))
    for (StringRef output : graph.node(node).output())
      if (failed(define(output, node)))
        return failure();
  return success();
}

LogicalResult Selector::markNeeded(ArrayRef<StringRef> outputs) {
  SmallVector<int> pending;
  auto need = [&](StringRef name) {
    auto producer = producers.find(name);
    if (producer == producers.end())
      return false;
    neededValues.insert(name);
    int node = producer->second;
    if (node != kNoNode &&
        std::exchange(marks[node], Mark::Needed) == Mark::Unused)
      pending.push_back(node);
    return true;
  };
  for (StringRef output : outputs)
    if (!need(output))
      return emitError() << "output '" << output << "' is not defined";
  while (!pending.empty()) {
    int node = pending.pop_back_val();
    for (StringRef input : graph.node(node).input())
      if (!input.empty() && !need(input))
        return emitError(node) << "input '" << input << "' is not defined";
  }
  return success();
}

/// Appends `root` to `order`, after whatever it reads that is not there yet.
LogicalResult Selector::place(int root, std::vector<const NodeProto *> &order) {
  struct Frame {
    int node;
    int nextInput = 0;
  };
  SmallVector<Frame> stack{{root}};
  while (!stack.empty()) {
    Frame &top = stack.back();
    const NodeProto &node = graph.node(top.node);
    if (top.nextInput == node.input_size()) {
      marks[top.node] = Mark::Placed;
      order.push_back(&node);
      stack.pop_back();
      continue;
    }
    marks[top.node] = Mark::Visiting;
    StringRef input = node.input(top.nextInput++);
    int producer = producers.lookup_or(input, kNoNode);
    if (producer == kNoNode || marks[producer] == Mark::Placed)
      continue;
    if (marks[producer] == Mark::Visiting)
      return emitError(top.node)
             << "the graph has a cycle through '" << input << "'";
    stack.push_back({producer});
  }
  return success();
}

FailureOr<Subgraph> Selector::select(const ImportOptions &options) {
  if (failed(indexValues()))
    return failure();
  for (StringRef name :
       llvm::concat<const std::string>(options.cutInputs, options.cutOutputs))
    if (!producers.contains(name))
      return emitError() << "cannot cut at '" << name
                         << "': the graph has no such value";

  Subgraph subgraph;
  llvm::append_range(subgraph.outputs, options.cutOutputs);
  if (subgraph.outputs.empty())
    for (const onnx::ValueInfoProto &output : graph.output())
      subgraph.outputs.push_back(output.name());
  if (subgraph.outputs.empty())
    return emitError() << "the graph has no outputs";

  SetVector<StringRef> inputs;
  for (StringRef name : options.cutInputs) {
    producers[name] = kNoNode;
    inputs.insert(name);
  }
  if (failed(markNeeded(subgraph.outputs)))
    return failure();
  bool isCut = !options.cutInputs.empty() || !options.cutOutputs.empty();
  for (StringRef name : graphInputs)
    if (!isCut || neededValues.contains(name))
      inputs.insert(name);
  subgraph.inputs = inputs.takeVector();

  for (int node : llvm::seq(graph.node_size()))
    if (marks[node] == Mark::Needed && failed(place(node, subgraph.nodes)))
      return failure();
  return subgraph;
}

FailureOr<Subgraph> importer::selectSubgraph(const onnx::GraphProto &graph,
                                             const ImportOptions &options,
                                             MLIRContext *context) {
  return Selector(graph, context).select(options);
}

//===----------------------------------------------------------------------===//
// Refusing ops
//===----------------------------------------------------------------------===//

static bool isSupported(const NodeProto &node, int64_t opset) {
  return isStandardDomain(node.domain()) && findRule(node.op_type(), opset);
}

/// Writes a flag for each name, quoted for a shell.
static std::string formatFlags(StringRef flag, ArrayRef<StringRef> names) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (StringRef name : names) {
    stream << ' ' << flag << "='";
    llvm::interleave(llvm::split(name, '\''), stream, "'\\''");
    stream << '\'';
  }
  return text;
}

/// Names the last activations before the unsupported nodes or, if there are
/// none, the results of those nodes.
static std::string suggestCut(const Subgraph &subgraph, int64_t opset) {
  // `data` leaves out what only constants and shapes determine.
  DenseSet<StringRef> inputs(llvm::from_range, subgraph.inputs);
  DenseSet<StringRef> data = inputs, blocked, refused;
  SetVector<StringRef> before, after;
  auto isActivation = [&](StringRef name) {
    return data.contains(name) && !inputs.contains(name);
  };
  for (const NodeProto *node : subgraph.nodes) {
    auto reads = [&](const DenseSet<StringRef> &values) {
      return llvm::any_of(node->input(), [&](StringRef name) {
        return !name.empty() && values.contains(name);
      });
    };
    bool hasRule = isSupported(*node, opset);
    if (hasRule && !reads(blocked)) {
      if (reads(data) && node->op_type() != "Shape" &&
          node->op_type() != "Size")
        data.insert_range(node->output());
      continue;
    }
    for (StringRef name : node->input()) {
      if (isActivation(name))
        before.insert(name);
      if (hasRule && !name.empty() && refused.contains(name))
        after.insert(name);
    }
    blocked.insert_range(node->output());
    if (!hasRule)
      refused.insert_range(node->output());
  }
  before.insert_range(llvm::make_filter_range(subgraph.outputs, isActivation));
  if (!before.empty())
    return "; to take the part before them, pass" +
           formatFlags("--cut-output", before.getArrayRef());
  if (!after.empty())
    return "; to take the part after them, pass" +
           formatFlags("--cut-input", after.getArrayRef());
  return "";
}

LogicalResult importer::checkSupport(const Subgraph &subgraph, int64_t opset,
                                     MLIRContext *context) {
  llvm::MapVector<std::pair<StringRef, StringRef>,
                  SmallVector<const NodeProto *>>
      unsupported;
  for (const NodeProto *node : subgraph.nodes)
    if (!isSupported(*node, opset))
      unsupported[{node->domain(), node->op_type()}].push_back(node);
  if (unsupported.empty())
    return success();

  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error << "unsupported ops in opset " << opset << ": ";
  llvm::interleaveComma(unsupported, error, [&](const auto &entry) {
    const auto &[op, nodes] = entry;
    if (!isStandardDomain(op.first))
      error << op.first << ".";
    error << op.second << " (node '"
          << getNodeLoc(*nodes.front(), context).getName().getValue() << "'";
    if (nodes.size() > 1)
      error << " and " << nodes.size() - 1 << " more";
    error << ")";
  });
  return error << suggestCut(subgraph, opset);
}
