//===- Functions.cpp - Inlining a model's own functions -------------------===//

#include "dialects/onnx/Functions.h"

#include "dialects/onnx/Subgraph.h"
#include "lib/Support.h"

#include "google/protobuf/unknown_field_set.h"
#include "onnx/onnx_pb.h"

using namespace llvm;
using namespace relayout;
using namespace relayout::nn::importer;
using onnx::AttributeProto;
using onnx::FunctionProto;
using onnx::NodeProto;

/// The values of a field that is newer than the schema that we are built with.
template <typename Message>
static std::vector<std::string> readField(const Message &message, int number) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(message.SerializeAsString());
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i)
    if (const auto &field = fields.field(i);
        field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      values.push_back(field.length_delimited());
  return values;
}

namespace {
using Nodes = google::protobuf::RepeatedPtrField<NodeProto>;

struct LocalFunction {
  const FunctionProto *proto;
  std::vector<std::string> overload;
  std::vector<AttributeProto> defaults;
};

/// What the names within one call of a function stand for.
class Call {
public:
  Call(const LocalFunction &function, const NodeProto &call,
       std::string prefix);

  Nodes instantiate();

private:
  void rename(std::string &name) const;
  void adapt(NodeProto &node) const;

  const LocalFunction &function;
  const NodeProto &call;
  std::string prefix;
  StringMap<std::string> names;
  StringMap<const AttributeProto *> attributes;
};

class Inliner {
public:
  explicit Inliner(const onnx::ModelProto &model);

  absl::Status run(Nodes &nodes, int depth = 0);

private:
  const LocalFunction *find(const NodeProto &node) const;

  std::multimap<std::pair<std::string, std::string>, LocalFunction> functions;
  int64_t calls = 0;
  size_t bytes = 0;
};
} // namespace

Call::Call(const LocalFunction &function, const NodeProto &call,
           std::string prefix)
    : function(function), call(call), prefix(std::move(prefix)) {
  for (auto [number, name] : enumerate(function.proto->input()))
    names[name] = std::cmp_less(number, call.input_size())
                      ? call.input(static_cast<int>(number))
                      : "";
  for (const AttributeProto &attribute : function.defaults)
    attributes[attribute.name()] = &attribute;
  for (const AttributeProto &attribute : call.attribute())
    attributes[attribute.name()] = &attribute;
}

void Call::rename(std::string &name) const {
  if (auto found = names.find(name); found != names.end())
    name = found->second;
  else if (!name.empty())
    name.insert(0, prefix);
}

void Call::adapt(NodeProto &node) const {
  if (!node.name().empty())
    node.mutable_name()->insert(0, prefix);
  for (auto *list : {node.mutable_input(), node.mutable_output()})
    for (std::string &name : *list)
      rename(name);
  auto written = std::move(*node.mutable_attribute());
  node.clear_attribute();
  for (AttributeProto &attribute : written) {
    if (!attribute.ref_attr_name().empty()) {
      // One that the call does not give is absent.
      if (const AttributeProto *given =
              attributes.lookup(attribute.ref_attr_name()))
        (*node.add_attribute() = *given).set_name(attribute.name());
      continue;
    }
    if (attribute.has_g()) {
      onnx::GraphProto &body = *attribute.mutable_g();
      for (auto *list : {body.mutable_input(), body.mutable_output()})
        for (onnx::ValueInfoProto &value : *list)
          rename(*value.mutable_name());
      for (onnx::TensorProto &weight : *body.mutable_initializer())
        rename(*weight.mutable_name());
      for (NodeProto &inner : *body.mutable_node())
        adapt(inner);
    }
    *node.add_attribute() = std::move(attribute);
  }
}

Nodes Call::instantiate() {
  Nodes nodes = function.proto->node();
  for (NodeProto &node : nodes)
    adapt(node);
  // An output may also be an input, or another output.
  for (auto [own, given] : zip(function.proto->output(), call.output())) {
    if (given.empty())
      continue;
    NodeProto &copy = *nodes.Add();
    copy.set_op_type("Identity");
    copy.add_input(own);
    rename(*copy.mutable_input(0));
    copy.add_output(given);
  }
  return nodes;
}

Inliner::Inliner(const onnx::ModelProto &model) {
  constexpr int kDefaults = 11, kOverload = 13;
  for (const FunctionProto &proto : model.functions()) {
    LocalFunction function{&proto, readField(proto, kOverload), {}};
    for (const std::string &text : readField(proto, kDefaults))
      function.defaults.emplace_back().ParseFromString(text);
    functions.emplace(std::pair(proto.domain(), proto.name()),
                      std::move(function));
  }
}

const LocalFunction *Inliner::find(const NodeProto &node) const {
  constexpr int kOverload = 8;
  for (const auto &[key, function] :
       make_range(functions.equal_range({node.domain(), node.op_type()})))
    if (join(function.overload, "") == join(readField(node, kOverload), ""))
      return &function;
  return nullptr;
}

absl::Status Inliner::run(Nodes &nodes, int depth) {
  constexpr int kMaxDepth = 100;
  constexpr size_t kMaxBytes = size_t{1} << 28;
  if (depth > kMaxDepth)
    return invalid("functions, branches and loops nest past the limit of ",
                   kMaxDepth, " levels");
  Nodes written = std::exchange(nodes, {});
  for (NodeProto &node : written) {
    const LocalFunction *function = find(node);
    if (!function) {
      for (AttributeProto &attribute : *node.mutable_attribute())
        if (attribute.has_g())
          if (absl::Status status =
                  run(*attribute.mutable_g()->mutable_node(), depth + 1);
              !status.ok())
            return status;
      *nodes.Add() = std::move(node);
      continue;
    }
    if (node.input_size() > function->proto->input_size())
      return invalid("function '", node.op_type(), "' takes ",
                     function->proto->input_size(), " inputs, not ",
                     node.input_size());
    // Each node takes some memory, however little it holds.
    bytes += function->proto->ByteSizeLong() +
             256 * (function->proto->node_size() + 1);
    if (bytes > kMaxBytes)
      return invalid("functions inline past the limit of ", kMaxBytes,
                     " bytes");
    Nodes body =
        Call(*function, node,
             absl::StrCat(node.name().empty() ? node.op_type() : node.name(),
                          "#", ++calls, "/"))
            .instantiate();
    if (absl::Status status = run(body, depth + 1); !status.ok())
      return status;
    for (NodeProto &inner : body)
      *nodes.Add() = std::move(inner);
  }
  return absl::OkStatus();
}

absl::Status nn::importer::inlineFunctions(onnx::ModelProto &model) {
  if (model.functions().empty())
    return absl::OkStatus();
  // A graph of nothing but calls need not name ONNX's own opset.
  auto isStandard = [](const onnx::OperatorSetIdProto &opset) {
    return isStandardDomain(opset.domain());
  };
  if (none_of(model.opset_import(), isStandard))
    for (const FunctionProto &function : model.functions())
      model.mutable_opset_import()->MergeFrom(function.opset_import());
  return Inliner(model).run(*model.mutable_graph()->mutable_node());
}
