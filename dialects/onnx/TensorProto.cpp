//===- TensorProto.cpp - ONNX's encoding of tensors -----------------------===//

#include "dialects/onnx/TensorProto.h"

#include "lib/Support.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <bit>
#include <cstring>

using namespace llvm;
using namespace relayout;
using namespace relayout::nn;
using onnx::TensorProto;

static_assert(std::endian::native == std::endian::little,
              "ONNX's raw data is little-endian");

static constexpr std::array<std::pair<int, ElementType>, 9> kTypeCodes{
    {{TensorProto::BOOL, ElementType::Bool},
     {TensorProto::UINT8, ElementType::U8},
     {TensorProto::INT8, ElementType::I8},
     {TensorProto::INT32, ElementType::I32},
     {TensorProto::INT64, ElementType::I64},
     {TensorProto::FLOAT16, ElementType::F16},
     {TensorProto::BFLOAT16, ElementType::BF16},
     {TensorProto::FLOAT, ElementType::F32},
     {TensorProto::DOUBLE, ElementType::F64}}};

/// The schema that we are built with may be older than these.
static constexpr int kUInt4 = 21, kInt4 = 22;

absl::StatusOr<ElementType> importer::decodeElementType(int64_t code) {
  for (auto [known, type] : kTypeCodes)
    if (known == code)
      return type;
  if (code == kUInt4 || code == kInt4)
    return invalid("element type ", code == kInt4 ? "INT4" : "UINT4",
                   " is supported only for the weights of DequantizeLinear");
  bool hasName = code >= 0 && code <= TensorProto::DataType_MAX;
  return invalid("element type ",
                 hasName ? TensorProto::DataType_Name(static_cast<int>(code))
                         : absl::StrCat(code),
                 " is not supported");
}

int importer::encodeElementType(ElementType type) {
  return std::ranges::find(kTypeCodes, type,
                           &std::pair<int, ElementType>::second)
      ->first;
}

/// Whether `path` is below `folder`. Both are real paths.
static bool isBelow(StringRef path, StringRef folder) {
  return std::mismatch(sys::path::begin(folder), sys::path::end(folder),
                       sys::path::begin(path), sys::path::end(path))
             .first == sys::path::end(folder);
}

static absl::StatusOr<std::string> findExternalFile(const std::string &location,
                                                    StringRef modelPath) {
  auto outside = [&] {
    return invalid("external data '", location,
                   "' is outside the model's folder");
  };
  SmallString<128> relative(location);
  sys::path::remove_dots(relative, /*remove_dot_dot=*/true);
  if (modelPath.empty() || sys::path::is_absolute(relative) ||
      *sys::path::begin(relative) == "..")
    return outside();

  SmallString<128> path(sys::path::parent_path(modelPath)), folder, file, model;
  if (path.empty())
    path = ".";
  std::error_code error = sys::fs::real_path(path, folder);
  sys::path::append(path, relative);
  if (!error)
    error = sys::fs::real_path(path, file);
  if (error)
    return invalid("cannot read external data '", location,
                   "': ", error.message());
  // Download caches link both a model and its data to one other folder.
  if (isBelow(file, folder) || (!sys::fs::real_path(modelPath, model) &&
                                isBelow(file, sys::path::parent_path(model))))
    return std::string(file);
  return outside();
}

static absl::StatusOr<Tensor> readExternalData(const TensorProto &proto,
                                               ElementType type,
                                               const Shape &shape,
                                               StringRef modelPath) {
  std::string location;
  uint64_t needed = product(shape) * byteWidth(type);
  uint64_t offset = 0, length = needed;
  for (const onnx::StringStringEntryProto &entry : proto.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" && value.getAsInteger(10, offset)) ||
             (key == "length" && value.getAsInteger(10, length)))
      return invalid("external data has an invalid ", entry.key(), " '",
                     entry.value(), "'");
  }
  if (location.empty())
    return invalid("external data has no location");
  if (length != needed)
    return invalid(toString(type), " data of shape ", toString(shape),
                   " takes ", needed, " bytes, but there are ", length);

  absl::StatusOr<std::string> path = findExternalFile(location, modelPath);
  if (!path.ok())
    return path.status();
  sys::fs::file_status status;
  if (sys::fs::status(*path, status) || !sys::fs::is_regular_file(status))
    return invalid("external data '", location, "' is not a regular file");
  if (offset > status.getSize() || length > status.getSize() - offset)
    return invalid("external data '", location, "' is truncated: it has ",
                   status.getSize(), " bytes, too few for ", length,
                   " at offset ", offset);
  // It is not mapped, as the file may be written while the tensor lives.
  auto buffer =
      MemoryBuffer::getFileSlice(*path, length, offset, /*IsVolatile=*/true);
  if (!buffer)
    return invalid("cannot read external data '", location,
                   "': ", buffer.getError().message());
  const char *bytes = (*buffer)->getBufferStart();
  return Tensor::sharing(type, shape, bytes, length, std::move(*buffer));
}

/// A typed field holds each element in the low bytes of an entry.
template <typename Field>
static absl::StatusOr<Tensor> readField(const Field &field, ElementType type,
                                        const Shape &shape) {
  if (field.size() != product(shape))
    return invalid("shape ", toString(shape), " takes ", product(shape),
                   " elements, but there are ", field.size());
  Tensor tensor(type, shape);
  int64_t width = byteWidth(type);
  for (auto [index, entry] : enumerate(field)) {
    if (type == ElementType::Bool)
      tensor.data()[index] = entry != 0;
    else
      std::memcpy(tensor.data() + index * width, &entry, width);
  }
  return tensor;
}

static absl::StatusOr<Shape> decodeShape(const TensorProto &proto) {
  Shape shape(proto.dims().begin(), proto.dims().end());
  if (!isStatic(shape))
    return invalid("the shape has a negative size");
  if (absl::Status status = checkShape(shape); !status.ok())
    return status;
  if (proto.has_segment())
    return invalid("a tensor in segments is not supported");
  return shape;
}

static absl::StatusOr<Tensor> readData(const TensorProto &proto,
                                       ElementType type, const Shape &shape,
                                       StringRef modelPath) {
  if (proto.data_location() == TensorProto::EXTERNAL)
    return readExternalData(proto, type, shape, modelPath);
  if (const std::string &raw = proto.raw_data(); !raw.empty())
    return Tensor::fromBytes(type, shape, raw.data(), raw.size());
  switch (type) {
  case ElementType::F32:
    return readField(proto.float_data(), type, shape);
  case ElementType::F64:
    return readField(proto.double_data(), type, shape);
  case ElementType::I64:
    return readField(proto.int64_data(), type, shape);
  default:
    return readField(proto.int32_data(), type, shape);
  }
}

absl::StatusOr<Tensor> importer::decodeTensor(const TensorProto &proto,
                                              StringRef modelPath) {
  absl::StatusOr<ElementType> type = decodeElementType(proto.data_type());
  absl::StatusOr<Shape> shape = type.ok() ? decodeShape(proto) : type.status();
  return shape.ok() ? readData(proto, *type, *shape, modelPath)
                    : shape.status();
}

absl::StatusOr<Tensor> importer::takeTensor(TensorProto &proto,
                                            StringRef modelPath) {
  absl::StatusOr<ElementType> type = decodeElementType(proto.data_type());
  absl::StatusOr<Shape> shape = decodeShape(proto);
  if (!type.ok() || !shape.ok() || proto.raw_data().empty() ||
      proto.data_location() == TensorProto::EXTERNAL)
    return decodeTensor(proto, modelPath);
  std::shared_ptr<const std::string> raw(proto.release_raw_data());
  return Tensor::sharing(*type, *shape, raw->data(), raw->size(), raw);
}

bool importer::hasFourBits(const TensorProto &proto) {
  return proto.data_type() == kUInt4 || proto.data_type() == kInt4;
}

absl::StatusOr<Tensor> importer::decodeFourBits(const TensorProto &proto,
                                                StringRef modelPath) {
  absl::StatusOr<Shape> shape = decodeShape(proto);
  if (!shape.ok())
    return shape.status();
  int64_t count = product(*shape);
  const absl::StatusOr<Tensor> pairs =
      readData(proto, ElementType::U8, {divCeil(count, 2)}, modelPath);
  if (!pairs.ok())
    return invalid("with two elements in each byte, ",
                   pairs.status().message());
  bool isSigned = proto.data_type() == kInt4;
  Tensor tensor(isSigned ? ElementType::I8 : ElementType::U8, *shape);
  const char *from = pairs->data();
  char *to = tensor.data();
  int sign = isSigned ? 8 : 0;
  for (int64_t i = 0; i < count; ++i)
    to[i] =
        static_cast<char>((((from[i / 2] >> (i % 2 * 4)) & 15) ^ sign) - sign);
  return tensor;
}

absl::StatusOr<Tensor> importer::parseTensorProto(StringRef contents) {
  TensorProto proto;
  if (contents.size() > INT_MAX ||
      !proto.ParseFromArray(contents.data(),
                            static_cast<int>(contents.size())) ||
      !proto.has_data_type())
    return invalid("this is not an ONNX tensor, or it is truncated");
  return decodeTensor(proto, /*modelPath=*/"");
}

absl::StatusOr<std::string> importer::serializeTensorProto(const Tensor &tensor,
                                                           StringRef name) {
  TensorProto proto;
  proto.set_name(name.str());
  proto.set_data_type(encodeElementType(tensor.type()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  proto.mutable_raw_data()->append(tensor.data(), tensor.byteSize());
  if (proto.ByteSizeLong() > INT_MAX)
    return invalid("a .pb file holds at most 2 GiB; use .npy");
  return proto.SerializeAsString();
}
