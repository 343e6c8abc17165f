//===- TensorFile.cpp - Tensors in .npy and .pb files ---------------------===//

#include "tools/driver/TensorFile.h"

#include "dialects/onnx/TensorProto.h"
#include "lib/Support.h"
#include "lib/tensor/Npy.h"
#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace relayout;

static bool isProtoPath(StringRef path) {
  return path.ends_with_insensitive(".pb");
}

static absl::Status inFile(const std::string &path,
                           const absl::Status &status) {
  return invalid(path, ": ", status.message());
}

absl::StatusOr<Tensor> relayout::readTensorFile(const std::string &path) {
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer)
    return invalid(path,
                   ": cannot read the file: ", buffer.getError().message());
  StringRef contents = (*buffer)->getBuffer();
  if (contents.empty())
    return invalid(path, ": the file is empty");
  absl::StatusOr<Tensor> tensor =
      isProtoPath(path) && !contents.starts_with("\x93NUMPY")
          ? nn::importer::parseTensorProto(contents)
          : parseNpy(contents);
  return tensor.ok() ? std::move(tensor) : inFile(path, tensor.status());
}

absl::StatusOr<std::pair<std::string, Tensor>>
relayout::parseInputValue(StringRef text) {
  auto [name, value] = text.rsplit('=');
  if (value.empty())
    return invalid("--input-value '", text.str(),
                   "' must be a name and numbers or a file, as in NAME=16000");
  auto words = to_vector(split(value, ','));
  Tensor integers(ElementType::I64, {std::ssize(words)}),
      reals(ElementType::F64, integers.shape());
  bool areIntegers = true, areReals = true;
  for (auto [i, word] : enumerate(words)) {
    StringRef number = StringSwitch<StringRef>(word.trim())
                           .Case("true", "1")
                           .Case("false", "0")
                           .Default(word.trim());
    int64_t integer = 0;
    double real = 0;
    areIntegers &= to_integer(number, integer, /*Base=*/10);
    areReals &= !number.empty() && to_float(number, real);
    integers.setInteger(static_cast<int64_t>(i), integer);
    reals.set(static_cast<int64_t>(i), real);
  }
  absl::StatusOr<Tensor> tensor = areIntegers ? integers
                                  : areReals  ? reals
                                              : readTensorFile(value.str());
  if (!tensor.ok())
    return tensor.status();
  return std::pair(name.str(), *std::move(tensor));
}

static absl::Status checkCount(const char *flag, ArrayRef<TensorInfo> tensors,
                               ArrayRef<std::string> paths) {
  if (paths.empty() || paths.size() == tensors.size())
    return absl::OkStatus();
  return invalid("the model needs ", tensors.size(), " ", flag, " (",
                 listNames(tensors), "), but there are ", paths.size());
}

static absl::StatusOr<Tensor> conform(Tensor tensor, const TensorInfo &input) {
  if (failed(mlir::verifyCompatibleShape(tensor.shape(), input.shape)) ||
      tensor.size() == 0)
    return invalid("input '", input.name, "' must have shape ",
                   toString(input.shape), ", not ", toString(tensor.shape()));
  if (tensor.type() == input.type)
    return tensor;
  if (isFloat(tensor.type()) != isFloat(input.type))
    return invalid("input '", input.name, "' must be ", toString(input.type),
                   ", not ", toString(tensor.type()));
  Tensor converted = tensor.convertedTo(input.type);
  for (int64_t i = 0; !isFloat(input.type) && i < tensor.size(); ++i)
    if (converted.getInteger(i) != tensor.getInteger(i))
      return invalid("input '", input.name, "' is ", toString(input.type),
                     ", which cannot hold ", tensor.getInteger(i));
  return converted;
}

static std::vector<Tensor> makeRandomInputs(ArrayRef<TensorInfo> inputs) {
  std::vector<Tensor> tensors;
  for (const TensorInfo &input : inputs)
    tensors.push_back(
        Tensor::random(input.type, input.shape, /*seed=*/tensors.size()));
  return tensors;
}

absl::StatusOr<std::vector<Tensor>>
relayout::readInputs(ArrayRef<TensorInfo> inputs, ArrayRef<std::string> paths) {
  if (paths.empty())
    return makeRandomInputs(inputs);
  if (absl::Status status = checkCount("--input", inputs, paths); !status.ok())
    return status;

  std::vector<Tensor> tensors;
  for (auto [input, path] : zip_equal(inputs, paths)) {
    absl::StatusOr<Tensor> tensor = readTensorFile(path);
    if (!tensor.ok())
      return tensor.status();
    tensor = conform(*std::move(tensor), input);
    if (!tensor.ok())
      return inFile(path, tensor.status());
    tensors.push_back(*std::move(tensor));
  }
  return tensors;
}

absl::Status relayout::checkOutputPaths(ArrayRef<TensorInfo> outputs,
                                        ArrayRef<std::string> paths) {
  for (StringRef path : paths)
    if (sys::path::has_extension(path) && !isProtoPath(path) &&
        !path.ends_with_insensitive(".npy"))
      reportWarning(path +
                    ": this will be a NumPy .npy file, whatever its name says");
  return checkCount("--output", outputs, paths);
}

absl::Status relayout::writeOutputs(ArrayRef<TensorInfo> outputs,
                                    ArrayRef<Tensor> tensors,
                                    ArrayRef<std::string> paths) {
  std::vector<OutputFile> files;
  for (auto [path, output, tensor] : zip_first(paths, outputs, tensors)) {
    absl::StatusOr<std::string> contents =
        isProtoPath(path)
            ? nn::importer::serializeTensorProto(tensor, output.name)
            : serializeNpy(tensor);
    if (!contents.ok())
      return inFile(path, contents.status());
    files.emplace_back(path, *std::move(contents));
  }
  return writeFiles(files);
}
