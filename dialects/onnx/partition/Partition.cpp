//===- Partition.cpp - The parts of a model that import -------------------===//
//
// The graph is taken in rounds. Each imports every node that it can reach
// without passing one that is refused, so no path leaves a round and comes
// back. The host then runs the refused nodes that are ready, and the next round
// starts from their results. With NonZero refused:
//
//   a = Conv(x)   b = Greater(a)   n = NonZero(b)   g = Gather(a, n)   Gemm(g)
//   '------- round 1 ----------'   '--- host ---'   '------- round 2 -------'
//
// The nodes of a round that are connected are one part. Those that read only
// weights belong to no round: each part that needs one has a copy.
//
//===----------------------------------------------------------------------===//

#include "relayout/dialects/onnx/Partition.h"

#include "dialects/nn/Attributes.h"
#include "dialects/onnx/ReadModel.h"
#include "dialects/onnx/partition/HostNodes.h"
#include "dialects/onnx/partition/Trial.h"
#include "dialects/onnx/rules/Rules.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using onnx::NodeProto;

namespace {
class Partitioner {
public:
  Partitioner(onnx::ModelProto &model, StringRef path, int64_t opset,
              MLIRContext *context);

  /// `order` has the nodes that the outputs need, each after those it reads.
  OnnxPartition run(ArrayRef<const NodeProto *> order);

private:
  struct Vertex {
    enum State : uint8_t { Pending, Constant, InRound, Done };

    const NodeProto *proto;
    SmallVector<StringRef> reads;
    State state = Pending;
    /// Set once it is known to stay with the host.
    std::optional<std::string> refusal;
    bool magnifies = false;
  };
  /// Stands among the readers of a graph's output.
  static constexpr int kOutside = -1;

  /// A value that no node gives is `Constant` for a weight, and else `Done`.
  Vertex::State getState(StringRef value) const;
  bool readsAny(const Vertex &vertex, Vertex::State state) const;
  bool isReadOutside(StringRef value, function_ref<bool(int)> isInside) const;
  /// Whether a node that is not inside may magnify its last bit.
  bool isMagnified(StringRef value, function_ref<bool(int)> isInside) const;
  std::optional<std::string> findObstacle(StringRef value);

  void findConstants();
  void runHostNodes();
  onnx::GraphProto declareReadyValues();
  void addConstants(const Vertex &vertex, Trial &trial);
  std::optional<std::string> add(const Vertex &vertex, Trial &trial);
  /// These return false if they have learnt what calls for another attempt.
  bool takeNodes(Trial &trial);
  bool checkResults(Trial &trial);
  bool runRound();
  void makeParts(ArrayRef<int> round, Trial &trial);
  OnnxPart makePart(ArrayRef<int> members);

  onnx::ModelProto &model;
  onnx::GraphProto &graph;
  StringRef path;
  int64_t opset;
  MLIRContext *context;
  Facts facts;
  std::vector<Vertex> vertices;
  DenseMap<StringRef, const onnx::TensorProto *> weights;
  DenseMap<StringRef, int> producers;
  DenseMap<StringRef, SmallVector<int>> readers;
  DenseMap<StringRef, std::optional<std::string>> obstacles;
  SmallVector<int> pending;
  OnnxPartition partition;
};
} // namespace

Partitioner::Partitioner(onnx::ModelProto &model, StringRef path, int64_t opset,
                         MLIRContext *context)
    : model(model), graph(*model.mutable_graph()), path(path), opset(opset),
      context(context), facts(graph) {
  for (const onnx::TensorProto &weight : graph.initializer())
    weights[weight.name()] = &weight;
  for (const onnx::ValueInfoProto &output : graph.output())
    readers[output.name()].push_back(kOutside);
  for (auto [number, node] : llvm::enumerate(graph.node())) {
    Vertex &vertex = vertices.emplace_back(&node, getReads(node));
    for (StringRef name : vertex.reads)
      readers[name].push_back(number);
    for (StringRef name : node.output())
      producers[name] = number;
    if (!findRule(node, opset))
      vertex.refusal =
          isStandardDomain(node.domain())
              ? absl::StrCat("the op is not supported in opset ", opset)
              : "the op is not supported in domain '" + node.domain() + "'";
    partition.labels.push_back(node.op_type() + " '" +
                               getNodeLoc(node, context).getName().str() + "'");
  }
}

Partitioner::Vertex::State Partitioner::getState(StringRef value) const {
  if (auto producer = producers.find(value); producer != producers.end())
    return vertices[producer->second].state;
  return weights.contains(value) ? Vertex::Constant : Vertex::Done;
}

bool Partitioner::readsAny(const Vertex &vertex, Vertex::State state) const {
  return llvm::any_of(vertex.reads,
                      [&](StringRef name) { return getState(name) == state; });
}

bool Partitioner::isReadOutside(StringRef value,
                                function_ref<bool(int)> isInside) const {
  return llvm::any_of(readers.lookup(value), [&](int reader) {
    return reader == kOutside || !isInside(reader);
  });
}

bool Partitioner::isMagnified(StringRef value,
                              function_ref<bool(int)> isInside) const {
  return llvm::any_of(readers.lookup(value), [&](int reader) {
    return reader != kOutside && !isInside(reader) &&
           vertices[reader].magnifies;
  });
}

std::optional<std::string> Partitioner::findObstacle(StringRef value) {
  auto [entry, isNew] = obstacles.try_emplace(value);
  if (isNew)
    entry->second = Trial::findObstacle(value, facts, context);
  return entry->second;
}

//===----------------------------------------------------------------------===//
// Rounds
//===----------------------------------------------------------------------===//

std::optional<std::string> Partitioner::add(const Vertex &vertex,
                                            Trial &trial) {
  if (std::optional<std::string> error = trial.add(*vertex.proto))
    return error;
  for (StringRef name : vertex.proto->output())
    if (readers.contains(name) && !trial.find(name))
      return "its output '" + name.str() + "' is not supported";
  return std::nullopt;
}

void Partitioner::findConstants() {
  onnx::GraphProto nothing;
  Trial trial(graph, nothing, path, opset, context);
  for (int number : pending) {
    Vertex &vertex = vertices[number];
    if (vertex.refusal || readsAny(vertex, Vertex::Pending) ||
        readsAny(vertex, Vertex::Done))
      continue;
    vertex.refusal = add(vertex, trial);
    if (vertex.refusal)
      continue;
    vertex.state = Vertex::Constant;
    for (StringRef name : vertex.proto->output())
      if (Value value = trial.find(name); value && !isSequence(value))
        facts.learn(name, value, trial.getModel());
  }
}

void Partitioner::runHostNodes() {
  for (int number : pending) {
    Vertex &vertex = vertices[number];
    if (vertex.state != Vertex::Pending || readsAny(vertex, Vertex::Pending))
      continue;
    for (StringRef name : vertex.reads)
      if (!vertex.refusal && getState(name) == Vertex::Done)
        vertex.refusal = findObstacle(name);
    if (!vertex.refusal)
      continue;
    vertex.state = Vertex::Done;
    inferHostResults(*vertex.proto, facts);
    partition.refusals.push_back({number, *vertex.refusal});
  }
  llvm::erase_if(pending, [&](int number) {
    return vertices[number].state != Vertex::Pending;
  });
}

onnx::GraphProto Partitioner::declareReadyValues() {
  SetVector<StringRef> ready;
  for (int number : pending)
    for (StringRef name : vertices[number].reads)
      if (getState(name) == Vertex::Done && !findObstacle(name))
        ready.insert(name);
  onnx::GraphProto given;
  OnnxPart unused{};
  for (StringRef name : ready)
    facts.declare(name, given, unused);
  return given;
}

void Partitioner::addConstants(const Vertex &vertex, Trial &trial) {
  for (StringRef name : vertex.reads) {
    if (getState(name) != Vertex::Constant || weights.contains(name) ||
        trial.find(name))
      continue;
    const Vertex &producer = vertices[producers.at(name)];
    addConstants(producer, trial);
    trial.add(*producer.proto);
  }
}

bool Partitioner::takeNodes(Trial &trial) {
  bool isSettled = true;
  for (int number : pending) {
    Vertex &vertex = vertices[number];
    if (vertex.refusal || readsAny(vertex, Vertex::Pending))
      continue;
    addConstants(vertex, trial);
    std::optional<std::string> error = add(vertex, trial);
    if (!error) {
      vertex.state = Vertex::InRound;
      continue;
    }
    if (auto channels = findNeededChannels(*vertex.proto, facts)) {
      Value input = trial.find(vertex.proto->input(0));
      Extents shape = input && !isSequence(input)
                          ? facts.getShape(input, trial.getModel())
                          : Extents();
      if (shape.size() > kChannelAxis &&
          facts.fix(shape[kChannelAxis], *channels)) {
        isSettled = false;
        continue;
      }
    }
    // Sizes that are too intricate for this round are symbols in the next.
    if (!readsAny(vertex, Vertex::InRound))
      vertex.refusal = error;
  }
  return isSettled;
}

bool Partitioner::checkResults(Trial &trial) {
  auto isInRound = [&](int n) { return vertices[n].state == Vertex::InRound; };
  bool isSettled = true;
  for (int number : llvm::make_filter_range(pending, isInRound)) {
    for (StringRef name : vertices[number].proto->output()) {
      if (!isReadOutside(name, isInRound))
        continue;
      Value value = trial.find(name);
      if (!isSequence(value) && !llvm::is_contained(getShape(value), 0) &&
          !getElementTypeOrSelf(value).isF64())
        continue;
      vertices[number].refusal =
          "'" + name.str() +
          "' would leave the part, and is a sequence, empty or float64";
      isSettled = false;
    }
  }
  return isSettled;
}

bool Partitioner::runRound() {
  onnx::GraphProto given = declareReadyValues();
  Trial trial(graph, given, path, opset, context);
  bool isSettled = takeNodes(trial) && checkResults(trial);
  SmallVector<int> round = llvm::filter_to_vector(
      pending, [&](int n) { return vertices[n].state == Vertex::InRound; });
  if (isSettled)
    makeParts(round, trial);
  for (int number : round)
    vertices[number].state = isSettled ? Vertex::Done : Vertex::Pending;
  return isSettled;
}

OnnxPartition Partitioner::run(ArrayRef<const NodeProto *> order) {
  DenseMap<const NodeProto *, int> numbers;
  for (auto [number, vertex] : llvm::enumerate(vertices))
    numbers[vertex.proto] = number;
  for (const NodeProto *node : order)
    pending.push_back(numbers.at(node));
  for (int number : llvm::reverse(pending)) {
    const NodeProto &node = *vertices[number].proto;
    vertices[number].magnifies = magnifies(
        node, llvm::any_of(node.output(), [&](StringRef name) {
          return !name.empty() && isMagnified(name, [](int) { return false; });
        }));
  }
  findConstants();
  for (runHostNodes(); !pending.empty(); runHostNodes())
    runRound();
  return std::move(partition);
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

void Partitioner::makeParts(ArrayRef<int> round, Trial &trial) {
  llvm::IntEqClasses connected(vertices.size());
  for (int number : round)
    for (StringRef name : vertices[number].reads)
      if (getState(name) == Vertex::InRound)
        connected.join(number, producers.at(name));
  llvm::MapVector<unsigned, SmallVector<int>> groups;
  for (int number : round)
    groups[connected.findLeader(number)].push_back(number);

  DenseMap<const NodeProto *, double> products = trial.countProducts();
  for (ArrayRef<int> members : llvm::make_second_range(groups)) {
    OnnxPart &part = partition.parts.emplace_back(makePart(members));
    for (int number : members)
      part.products += products.lookup(vertices[number].proto);
    for (const std::string &name : part.outputs)
      facts.learn(name, trial.find(name), trial.getModel());
  }
}

OnnxPart Partitioner::makePart(ArrayRef<int> members) {
  OnnxPart part{};
  onnx::ModelProto own;
  own.set_ir_version(model.ir_version());
  *own.mutable_opset_import() = model.opset_import();
  onnx::GraphProto &body = *own.mutable_graph();

  // The importer takes nodes in any order.
  SetVector<int> nodes(llvm::from_range, members);
  DenseSet<StringRef> defined;
  for (size_t i = 0; i < nodes.size(); ++i) {
    *body.add_node() = *vertices[nodes[i]].proto;
    for (StringRef name : vertices[nodes[i]].reads) {
      if (!defined.insert(name).second)
        continue;
      if (weights.contains(name))
        *body.add_initializer() = *weights.at(name);
      else if (getState(name) == Vertex::Done)
        facts.declare(name, body, part);
      else
        nodes.insert(producers.at(name));
    }
  }

  SetVector<int> replaced(llvm::from_range, members);
  auto isReplaced = [&](int number) { return replaced.contains(number); };
  auto leaves = [&](StringRef name) { return isReadOutside(name, isReplaced); };
  // The host need not keep a constant that only this part reads.
  for (size_t before = 0; before != replaced.size();) {
    before = replaced.size();
    for (int number : nodes.getArrayRef().drop_front(members.size()))
      if (llvm::none_of(vertices[number].proto->output(), leaves))
        replaced.insert(number);
  }
  for (int number : members)
    for (const std::string &name :
         llvm::make_filter_range(vertices[number].proto->output(), leaves))
      body.add_output()->set_name(part.outputs.emplace_back(name));
  for (onnx::ValueInfoProto &output : *body.mutable_output())
    if (isMagnified(output.name(), isReplaced))
      output.mutable_type()->set_denotation(kExactAttr.str());

  part.nodes.assign(replaced.begin(), replaced.end());
  part.isStatic = llvm::all_of(body.input(), [](const auto &input) {
    return llvm::all_of(input.type().tensor_type().shape().dim(),
                        [](const auto &dim) { return dim.has_dim_value(); });
  });
  part.model = own.SerializeAsString();
  return part;
}

FailureOr<OnnxPartition> nn::partitionOnnx(llvm::MemoryBufferRef buffer,
                                           MLIRContext *context) {
  context->loadDialect<NNDialect, func::FuncDialect>();
  onnx::ModelProto model;
  absl::StatusOr<int64_t> opset = readModel(buffer.getBuffer(), model);
  if (!opset.ok())
    return emitError(UnknownLoc::get(context), messageOf(opset.status()));
  FailureOr<Subgraph> needed = selectSubgraph(model.graph(), {}, context);
  if (failed(needed))
    return failure();
  return Partitioner(model, buffer.getBufferIdentifier(), *opset, context)
      .run(needed->nodes);
}
