//===- Inputs.cpp - The types of a model's inputs -------------------------===//

#include "dialects/onnx/Inputs.h"

#include "dialects/nn/Constants.h"
#include "dialects/onnx/TensorProto.h"
#include "lib/Support.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using Dimension = onnx::TensorShapeProto::Dimension;

/// The sizes that the options give to symbols such as `height`.
using Bindings = DenseMap<StringRef, int64_t>;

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
    if (!dim.dim_param().empty())
      bindings.try_emplace(dim.dim_param(), extent);
  }
  return absl::OkStatus();
}

static absl::StatusOr<Shape> resolveShape(const std::string &name,
                                          const onnx::TypeProto::Tensor &type,
                                          const Bindings &bindings) {
  if (!type.has_shape())
    return invalid("the model stores no shape; pass one, as in --input-shape=",
                   name, "=1x3x224x224");
  Shape shape;
  for (const Dimension &dim : type.shape().dim()) {
    shape.push_back(isFixed(dim)
                        ? dim.dim_value()
                        : bindings.lookup_or(dim.dim_param(), kDynamic));
    if (shape.back() == kDynamic && shape.size() > 1)
      return invalid(
          "axis ", shape.size() - 1, " of ", describeShape(type.shape()),
          " has no size; pass the whole shape, as in --input-shape=", name,
          "=1x3x224x224");
  }
  return shape;
}

static absl::StatusOr<Type> resolveType(const std::string &name,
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

  auto given = options.inputShapes.find(name);
  absl::StatusOr<Shape> shape =
      given != options.inputShapes.end()
          ? given->second
          : resolveShape(name, declared.tensor_type(), bindings);
  if (!shape.ok())
    return shape.status();
  if (absl::Status status = checkShape(*shape); !status.ok())
    return status;
  if (llvm::is_contained(*shape, 0))
    return invalid("shape ", toString(*shape), " has no elements");
  return RankedTensorType::get(*shape, toMlirType(context, *element));
}

FailureOr<SmallVector<Type>>
importer::getInputTypes(const onnx::GraphProto &graph,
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
    if (!isStatic(shape))
      return refuse(name, invalid("--input-shape must give every size"));
    const onnx::TypeProto::Tensor &declared = getDeclared(name).tensor_type();
    if (!declared.has_shape())
      continue;
    if (absl::Status status = bindSymbols(declared.shape(), shape, bindings);
        !status.ok())
      return refuse(name, status);
  }

  SmallVector<Type> types;
  for (StringRef name : inputs) {
    absl::StatusOr<Type> type =
        resolveType(name.str(), getDeclared(name), options, bindings, context);
    if (!type.ok())
      return refuse(name, type.status());
    types.push_back(*type);
  }
  return types;
}
