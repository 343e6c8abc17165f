//===- Inputs.cpp - The types of a model's inputs -------------------------===//

#include "dialects/onnx/Inputs.h"

#include "dialects/nn/Constants.h"
#include "dialects/onnx/TensorProto.h"
#include "lib/Support.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using Dimension = onnx::TensorShapeProto::Dimension;

/// The sizes that the options give to symbols such as `height`.
using Bindings = DenseMap<StringRef, int64_t>;

/// Some exporters call every open size `?` or `None`, which ties it to no
/// other.
static StringRef getName(const Dimension &dim) {
  StringRef name = dim.dim_param();
  return llvm::is_contained({"?", "None", "-1", "*"}, name) ? "" : name;
}

/// Some exporters write -1 for a size that they leave open.
static bool isFixed(const Dimension &dim) {
  return dim.has_dim_value() && dim.dim_value() != -1;
}

static std::string describeShape(const onnx::TensorShapeProto &shape) {
  auto words = llvm::map_range(shape.dim(), [](const Dimension &dim) {
    if (isFixed(dim))
      return absl::StrCat(dim.dim_value());
    return dim.dim_param().empty() ? "?" : dim.dim_param();
  });
  return "[" + llvm::join(words, ", ") + "]";
}

static absl::Status bindSymbols(const onnx::TensorShapeProto &declared,
                                const Shape &given, Bindings &bindings) {
  auto contradiction = [&] {
    return invalid("--input-shape ", toString(given),
                   " contradicts the model's ", describeShape(declared));
  };
  if (declared.dim_size() != std::ssize(given))
    return contradiction();
  for (auto [dim, extent] : llvm::zip(declared.dim(), given)) {
    if (isFixed(dim) && dim.dim_value() != extent)
      return contradiction();
    if (!getName(dim).empty() && extent != kDynamic)
      bindings.try_emplace(dim.dim_param(), extent);
  }
  return absl::OkStatus();
}

static absl::StatusOr<Shape> resolveShape(const std::string &name,
                                          const onnx::TypeProto::Tensor &type,
                                          const ImportOptions &options,
                                          const Bindings &bindings) {
  auto given = options.inputShapes.find(name);
  bool isGiven = given != options.inputShapes.end();
  if (!isGiven && !type.has_shape())
    return invalid(kNoStoredShape, "; pass one, as in --input-shape=", name,
                   "=1x3x224x224");
  Shape shape =
      isGiven ? given->second : Shape(type.shape().dim_size(), kDynamic);
  for (auto [extent, dim] : llvm::zip(shape, type.shape().dim()))
    if (extent == kDynamic)
      extent = isFixed(dim) ? dim.dim_value()
                            : bindings.lookup_or(getName(dim), kDynamic);
  return shape;
}

static absl::StatusOr<Input> resolveInput(const std::string &name,
                                          const onnx::TypeProto &declared,
                                          const ImportOptions &options,
                                          const Bindings &bindings,
                                          MLIRContext *context) {
  if (!declared.has_tensor_type() &&
      declared.value_case() != onnx::TypeProto::VALUE_NOT_SET)
    return invalid("only dense tensors are supported");
  // A value that a graph is cut at often has no declaration.
  absl::StatusOr<ElementType> element = ElementType::F32;
  if (declared.has_tensor_type())
    element = decodeElementType(declared.tensor_type().elem_type());
  if (!element.ok())
    return element.status();

  absl::StatusOr<Shape> shape =
      resolveShape(name, declared.tensor_type(), options, bindings);
  if (!shape.ok())
    return shape.status();
  if (absl::Status status = checkShape(*shape); !status.ok())
    return status;
  Input input{RankedTensorType::get(*shape, toMlirType(context, *element)), {}};
  for (auto [extent, dim] :
       llvm::zip(*shape, declared.tensor_type().shape().dim()))
    input.axes.push_back(extent == kDynamic ? getName(dim) : "");
  return input;
}

/// The channels of the first convolution that `input` reaches with its axes as
/// they are. Some exporters leave even that size symbolic.
static int64_t findChannels(const onnx::GraphProto &graph, StringRef input,
                            int64_t rank) {
  DenseSet<StringRef> alike{input};
  for (const onnx::NodeProto &node : graph.node()) {
    StringRef op = node.op_type();
    if (node.input_size() == 0 || !alike.contains(node.input(0)))
      continue;
    if (llvm::is_contained({"Add", "BatchNormalization", "Cast", "Div",
                            "Identity", "Mul", "Sub"},
                           op))
      alike.insert_range(node.output());
    if ((op != "Conv" && op != "ConvTranspose") || node.input_size() < 2)
      continue;
    auto filter = std::ranges::find(graph.initializer(), node.input(1),
                                    &onnx::TensorProto::name);
    if (filter == graph.initializer().end() || filter->dims_size() != rank)
      continue;
    auto group = std::ranges::find(node.attribute(), "group",
                                   &onnx::AttributeProto::name);
    Shape factors{filter->dims(op == "Conv")};
    if (op == "Conv" && group != node.attribute().end())
      factors.push_back(group->i());
    if (*llvm::min_element(factors) > 0 && isWithinLimit(factors))
      return product(factors);
  }
  return kDynamic;
}

/// Exporters also give one name, such as `dynamic`, to sizes that differ. So a
/// name that one input has twice ties nothing.
static void untieAmbiguous(MutableArrayRef<Input> inputs) {
  DenseSet<StringRef> repeated;
  for (const Input &input : inputs)
    for (StringRef name : input.axes)
      if (llvm::count(input.axes, name) > 1)
        repeated.insert(name);
  for (Input &input : inputs)
    for (StringRef &name : input.axes)
      if (repeated.contains(name))
        name = "";
}

FailureOr<SmallVector<Input>>
importer::describeInputs(const onnx::GraphProto &graph,
                         ArrayRef<StringRef> inputs,
                         const ImportOptions &options, MLIRContext *context) {
  auto refuse = [&](StringRef name, const absl::Status &status) {
    return emitError(UnknownLoc::get(context))
           << "input '" << name << "': " << messageOf(status);
  };
  DenseMap<StringRef, const onnx::TypeProto *> declarations;
  for (const auto *list :
       {&graph.input(), &graph.value_info(), &graph.output()})
    for (const onnx::ValueInfoProto &info : *list)
      declarations.try_emplace(info.name(), &info.type());
  auto getDeclared = [&](StringRef name) -> const onnx::TypeProto & {
    return *declarations.lookup_or(name, &onnx::TypeProto::default_instance());
  };

  Bindings bindings;
  for (const auto &[name, shape] : options.inputShapes) {
    if (!llvm::is_contained(inputs, name))
      return emitError(UnknownLoc::get(context))
             << "--input-shape names '" << name << "', but the inputs are '"
             << llvm::join(inputs, "', '") << "'";
    const onnx::TypeProto::Tensor &declared = getDeclared(name).tensor_type();
    if (!declared.has_shape())
      continue;
    if (absl::Status status = bindSymbols(declared.shape(), shape, bindings);
        !status.ok())
      return refuse(name, status);
  }

  SmallVector<Input> described;
  for (StringRef name : inputs) {
    absl::StatusOr<Input> input =
        resolveInput(name.str(), getDeclared(name), options, bindings, context);
    if (!input.ok())
      return refuse(name, input.status());
    if (Shape shape = cast<ShapedType>(input->type).getShape().vec();
        shape.size() > 2 && shape[1] == kDynamic) {
      shape[1] = findChannels(graph, name, std::ssize(shape));
      input->type = cast<ShapedType>(input->type).clone(shape);
      if (shape[1] != kDynamic && input->axes.size() > 1)
        input->axes[1] = "";
    }
    described.push_back(*input);
  }
  untieAmbiguous(described);
  return described;
}

/// `values` in the type of `declared`, and in its shape if that suits them.
static absl::StatusOr<Tensor> conform(const Tensor &values,
                                      const onnx::TypeProto::Tensor &declared) {
  absl::StatusOr<ElementType> type = decodeElementType(declared.elem_type());
  if (!type.ok())
    return type.status();
  Tensor tensor = values.convertedTo(*type);
  for (int64_t i = 0; !isFloat(*type) && i < values.size(); ++i)
    if (tensor.get(i) != values.get(i))
      return invalid("it is ", toString(*type), ", which cannot hold ",
                     values.get(i));
  if (!declared.has_shape())
    return tensor;
  Shape shape;
  for (const Dimension &dim : declared.shape().dim())
    shape.push_back(isFixed(dim) ? dim.dim_value() : kDynamic);
  if (values.shape().size() == 1 && isStatic(shape) && isWithinLimit(shape) &&
      product(shape) == values.size())
    tensor.reshape(shape);
  if (failed(verifyCompatibleShape(tensor.shape(), shape)))
    return invalid("its value of shape ", toString(values.shape()),
                   " contradicts the model's ",
                   describeShape(declared.shape()));
  return tensor;
}

absl::Status importer::fixInputValues(onnx::GraphProto &graph,
                                      const ImportOptions &options) {
  for (const auto &[name, values] : options.inputValues) {
    auto input =
        std::ranges::find(graph.input(), name, &onnx::ValueInfoProto::name);
    if (input == graph.input().end())
      return invalid("--input-value names '", name, "', which is no input");
    absl::StatusOr<Tensor> tensor =
        conform(values, input->type().tensor_type());
    absl::StatusOr<std::string> bytes =
        tensor.ok() ? serializeTensorProto(*tensor, name) : tensor.status();
    if (!bytes.ok())
      return invalid("input '", name, "': ", bytes.status().message());
    // It takes the place of a default value.
    auto &weights = *graph.mutable_initializer();
    auto old = std::ranges::find(weights, name, &onnx::TensorProto::name);
    (old == weights.end() ? *weights.Add() : *old).ParseFromString(*bytes);
  }
  return absl::OkStatus();
}
