//===- TensorFile.cpp - Tensors in .npy, .npz and .pb files ---------------===//

#include "tools/driver/TensorFile.h"

#include "dialects/onnx/TensorProto.h"
#include "lib/Support.h"
#include "lib/tensor/Npy.h"
#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/Npz.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace relayout;

static bool isProtoPath(StringRef path) {
  return path.ends_with_insensitive(".pb");
}

static bool isOneArchive(ArrayRef<std::string> paths) {
  return paths.size() == 1 && StringRef(paths[0]).ends_with_insensitive(".npz");
}

static absl::Status inFile(const std::string &path,
                           const absl::Status &status) {
  return invalid(path, ": ", status.message());
}

/// Reads a `.npy` file or an ONNX tensor, whichever the contents are.
static absl::StatusOr<Tensor> readTensorFile(const std::string &path) {
  auto buffer = readFile(path);
  if (!buffer.ok())
    return buffer.status();
  StringRef contents = (*buffer)->getBuffer();
  return isProtoPath(path) && !contents.starts_with("\x93NUMPY")
             ? nn::importer::parseTensorProto(contents)
             : parseNpy(contents);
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
    return inFile(value.str(), tensor.status());
  return std::pair(name.str(), *std::move(tensor));
}

static absl::Status checkCount(const char *flag, ArrayRef<TensorInfo> tensors,
                               ArrayRef<std::string> paths) {
  if (paths.empty() || paths.size() == tensors.size())
    return absl::OkStatus();
  return invalid("the model needs ", tensors.size(), " ", flag, " (",
                 listNames(tensors), "), but there are ", paths.size());
}

/// `role` is `input` or `output`.
static absl::StatusOr<Tensor> conform(Tensor tensor, const TensorInfo &info,
                                      const std::string &role) {
  if (failed(mlir::verifyCompatibleShape(tensor.shape(), info.shape)))
    return invalid(role, " '", info.name, "' must have shape ",
                   toString(info.shape), ", not ", toString(tensor.shape()));
  if (tensor.type() == info.type)
    return tensor;
  if (isFloat(tensor.type()) != isFloat(info.type))
    return invalid(role, " '", info.name, "' must be ", toString(info.type),
                   ", not ", toString(tensor.type()));
  Tensor converted = tensor.convertedTo(info.type);
  for (int64_t i = 0; !isFloat(info.type) && i < tensor.size(); ++i)
    if (converted.getInteger(i) != tensor.getInteger(i))
      return invalid(role, " '", info.name, "' is ", toString(info.type),
                     ", which cannot hold ", tensor.getInteger(i));
  return converted;
}

/// Arrays that were saved without names count in their order.
static absl::StatusOr<std::vector<Tensor>>
readArchive(const std::string &path, ArrayRef<TensorInfo> infos,
            const std::string &role) {
  auto buffer = readFile(path);
  absl::StatusOr<Npz> arrays =
      buffer.ok() ? parseNpz((*buffer)->getBuffer()) : buffer.status();
  if (!arrays.ok())
    return inFile(path, arrays.status());
  std::vector<Tensor> tensors;
  for (const TensorInfo &info : infos) {
    auto entry = arrays->find(info.name);
    if (entry == arrays->end() && arrays->size() == infos.size())
      entry = arrays->find(absl::StrCat("arr_", tensors.size()));
    if (entry == arrays->end())
      return invalid(path, ": no array is named after ", role, " '", info.name,
                     "'; it has '", join(make_first_range(*arrays), "', '"),
                     "'");
    absl::StatusOr<Tensor> tensor = parseNpy(entry->second);
    if (tensor.ok())
      tensor = conform(*std::move(tensor), info, role);
    if (!tensor.ok())
      return inFile(path, tensor.status());
    tensors.push_back(*std::move(tensor));
  }
  return tensors;
}

static absl::StatusOr<std::vector<Tensor>>
readTensors(ArrayRef<TensorInfo> infos, std::vector<std::string> paths,
            const std::string &role, const char *flag) {
  if (isOneArchive(paths))
    return readArchive(paths[0], infos, role);
  if (paths.size() == 1 && sys::fs::is_directory(paths[0])) {
    std::string folder = std::exchange(paths, {})[0];
    while (paths.size() < infos.size())
      paths.push_back(
          absl::StrCat(folder, "/", role, "_", paths.size(), ".pb"));
  }
  if (absl::Status status = checkCount(flag, infos, paths); !status.ok())
    return status;
  std::vector<Tensor> tensors;
  for (auto [info, path] : zip_equal(infos, paths)) {
    absl::StatusOr<Tensor> tensor = readTensorFile(path);
    if (tensor.ok())
      tensor = conform(*std::move(tensor), info, role);
    if (!tensor.ok())
      return inFile(path, tensor.status());
    tensors.push_back(*std::move(tensor));
  }
  return tensors;
}

absl::StatusOr<std::vector<Tensor>>
relayout::readInputs(ArrayRef<TensorInfo> inputs, ArrayRef<std::string> paths) {
  if (!paths.empty())
    return readTensors(inputs, paths, "input", "--input");
  std::vector<Tensor> tensors;
  for (const TensorInfo &input : inputs)
    tensors.push_back(
        Tensor::random(input.type, input.shape, /*seed=*/tensors.size()));
  return tensors;
}

absl::StatusOr<std::vector<Tensor>>
relayout::readExpected(ArrayRef<TensorInfo> outputs,
                       ArrayRef<std::string> paths) {
  return readTensors(outputs, paths, "output", "--expected");
}

absl::Status relayout::checkOutputPaths(ArrayRef<TensorInfo> outputs,
                                        ArrayRef<std::string> paths) {
  if (isOneArchive(paths))
    return absl::OkStatus();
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
  if (isOneArchive(paths)) {
    Npz arrays;
    for (auto [output, tensor] : zip_equal(outputs, tensors))
      arrays[output.name] = serializeNpy(tensor);
    absl::StatusOr<std::string> contents = serializeNpz(arrays);
    return contents.ok()
               ? writeFiles(OutputFile(paths[0], *std::move(contents)))
               : inFile(paths[0], contents.status());
  }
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
