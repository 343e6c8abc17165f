//===- Tensor.cpp - Dense tensors in host memory --------------------------===//

#include "relayout/lib/Tensor.h"

#include "lib/Support.h"

#include <array>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <numbers>
#include <random>

using namespace relayout;

int64_t relayout::byteWidth(ElementType type) {
  constexpr std::array kWidths{1, 1, 4, 8, 2, 2, 4, 8, 1, 2};
  return kWidths[static_cast<size_t>(type)];
}

bool relayout::isFloat(ElementType type) {
  return type >= ElementType::F16 && type <= ElementType::F64;
}

const char *relayout::toString(ElementType type) {
  constexpr std::array kNames{"bool",    "uint8",    "int32",   "int64",
                              "float16", "bfloat16", "float32", "float64",
                              "int8",    "int16"};
  return kNames[static_cast<size_t>(type)];
}

template <typename T>
static T load(const char *address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
static void store(char *address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

template <typename T>
static T saturate(double value) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value))
    return 0;
  if (value >= static_cast<double>(Limits::max()))
    return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min()
                                                     : static_cast<T>(value);
}

/// Rounds to nearest even.
static uint16_t toBFloat16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value))
    return (bits >> 16) | 0x40;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

static double decode(ElementType type, const char *address) {
  switch (type) {
  case ElementType::Bool:
    return *address != 0;
  case ElementType::U8:
    return load<uint8_t>(address);
  case ElementType::I8:
    return load<int8_t>(address);
  case ElementType::I16:
    return load<int16_t>(address);
  case ElementType::I32:
    return load<int32_t>(address);
  case ElementType::I64:
    return static_cast<double>(load<int64_t>(address));
  case ElementType::F16:
    return static_cast<double>(load<_Float16>(address));
  case ElementType::BF16:
    return std::bit_cast<float>(uint32_t{load<uint16_t>(address)} << 16);
  case ElementType::F32:
    return load<float>(address);
  case ElementType::F64:
    break;
  }
  return load<double>(address);
}

static void encode(ElementType type, char *address, double value) {
  switch (type) {
  case ElementType::Bool:
    return store<uint8_t>(address, value != 0);
  case ElementType::U8:
  case ElementType::I8:
    return store(address, static_cast<uint8_t>(saturate<int64_t>(value)));
  case ElementType::I16:
    return store(address, saturate<int16_t>(value));
  case ElementType::I32:
    return store(address, saturate<int32_t>(value));
  case ElementType::I64:
    return store(address, saturate<int64_t>(value));
  case ElementType::F16:
    return store(address, static_cast<_Float16>(value));
  case ElementType::BF16:
    return store(address, toBFloat16(static_cast<float>(value)));
  case ElementType::F32:
    return store(address, static_cast<float>(value));
  case ElementType::F64:
    return store(address, value);
  }
}

double relayout::roundTo(ElementType type, double value) {
  std::array<char, sizeof(double)> bytes{};
  encode(type, bytes.data(), value);
  return decode(type, bytes.data());
}

Tensor::Tensor(ElementType type, Shape shape)
    : elementType(type), extents(std::move(shape)),
      storage(product(extents) * byteWidth(type)) {}

absl::StatusOr<Tensor> Tensor::fromBytes(ElementType type, const Shape &shape,
                                         const char *bytes, size_t size) {
  absl::StatusOr<Tensor> tensor = sharing(type, shape, bytes, size, nullptr);
  if (tensor.ok() && tensor->shared)
    tensor->unshare();
  return tensor;
}

absl::StatusOr<Tensor> Tensor::sharing(ElementType type, const Shape &shape,
                                       const char *bytes, size_t size,
                                       std::shared_ptr<const void> owner) {
  if (!isStatic(shape) || !isWithinLimit(shape))
    return invalid("shape ", toString(shape), " must have from 0 to ",
                   kMaxElements, " elements");
  size_t needed = product(shape) * byteWidth(type);
  if (size != needed)
    return invalid(toString(type), " data of shape ", toString(shape),
                   " takes ", needed, " bytes, but there are ", size);
  Tensor tensor(type, {0});
  tensor.extents = shape;
  tensor.shared = {std::move(owner), bytes};
  tensor.sharedSize = static_cast<int64_t>(size);
  if (type == ElementType::Bool ||
      reinterpret_cast<uintptr_t>(bytes) % byteWidth(type) != 0)
    tensor.unshare();
  if (type == ElementType::Bool)
    for (char &byte : tensor.storage)
      byte = byte ? 1 : 0;
  return tensor;
}

void Tensor::unshare() {
  storage.assign(shared.get(), shared.get() + sharedSize);
  shared = nullptr;
}

Tensor Tensor::random(ElementType type, const Shape &shape, uint64_t seed) {
  // The standard fixes an engine's output, but not a distribution's.
  std::mt19937_64 engine(seed);
  auto uniform = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  Tensor tensor(type, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!isFloat(type)) {
      bool isByte = type == ElementType::U8 || type == ElementType::I8;
      tensor.set(i, std::floor(uniform() * (isByte ? 256 : 2)));
      continue;
    }
    double radius = std::sqrt(-2 * std::log(1 - uniform()));
    tensor.set(i, radius * std::cos(2 * std::numbers::pi * uniform()));
  }
  return tensor;
}

double Tensor::get(int64_t offset) const {
  return decode(elementType, data() + offset * byteWidth(elementType));
}

int64_t Tensor::getInteger(int64_t offset) const {
  if (elementType == ElementType::I64)
    return load<int64_t>(data() + offset * byteWidth(elementType));
  return saturate<int64_t>(get(offset));
}

void Tensor::set(int64_t offset, double value) {
  encode(elementType, data() + offset * byteWidth(elementType), value);
}

void Tensor::setInteger(int64_t offset, int64_t value) {
  char *address = data() + offset * byteWidth(elementType);
  switch (elementType) {
  case ElementType::U8:
  case ElementType::I8:
    return store(address, static_cast<uint8_t>(value));
  case ElementType::I16:
    return store(address, static_cast<int16_t>(value));
  case ElementType::I32:
    return store(address, static_cast<int32_t>(value));
  case ElementType::I64:
    return store(address, value);
  case ElementType::F32:
    return store(address, static_cast<float>(value));
  default:
    return encode(elementType, address, static_cast<double>(value));
  }
}

/// Whole models are converted, for which a call for each element is too slow.
static void widenHalves(const Tensor &halves, char *floats) {
  const char *bytes = halves.data();
  for (int64_t i = 0, end = halves.size(); i < end; ++i) {
    uint32_t bits = load<uint16_t>(bytes + 2 * i), rest = (bits & 0x7fff) << 13;
    // In f32, the same bits are a number 2^112 times as small.
    uint32_t size =
        rest >= 0x7c00U << 13
            ? rest | 0x7f800000
            : std::bit_cast<uint32_t>(std::bit_cast<float>(rest) * 0x1p112F);
    store<uint32_t>(floats + 4 * i, size | (bits & 0x8000) << 16);
  }
}

Tensor Tensor::convertedTo(ElementType type) const {
  if (type == elementType)
    return *this;
  Tensor converted(type, extents);
  if (elementType == ElementType::F16 && type == ElementType::F32) {
    widenHalves(*this, converted.data());
    return converted;
  }
  for (int64_t i = 0; i < size(); ++i) {
    if (isFloat(elementType))
      converted.set(i, get(i));
    else
      converted.setInteger(i, getInteger(i));
  }
  return converted;
}

void Tensor::reshape(Shape shape) {
  assert(product(shape) == size() && "a reshape keeps the elements");
  extents = std::move(shape);
}

absl::Status relayout::checkClose(const Tensor &result,
                                  const Tensor &reference) {
  if (result.shape() != reference.shape())
    return invalid("shape ", toString(result.shape()), " differs from ",
                   toString(reference.shape()));
  if (!isFloat(reference.type())) {
    for (int64_t i = 0; i < result.size(); ++i)
      if (result.getInteger(i) != reference.getInteger(i))
        return invalid("element ", i, " is ", result.getInteger(i),
                       " instead of ", reference.getInteger(i));
    return absl::OkStatus();
  }

  double errorSquares = 0, squares = 0, largest = 0, worstError = 0;
  int64_t worst = 0;
  auto describe = [&](int64_t i) {
    return invalid("element ", i, " is ", result.get(i), " instead of ",
                   reference.get(i));
  };
  for (int64_t i = 0; i < result.size(); ++i) {
    double actual = result.get(i), expected = reference.get(i);
    if (!std::isfinite(actual) || !std::isfinite(expected)) {
      if (actual != expected && !(std::isnan(actual) && std::isnan(expected)))
        return describe(i);
      continue;
    }
    double error = std::abs(actual - expected);
    errorSquares += error * error;
    squares += expected * expected;
    largest = std::max(largest, std::abs(expected));
    if (error > worstError) {
      worstError = error;
      worst = i;
    }
  }
  double step = reference.type() == ElementType::F16    ? 0x1p-10
                : reference.type() == ElementType::BF16 ? 0x1p-7
                                                        : 0;
  if (worstError > (1e-3 + step) * largest + 1e-6)
    return describe(worst);
  if (std::sqrt(errorSquares) > (1e-4 + step) * std::sqrt(squares))
    return invalid("the relative error is ", std::sqrt(errorSquares / squares),
                   "; ", describe(worst).message());
  return absl::OkStatus();
}
