//===- ModelWriter.cpp - The host's graphs as ONNX models -----------------===//

#include "tools/provider/ModelWriter.h"

#include "tools/provider/Message.h"

#include <algorithm>
#include <fstream>
#include <set>

using namespace relayout::provider;

// The numbers of the fields and constants in onnx.proto.
namespace {
namespace model {
constexpr int kIrVersion = 1, kGraph = 7, kOpset = 8;
} // namespace model
namespace graph {
constexpr int kNode = 1, kName = 2, kWeight = 5, kInput = 11, kOutput = 12,
              kValue = 13;
} // namespace graph
namespace node {
constexpr int kInput = 1, kOutput = 2, kName = 3, kOp = 4, kAttribute = 5,
              kDomain = 7;
} // namespace node
namespace attribute {
constexpr int kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5,
              kGraph = 6, kFloats = 7, kInts = 8, kStrings = 9, kType = 20;
/// The type of an attribute is the number of its field, less this.
constexpr int kTypeOffset = 1;
} // namespace attribute
namespace tensor {
constexpr int kDim = 1, kType = 2, kName = 8, kData = 9, kExternalData = 13,
              kLocation = 14, kIsExternal = 1;
} // namespace tensor
} // namespace

/// Most other messages have only two fields, which are numbered 1 and 2.
template <typename First, typename Second>
static Message makePair(const First &first, const Second &second) {
  return Message().add(1, first).add(2, second);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

static Message startTensor(const std::string &name, Ort::ConstValue value) {
  Ort::TensorTypeAndShapeInfo type = value.GetTensorTypeAndShapeInfo();
  Message tensor;
  for (int64_t extent : type.GetShape())
    tensor.add(tensor::kDim, extent);
  return tensor.add(tensor::kType, type.GetElementType())
      .add(tensor::kName, name);
}

static std::string_view getBytes(Ort::ConstValue value) {
  // This throws for strings, which have no such form.
  size_t size = value.GetTensorSizeInBytes();
  return {static_cast<const char *>(value.GetTensorRawData()), size};
}

static Message describeTensor(const std::string &name, Ort::ConstValue value) {
  return startTensor(name, value).add(tensor::kData, getBytes(value));
}

/// Null unless it is a constant tensor of numbers.
static Ort::ConstValue findWeight(Ort::ConstValueInfo info) {
  Ort::ConstValue value{nullptr};
  if (info.IsConstantInitializer() && info.GetInitializer(value).IsOK() &&
      value && value.IsTensor() &&
      value.GetTensorTypeAndShapeInfo().GetElementType() !=
          ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING)
    return value;
  return Ort::ConstValue{nullptr};
}

/// What is no tensor gets only its name.
static Message describeValue(Ort::ConstValueInfo info) {
  const OrtTypeInfo *known = nullptr;
  Ort::Status status(Ort::GetApi().GetValueInfoTypeInfo(info, &known));
  Ort::ConstTypeInfo type{known};
  if (!known || type.GetONNXType() != ONNX_TYPE_TENSOR)
    return Message().add(1, info.GetName());
  Ort::ConstTensorTypeAndShapeInfo own = type.GetTensorTypeAndShapeInfo();
  Message tensor = Message().add(1, own.GetElementType()), shape;
  std::vector<const char *> names = own.GetSymbolicDimensions();
  for (size_t axis = 0; int64_t extent : own.GetShape()) {
    shape.add(1, extent < 0 ? Message().add(2, names[axis])
                            : Message().add(1, extent));
    ++axis;
  }
  if (own.HasShape())
    tensor.add(2, shape);
  return makePair(info.GetName(), Message().add(1, tensor));
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

static Message describeBody(Ort::ConstGraph body);

static Message startAttribute(const std::string &name, int field) {
  return Message()
      .add(attribute::kName, name)
      .add(attribute::kType, field - attribute::kTypeOffset);
}

template <typename T>
static Message describeElements(Ort::ConstOpAttr given, int field) {
  std::vector<T> elements(1);
  check(field >= attribute::kFloats ? given.GetValueArray(elements)
                                    : given.GetValue(elements[0]));
  Message attribute = startAttribute(given.GetName(), field);
  for (const T &element : elements) {
    if constexpr (std::is_same_v<T, float>)
      attribute.addFloat(field, element);
    else
      attribute.add(field, element);
  }
  return attribute;
}

static Message describeAttribute(Ort::ConstOpAttr given) {
  switch (given.GetType()) {
  case ORT_OP_ATTR_FLOAT:
    return describeElements<float>(given, attribute::kFloat);
  case ORT_OP_ATTR_FLOATS:
    return describeElements<float>(given, attribute::kFloats);
  case ORT_OP_ATTR_INT:
    return describeElements<int64_t>(given, attribute::kInt);
  case ORT_OP_ATTR_INTS:
    return describeElements<int64_t>(given, attribute::kInts);
  case ORT_OP_ATTR_STRING:
    return describeElements<std::string>(given, attribute::kString);
  case ORT_OP_ATTR_STRINGS:
    return describeElements<std::string>(given, attribute::kStrings);
  case ORT_OP_ATTR_TENSOR: {
    Ort::Value value{nullptr};
    check(given.GetTensorAttributeAsOrtValue(value));
    return startAttribute(given.GetName(), attribute::kTensor)
        .add(attribute::kTensor, describeTensor("", value.GetConst()));
  }
  default:
    fail("attribute '" + given.GetName() + "' has an unknown type");
  }
}

static Message startNode(Ort::ConstNode given) {
  Message node;
  for (Ort::ConstValueInfo input : given.GetInputs())
    node.add(node::kInput, input ? input.GetName() : "");
  for (Ort::ConstValueInfo output : given.GetOutputs())
    node.add(node::kOutput, output ? output.GetName() : "");
  return node.add(node::kName, given.GetName())
      .add(node::kOp, given.GetOperatorType());
}

static Message describeNode(Ort::ConstNode given) {
  Message node = startNode(given).add(node::kDomain, given.GetDomain());
  for (Ort::ConstOpAttr attribute : given.GetAttributes())
    if (attribute.GetType() != ORT_OP_ATTR_GRAPH)
      node.add(node::kAttribute, describeAttribute(attribute));
  for (const auto &[name, body] : given.GetSubgraphs())
    node.add(node::kAttribute, startAttribute(name, attribute::kGraph)
                                   .add(attribute::kGraph, describeBody(body)));
  return node;
}

bool relayout::provider::isTaken(Ort::ConstNode node) {
  const char *provider = nullptr;
  Ort::ThrowOnError(Ort::GetApi().Node_GetEpName(node, &provider));
  return provider && *provider;
}

/// Whether its bodies have parts of ours.
static bool holdsParts(Ort::ConstNode node) {
  return std::ranges::any_of(node.GetSubgraphs(), [](const auto &body) {
    return std::ranges::any_of(body.sub_graph.GetNodes(), [](auto inner) {
      return inner.GetDomain() == kName || holdsParts(inner);
    });
  });
}

/// A node that cannot be taken keeps only what it reads and gives.
static Message describeOffer(Ort::ConstNode given) {
  Message foreign = startNode(given).add(node::kDomain, "held by a provider");
  for (Ort::ConstValueInfo input : given.GetImplicitInputs())
    foreign.add(node::kInput, input.GetName());
  try {
    return isTaken(given) || holdsParts(given) ? foreign : describeNode(given);
  } catch (const Ort::Exception &) {
    return foreign;
  }
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

static Message describeBody(Ort::ConstGraph body) {
  Message graph = Message().add(graph::kName, "body");
  for (Ort::ConstNode node : body.GetNodes())
    graph.add(graph::kNode, describeNode(node));
  for (Ort::ConstValueInfo weight : body.GetInitializers()) {
    if (weight.IsFromOuterScope())
      continue;
    Ort::ConstValue value{nullptr};
    check(weight.GetInitializer(value));
    graph.add(graph::kWeight, describeTensor(weight.GetName(), value));
  }
  for (Ort::ConstValueInfo input : body.GetInputs())
    graph.add(graph::kInput, describeValue(input));
  for (Ort::ConstValueInfo output : body.GetOutputs())
    graph.add(graph::kOutput, describeValue(output));
  return graph;
}

static std::string describeModel(Ort::ConstGraph given, const Message &graph) {
  Message model = Message().add(model::kGraph, graph);
  // Before version 4, a weight had to be an input too.
  model.add(model::kIrVersion, std::max<int64_t>(given.GetOnnxIRVersion(), 4));
  for (const auto &[domain, version] : given.GetOperatorSets())
    model.add(model::kOpset, makePair(domain, version));
  return model.bytes;
}

void relayout::provider::writeModel(Ort::ConstGraph given,
                                    const std::filesystem::path &path) {
  constexpr const char *kWeightsFile = "weights";
  constexpr size_t kMaxInlineBytes = 1024;
  std::ofstream file(path), weights(path.parent_path() / kWeightsFile);
  Message graph;
  std::set<std::string> defined;
  auto define = [&](Ort::ConstValueInfo info) {
    if (!info || !defined.insert(info.GetName()).second)
      return;
    Ort::ConstValue value = findWeight(info);
    if (!value) {
      graph.add(graph::kInput, describeValue(info));
    } else if (getBytes(value).size() <= kMaxInlineBytes) {
      graph.add(graph::kWeight, describeTensor(info.GetName(), value));
    } else {
      std::string offset = std::to_string(weights.tellp());
      graph.add(
          graph::kWeight,
          startTensor(info.GetName(), value)
              .add(tensor::kLocation, tensor::kIsExternal)
              .add(tensor::kExternalData, makePair("location", kWeightsFile))
              .add(tensor::kExternalData, makePair("offset", offset)));
      weights << getBytes(value);
    }
  };

  std::vector<Ort::ConstNode> nodes = given.GetNodes();
  for (Ort::ConstNode node : nodes)
    for (Ort::ConstValueInfo output : node.GetOutputs())
      if (output && defined.insert(output.GetName()).second)
        graph.add(graph::kValue, describeValue(output));
  for (Ort::ConstNode node : nodes) {
    std::ranges::for_each(node.GetInputs(), define);
    std::ranges::for_each(node.GetImplicitInputs(), define);
    graph.add(graph::kNode, describeOffer(node));
  }
  for (Ort::ConstValueInfo output : given.GetOutputs()) {
    define(output);
    graph.add(graph::kOutput, describeValue(output));
  }
  file << describeModel(given, graph);
  if (!file.flush() || !weights.flush())
    fail("cannot write to " + path.parent_path().string() +
         "; set TMPDIR to another folder");
}

std::string relayout::provider::describeNodes(Ort::ConstGraph given) {
  Message graph = Message().add(graph::kName, "part");
  for (Ort::ConstNode node : given.GetNodes())
    graph.add(graph::kNode, describeNode(node));
  for (Ort::ConstValueInfo output : given.GetOutputs())
    graph.add(graph::kOutput, Message().add(1, output.GetName()));
  return describeModel(given, graph);
}

static std::string extendGraph(int field, const Message &entry) {
  return Message().add(model::kGraph, Message().add(field, entry)).bytes;
}

std::string relayout::provider::describeWeight(const std::string &name,
                                               Ort::ConstValue value) {
  return extendGraph(graph::kWeight, describeTensor(name, value));
}

std::string relayout::provider::describeInput(const std::string &name,
                                              Ort::ConstValue value) {
  Message tensor =
      Message().add(1, value.GetTensorTypeAndShapeInfo().GetElementType());
  return extendGraph(graph::kInput, makePair(name, Message().add(1, tensor)));
}
