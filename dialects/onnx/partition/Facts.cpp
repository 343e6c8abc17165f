//===- Facts.cpp - What one part knows of another's values ----------------===//

#include "dialects/onnx/partition/Facts.h"

#include "dialects/onnx/TensorProto.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

/// A larger constant is handed on as data.
static constexpr int64_t kMaxConstantElements = 1024;

Facts::Facts(const onnx::GraphProto &graph) {
  // Exporters make up the names of inner sizes, and hosts do not check them.
  for (const auto *list : {&graph.value_info(), &graph.output()})
    for (const onnx::ValueInfoProto &info : *list)
      read(info, /*trustsNames=*/false);
  for (const onnx::ValueInfoProto &info : graph.input())
    read(info, /*trustsNames=*/true);
  for (const onnx::TensorProto &weight : graph.initializer()) {
    Fact &fact = facts[weight.name()] = {weight.data_type(), Extents()};
    for (int64_t number : weight.dims())
      fact.shape->push_back({number});
  }
}

void Facts::read(const onnx::ValueInfoProto &info, bool trustsNames) {
  const onnx::TypeProto::Tensor &type = info.type().tensor_type();
  Fact &fact = facts[info.name()] = {type.elem_type()};
  if (!type.has_shape())
    return;
  fact.shape.emplace();
  for (const onnx::TensorShapeProto::Dimension &dim : type.shape().dim()) {
    if (dim.has_dim_value() && dim.dim_value() >= 0)
      fact.shape->push_back({dim.dim_value()});
    else if (trustsNames && llvm::any_of(dim.dim_param(), llvm::isAlpha) &&
             dim.dim_param() != "None" &&
             llvm::count_if(type.shape().dim(), [&](const auto &other) {
               return other.dim_param() == dim.dim_param();
             }) == 1)
      fact.shape->push_back({0, dim.dim_param()});
    else
      fact.shape->push_back(makeOpen());
  }
}

Extent Facts::makeOpen() { return {0, absl::StrCat("size#", openSizes++)}; }

Extent Facts::nameSize(const Size &size, const SizeAnalysis &analysis) {
  if (size.isConstant())
    return {size.getConstantPart()};
  std::string text = size.str(analysis.getNames());
  if (llvm::is_contained(analysis.getNames(), text))
    return {0, text};
  auto [entry, isNew] = expressions.try_emplace(text);
  return isNew ? entry->second = makeOpen() : entry->second;
}

Extents Facts::getShape(Value value, ModelState &model) {
  Extents shape;
  for (const Size &size : model.sizes->find(value).value_or(Sizes()))
    shape.push_back(nameSize(size, *model.sizes));
  return shape;
}

void Facts::learn(StringRef name, Value value, ModelState &model) {
  ElementType type = *getElementType(value.getType());
  Fact &fact = facts[name] = {encodeElementType(type), getShape(value, model)};
  Evaluator &evaluator = model.evaluator;
  bool isList = type == ElementType::I64 && fact.shape->size() <= 1;
  std::optional<Sizes> sizes;
  if (evaluator.isKnown(value)) {
    if (product(nn::getShape(value)) > kMaxConstantElements)
      return;
    FailureOr<const Tensor *> tensor = evaluator.evaluate(value);
    if (failed(tensor))
      return;
    fact.constant = **tensor;
    sizes.emplace();
    for (int64_t i = 0; isList && i < fact.constant->size(); ++i)
      sizes->emplace_back(fact.constant->getInteger(i));
  } else if (evaluator.comesFromSizes(value)) {
    sizes = evaluator.findSizes(value);
  }
  if (!isList || !sizes || !llvm::all_of(*sizes, [&](const Size &size) {
        return size.isConstant() || model.sizes->isAtMost(0, size);
      }))
    return;
  fact.elements.emplace();
  for (const Size &size : *sizes)
    fact.elements->push_back(nameSize(size, *model.sizes));
}

bool Facts::fix(const Extent &extent, int64_t number) {
  return extent.isOpen() && fixed.try_emplace(extent.name, number).second;
}

Extent Facts::resolve(const Extent &extent) const {
  auto found = fixed.find(extent.name);
  return found == fixed.end() ? extent : Extent{found->second};
}

static void addInput(onnx::GraphProto &graph, StringRef name, int type,
                     const Extents &shape) {
  onnx::ValueInfoProto &input = *graph.add_input();
  input.set_name(name.str());
  onnx::TypeProto::Tensor &tensor =
      *input.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  onnx::TensorShapeProto &dims = *tensor.mutable_shape();
  // The importer takes a name that one input has twice to mean nothing.
  DenseSet<StringRef> names;
  for (const Extent &extent : shape) {
    onnx::TensorShapeProto::Dimension &dim = *dims.add_dim();
    if (!extent.isOpen())
      dim.set_dim_value(extent.number);
    else if (names.insert(extent.name).second)
      dim.set_dim_param(extent.name);
  }
}

static onnx::NodeProto &addNode(onnx::GraphProto &graph, const char *op,
                                ArrayRef<std::string> inputs,
                                StringRef output) {
  onnx::NodeProto &node = *graph.add_node();
  node.set_op_type(op);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.add_output(output.str());
  return node;
}

static void addConstant(onnx::GraphProto &graph, StringRef name,
                        const Tensor &tensor) {
  onnx::AttributeProto &value =
      *addNode(graph, "Constant", {}, name).add_attribute();
  value.set_name("value");
  value.set_type(onnx::AttributeProto::TENSOR);
  value.mutable_t()->ParseFromString(*serializeTensorProto(tensor, ""));
}

void Facts::declareSizes(StringRef name, onnx::GraphProto &graph,
                         OnnxPart &part) {
  const Fact &fact = facts[name];
  bool isScalar = fact.shape->empty();
  auto addNumber = [&](const std::string &own, int64_t number) {
    Tensor tensor(ElementType::I64, isScalar ? Shape() : Shape{1});
    tensor.setInteger(0, number);
    addConstant(graph, own, tensor);
  };
  std::vector<std::string> pieces;
  for (auto [index, element] : llvm::enumerate(*fact.elements)) {
    std::string own = absl::StrCat(name.str(), "#", index);
    pieces.push_back(isScalar ? name.str() : own + ".size");
    if (!element.isOpen()) {
      constexpr int64_t kWidth = sizeof(element.number);
      addNumber(pieces.back(), element.number);
      part.assumptions.push_back(
          {name.str(),
           kWidth * std::ssize(*fact.elements),
           kWidth * static_cast<int64_t>(index),
           {reinterpret_cast<const char *>(&element.number), kWidth}});
      continue;
    }
    addInput(graph, own, onnx::TensorProto::FLOAT, {{1}, resolve(element)});
    part.inputs.push_back({name.str(), 2, index});
    addNumber(own + ".axis", 1);
    addNode(graph, "Shape", own, own + ".shape");
    addNode(graph, "Gather", {own + ".shape", own + ".axis"}, pieces.back());
  }
  if (isScalar)
    return;
  onnx::AttributeProto &axis =
      *addNode(graph, "Concat", pieces, name).add_attribute();
  axis.set_name("axis");
  axis.set_type(onnx::AttributeProto::INT);
}

void Facts::declare(StringRef name, onnx::GraphProto &graph, OnnxPart &part) {
  const Fact &fact = facts[name];
  if (const std::optional<Tensor> &constant = fact.constant) {
    std::string bytes(constant->data(), constant->byteSize());
    part.assumptions.push_back({name.str(), std::ssize(bytes), 0, bytes});
    return addConstant(graph, name, *constant);
  }
  if (fact.elements)
    return declareSizes(name, graph, part);
  Extents shape;
  for (const Extent &extent : *fact.shape)
    shape.push_back(resolve(extent));
  addInput(graph, name, fact.type, shape);
  part.inputs.push_back({name.str(), std::ssize(shape)});
}
