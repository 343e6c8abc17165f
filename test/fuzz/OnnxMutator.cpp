//===- OnnxMutator.cpp - Mutating ONNX models -----------------------------===//
//
// Few changes to a model's bytes leave one that parses, so most mutations here
// change a field of the parsed model instead.
//
//===----------------------------------------------------------------------===//

#include "lib/Support.h"
#include "test/fuzz/Fuzz.h"

#include "onnx/onnx_pb.h"

#include <cmath>
#include <random>

using namespace relayout;

namespace {
class Mutator {
public:
  explicit Mutator(unsigned seed) : engine(seed) {}

  bool oneIn(unsigned count) { return engine() % count == 0; }
  void mutate(onnx::ModelProto &model);

private:
  /// Calls `change` with one of `items`, if there is any.
  template <typename Items, typename Change>
  void withAny(Items *items, const Change &change) {
    if (!items->empty())
      change(items->at(static_cast<int>(engine() % items->size())));
  }
  int64_t makeInteger();
  float makeFloat();
  void mutate(google::protobuf::RepeatedField<int64_t> *list);
  void mutate(onnx::TensorProto &tensor);
  void mutate(onnx::AttributeProto &attribute);
  void mutate(onnx::TensorShapeProto &shape);

  std::minstd_rand engine;
};
} // namespace

int64_t Mutator::makeInteger() {
  constexpr std::array<int64_t, 6> kExtremes{INT64_MIN,        -kMaxElements,
                                             kMaxElements,     kMaxElements + 1,
                                             int64_t{1} << 62, INT64_MAX};
  return oneIn(6) ? kExtremes[engine() % kExtremes.size()]
                  : static_cast<int64_t>(engine() % 12) - 3;
}

float Mutator::makeFloat() {
  if (oneIn(8))
    return oneIn(2) ? NAN : INFINITY;
  return static_cast<float>(makeInteger()) / 3;
}

void Mutator::mutate(google::protobuf::RepeatedField<int64_t> *list) {
  if (list->empty() || oneIn(6))
    list->Add(makeInteger());
  else if (oneIn(5))
    list->RemoveLast();
  else
    withAny(list, [&](int64_t &element) { element = makeInteger(); });
}

/// Keeps the amount of data in step with the shape.
void Mutator::mutate(onnx::TensorProto &tensor) {
  if (oneIn(2))
    mutate(tensor.mutable_dims());
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (!isStatic(shape) || !isWithinLimit(shape) || product(shape) > 1000)
    return;
  auto fill = [&](auto element) {
    std::string &bytes = *tensor.mutable_raw_data();
    bytes.resize(product(shape) * sizeof(element));
    if (!bytes.empty())
      std::memcpy(&bytes[engine() % product(shape) * sizeof(element)], &element,
                  sizeof(element));
  };
  if (tensor.data_type() == onnx::TensorProto::INT64)
    fill(makeInteger());
  else
    fill(makeFloat());
}

void Mutator::mutate(onnx::AttributeProto &attribute) {
  if (attribute.has_t())
    mutate(*attribute.mutable_t());
  else if (attribute.has_i())
    attribute.set_i(makeInteger());
  else if (attribute.has_f())
    attribute.set_f(makeFloat());
  else
    mutate(attribute.mutable_ints());
}

void Mutator::mutate(onnx::TensorShapeProto &shape) {
  if (shape.dim().empty() || oneIn(5))
    shape.add_dim()->set_dim_value(makeInteger());
  else if (oneIn(4))
    shape.mutable_dim()->RemoveLast();
  else if (oneIn(3))
    shape.mutable_dim(0)->set_dim_param("batch");
  else
    withAny(shape.mutable_dim(),
            [&](auto &dim) { dim.set_dim_value(makeInteger()); });
}

void Mutator::mutate(onnx::ModelProto &model) {
  onnx::GraphProto &graph = *model.mutable_graph();
  auto change = [&](auto &part) { mutate(part); };
  auto rewire = [&](std::string &input) {
    withAny(graph.mutable_node(), [&](onnx::NodeProto &other) {
      withAny(oneIn(2) ? other.mutable_input() : other.mutable_output(),
              [&](const std::string &name) { input = oneIn(8) ? "" : name; });
    });
  };
  switch (engine() % 5) {
  case 0:
    return withAny(graph.mutable_initializer(), change);
  case 1:
    return withAny(graph.mutable_input(), [&](onnx::ValueInfoProto &input) {
      mutate(*input.mutable_type()->mutable_tensor_type()->mutable_shape());
    });
  case 2:
    return withAny(graph.mutable_node(), [&](onnx::NodeProto &node) {
      withAny(node.mutable_attribute(), change);
    });
  case 3:
    return withAny(graph.mutable_node(), [&](onnx::NodeProto &node) {
      withAny(node.mutable_input(), rewire);
    });
  default:
    return withAny(model.mutable_opset_import(), [&](auto &opset) {
      opset.set_version(static_cast<int64_t>(engine() % 30));
    });
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  Mutator mutator(seed);
  onnx::ModelProto model;
  if (mutator.oneIn(4) || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, maxSize);
  mutator.mutate(model);
  return model.SerializeToArray(data, static_cast<int>(maxSize))
             ? model.ByteSizeLong()
             : size;
}

/// Makes `second` go on from the first output of `first`.
static void chain(onnx::GraphProto &first, onnx::GraphProto second) {
  if (first.output().empty() || second.input().empty())
    return;
  std::string from = second.input(0).name(), to = first.output(0).name();
  std::string suffix = std::to_string(first.node_size());
  auto rename = [&](std::string &name) {
    if (!name.empty())
      name = name == from ? to : name + suffix;
  };
  second.mutable_input()->DeleteSubrange(0, 1);
  for (auto *values : {second.mutable_input(), second.mutable_output()})
    for (onnx::ValueInfoProto &value : *values)
      rename(*value.mutable_name());
  for (onnx::TensorProto &weight : *second.mutable_initializer())
    rename(*weight.mutable_name());
  for (onnx::NodeProto &node : *second.mutable_node()) {
    std::ranges::for_each(*node.mutable_input(), rename);
    std::ranges::for_each(*node.mutable_output(), rename);
  }
  first.clear_output();
  first.MergeFrom(second);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t firstSize,
                                 const uint8_t *second, size_t secondSize,
                                 uint8_t *result, size_t maxSize,
                                 unsigned seed) {
  onnx::ModelProto model, other;
  // Most chains do not fit together, so this leaves more turns to mutation.
  if (seed % 4 != 0 ||
      !model.ParseFromArray(first, static_cast<int>(firstSize)) ||
      !other.ParseFromArray(second, static_cast<int>(secondSize)))
    return 0;
  chain(*model.mutable_graph(), other.graph());
  return model.SerializeToArray(result, static_cast<int>(maxSize))
             ? model.ByteSizeLong()
             : 0;
}
