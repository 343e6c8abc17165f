//===- Node.cpp - One ONNX node, as a rule sees it ------------------------===//

#include "dialects/onnx/Node.h"

#include "dialects/onnx/TensorProto.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using onnx::AttributeProto;

Node::Node(const onnx::NodeProto &proto, Location loc, ArrayRef<Value> inputs,
           ModelState &model)
    : proto(proto), loc(loc), inputs(inputs), model(model),
      readInputs(inputs.size()), readAttributes(proto.attribute_size()) {}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

Value Node::getInput(unsigned index) {
  if (index >= inputs.size())
    return nullptr;
  readInputs.set(index);
  return inputs[index];
}

SmallVector<Value> Node::getInputs() {
  readInputs.set();
  return llvm::filter_to_vector(inputs,
                                [](Value input) { return input != nullptr; });
}

bool Node::hasInput(unsigned index) {
  Value input = getInput(index);
  return input && !llvm::is_contained(getShape(input), 0);
}

FailureOr<Value> Node::getKnownInput(unsigned index, StringRef role) {
  Value input = getInput(index);
  if (input)
    assumeNotEmpty(input);
  if (input && !model.evaluator.isKnown(input) &&
      model.evaluator.comesFromSizes(input))
    return refuseOpenSize(loc);
  if (!input || !model.evaluator.isKnown(input))
    return emitError() << "the " << role << " of " << proto.op_type()
                       << " must be a constant of at most "
                       << kMaxEvaluatedElements << " elements";
  return input;
}

FailureOr<const Tensor *> Node::getConstant(unsigned index, StringRef role) {
  FailureOr<Value> input = getKnownInput(index, role);
  if (failed(input))
    return failure();
  return model.evaluator.evaluate(*input);
}

FailureOr<double> Node::getScalar(unsigned index, StringRef role) {
  FailureOr<const Tensor *> tensor = getConstant(index, role);
  if (failed(tensor))
    return failure();
  if ((*tensor)->size() != 1)
    return emitError() << "the " << role << " must be one number, not "
                       << toString((*tensor)->shape());
  return (*tensor)->get(0);
}

FailureOr<Shape> Node::getIntegers(unsigned index, StringRef role) {
  if (!hasInput(index))
    return Shape();
  FailureOr<const Tensor *> tensor = getConstant(index, role);
  if (failed(tensor))
    return failure();
  if (isFloat((*tensor)->type()))
    return emitError() << "the " << role << " must be integers, not "
                       << getInput(index).getType();
  Shape integers;
  for (int64_t i : llvm::seq((*tensor)->size()))
    integers.push_back((*tensor)->getInteger(i));
  return integers;
}

FailureOr<Sizes> Node::getSizes(unsigned index, StringRef role) {
  if (Value input = getInput(index);
      input && model.evaluator.comesFromSizes(input))
    if (std::optional<Sizes> sizes = model.evaluator.findSizes(input))
      return *sizes;
  FailureOr<Shape> integers = getIntegers(index, role);
  if (failed(integers))
    return failure();
  // The least integer would pass for a dynamic extent.
  llvm::replace(*integers, kDynamic, kDynamic + 1);
  return toSizes(*integers);
}

FailureOr<Sizes> Node::getSizeList(StringRef name, unsigned index,
                                   int64_t inputOpset) {
  if (getOpset() >= inputOpset)
    return getSizes(index, name);
  return toSizes(getInts(name).value_or(Shape()));
}

FailureOr<Shape> Node::getList(StringRef name, unsigned index,
                               int64_t inputOpset) {
  if (getOpset() >= inputOpset)
    return getIntegers(index, name);
  return getInts(name).value_or(Shape());
}

bool Node::isFilledWith(Value value, double element) {
  if (!model.evaluator.isKnown(value))
    return false;
  FailureOr<const Tensor *> tensor = model.evaluator.evaluate(value);
  return succeeded(tensor) &&
         llvm::all_of(llvm::seq((*tensor)->size()),
                      [&](int64_t i) { return (*tensor)->get(i) == element; });
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

const AttributeProto *Node::find(StringRef name, int type) {
  for (auto [index, attribute] : llvm::enumerate(proto.attribute())) {
    if (attribute.name() == name && attribute.type() == type) {
      readAttributes.set(index);
      return &attribute;
    }
  }
  return nullptr;
}

const AttributeProto *Node::takeAttribute(StringRef name) {
  auto own = std::ranges::find(proto.attribute(), name, &AttributeProto::name);
  return own == proto.attribute().end() ? nullptr : find(name, own->type());
}

void Node::skip(StringRef name) {
  for (auto [index, attribute] : llvm::enumerate(proto.attribute()))
    if (attribute.name() == name)
      readAttributes.set(index);
}

std::optional<int64_t> Node::getInt(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::INT))
    return attribute->i();
  return std::nullopt;
}

bool Node::getFlag(StringRef name, bool byDefault) {
  return getInt(name).value_or(byDefault) != 0;
}

std::optional<double> Node::getFloat(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::FLOAT))
    return attribute->f();
  return std::nullopt;
}

std::optional<Shape> Node::getInts(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::INTS))
    return Shape(attribute->ints().begin(), attribute->ints().end());
  return std::nullopt;
}

std::optional<std::vector<float>> Node::getFloats(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::FLOATS))
    return std::vector(attribute->floats().begin(), attribute->floats().end());
  return std::nullopt;
}

std::optional<std::string> Node::getString(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::STRING))
    return attribute->s();
  return std::nullopt;
}

std::optional<std::vector<std::string>> Node::getStrings(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::STRINGS))
    return std::vector(attribute->strings().begin(),
                       attribute->strings().end());
  return std::nullopt;
}

std::optional<absl::StatusOr<Tensor>> Node::getTensor(StringRef name) {
  if (const AttributeProto *attribute = find(name, AttributeProto::TENSOR))
    return decodeTensor(attribute->t(), model.path);
  return std::nullopt;
}

FailureOr<SmallVector<Value>> Node::importBody(StringRef name,
                                               ArrayRef<Value> arguments) {
  if (const AttributeProto *attribute = find(name, AttributeProto::GRAPH))
    return model.importBody(attribute->g(), arguments, loc);
  return emitError() << proto.op_type() << " needs a graph '" << name << "'";
}

FailureOr<StringRef> Node::getChoice(StringRef name,
                                     ArrayRef<StringRef> choices) {
  const AttributeProto *attribute = find(name, AttributeProto::STRING);
  // Some exporters write a default as an empty string.
  StringRef choice =
      attribute && !attribute->s().empty() ? attribute->s() : choices.front();
  if (!llvm::is_contained(choices, choice))
    return emitError() << name << " '" << choice
                       << "' is not supported; it must be one of "
                       << llvm::join(choices, ", ");
  return choice;
}

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) const {
  if (axis < -rank || axis >= rank)
    return emitError() << "axis " << axis << " is out of range for rank "
                       << rank;
  return axis < 0 ? axis + rank : axis;
}

FailureOr<Shape> Node::resolveAxes(Shape axes, int64_t rank) const {
  llvm::BitVector seen(rank);
  for (int64_t &axis : axes) {
    FailureOr<int64_t> resolved = resolveAxis(axis, rank);
    if (failed(resolved))
      return failure();
    axis = *resolved;
    if (seen.test(axis))
      return emitError() << "axis " << axis << " is named twice";
    seen.set(axis);
  }
  return axes;
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

int64_t Node::getNumOutputs() const {
  int count = proto.output_size();
  while (count > 0 && proto.output(count - 1).empty())
    --count;
  return count;
}

LogicalResult Node::yield(ArrayRef<Value> values) {
  results.assign(values);
  return success();
}

LogicalResult Node::yieldOrFail(FailureOr<Value> value) {
  return failed(value) ? failure() : yield(*value);
}

LogicalResult Node::yieldSequence(ArrayRef<Value> elements) {
  constexpr size_t kMaxLength = 1024;
  if (elements.size() > kMaxLength || llvm::any_of(elements, isSequence))
    return emitError() << "a sequence holds only tensors, and at most "
                       << kMaxLength;
  return yield(UnrealizedConversionCastOp::create(
                   model.builder, loc, model.builder.getNoneType(), elements)
                   .getResult(0));
}

FailureOr<SmallVector<Value>> Node::finish() {
  auto refuse = [&](const Twine &what) {
    return emitError() << what << " is not supported for " << proto.op_type()
                       << " in opset " << getOpset();
  };
  if (int index = readAttributes.find_first_unset(); index >= 0) {
    const AttributeProto &attribute = proto.attribute(index);
    return refuse(AttributeProto::AttributeType_Name(attribute.type()) +
                  " attribute '" + attribute.name() + "'");
  }
  for (auto [index, input] : llvm::enumerate(inputs))
    if (input && !readInputs.test(index))
      return refuse("input #" + Twine(index));
  return std::move(results);
}
