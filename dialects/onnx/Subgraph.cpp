//===- Subgraph.cpp - The nodes that a model's outputs need ---------------===//

#include "dialects/onnx/Subgraph.h"

#include "onnx/onnx_pb.h"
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

SmallVector<StringRef> importer::getReads(const NodeProto &node) {
  SmallVector<StringRef> reads;
  DenseSet<StringRef> local;
  SmallVector<const NodeProto *> pending{&node};
  while (!pending.empty()) {
    const NodeProto &next = *pending.pop_back_val();
    llvm::append_range(reads, next.input());
    for (const onnx::AttributeProto &attribute : next.attribute()) {
      const onnx::GraphProto &body = attribute.g();
      for (const onnx::ValueInfoProto &input : body.input())
        local.insert(input.name());
      for (const onnx::TensorProto &weight : body.initializer())
        local.insert(weight.name());
      for (const onnx::ValueInfoProto &output : body.output())
        reads.push_back(output.name());
      for (const NodeProto &inner : body.node()) {
        local.insert_range(inner.output());
        pending.push_back(&inner);
      }
    }
  }
  // A nested graph may reuse the name of one of the node's own inputs.
  auto isLocal = [&](StringRef name) { return local.contains(name); };
  reads.erase(
      std::remove_if(reads.begin() + node.input_size(), reads.end(), isLocal),
      reads.end());
  llvm::erase(reads, "");
  return reads;
}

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
    for (StringRef input : getReads(graph.node(node)))
      if (!need(input))
        return emitError(node) << "input '" << input << "' is not defined";
  }
  return success();
}

/// Appends `root` to `order`, after whatever it reads that is not there yet.
LogicalResult Selector::place(int root, std::vector<const NodeProto *> &order) {
  struct Frame {
    int node;
    SmallVector<StringRef> reads;
  };
  SmallVector<Frame> stack;
  auto enter = [&](int node) {
    marks[node] = Mark::Visiting;
    stack.push_back({node, getReads(graph.node(node))});
  };
  enter(root);
  while (!stack.empty()) {
    Frame &top = stack.back();
    if (top.reads.empty()) {
      marks[top.node] = Mark::Placed;
      order.push_back(&graph.node(top.node));
      stack.pop_back();
      continue;
    }
    StringRef input = top.reads.pop_back_val();
    int producer = producers.lookup_or(input, kNoNode);
    if (producer == kNoNode || marks[producer] == Mark::Placed)
      continue;
    if (marks[producer] == Mark::Visiting)
      return emitError(top.node)
             << "the graph has a cycle through '" << input << "'";
    enter(producer);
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
