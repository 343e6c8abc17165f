//===- Npy.cpp - NumPy's .npy format --------------------------------------===//

#include "lib/tensor/Npy.h"

#include "lib/Support.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include <array>
#include <cstring>
#include <ranges>

using namespace relayout;

static constexpr absl::string_view kMagic = "\x93NUMPY";

static constexpr std::array<std::pair<absl::string_view, ElementType>, 8>
    kTypeCodes{{{"b1", ElementType::Bool},
                {"u1", ElementType::U8},
                {"i1", ElementType::I8},
                {"i4", ElementType::I32},
                {"i8", ElementType::I64},
                {"f2", ElementType::F16},
                {"f4", ElementType::F32},
                {"f8", ElementType::F64}}};

/// The integers that no element type holds as they are stored.
static constexpr std::array<absl::string_view, 4> kWidenedCodes{"i2", "u2",
                                                                "u4", "u8"};

/// The header is a Python dictionary. Returns its text from the value of `key`.
static absl::string_view findValue(absl::string_view header,
                                   absl::string_view key) {
  size_t colon = header.find(':', header.find(key));
  if (colon == absl::string_view::npos)
    return {};
  return absl::StripLeadingAsciiWhitespace(header.substr(colon + 1));
}

static absl::StatusOr<Shape> parseShape(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "(") || !absl::StrContains(text, ')'))
    return invalid("the .npy header has no shape");
  Shape shape;
  for (absl::string_view extent : absl::StrSplit(text.substr(0, text.find(')')),
                                                 ',', absl::SkipWhitespace()))
    if (!absl::SimpleAtoi(absl::StripSuffix(extent, "L"),
                          &shape.emplace_back()))
      return invalid("the .npy header has an invalid shape");
  return shape;
}

static Tensor fromColumnMajor(const Tensor &stored) {
  const Shape &shape = stored.shape();
  Shape strides = rowMajorStrides(Shape(shape.rbegin(), shape.rend()));
  int64_t width = byteWidth(stored.type());
  Tensor tensor(stored.type(), shape);
  char *next = tensor.data();
  forEachIndex(shape, [&](const Shape &index) {
    int64_t offset = std::inner_product(index.begin(), index.end(),
                                        strides.rbegin(), int64_t{0});
    next = std::copy_n(stored.data() + offset * width, width, next);
  });
  return tensor;
}

/// Reads little-endian integers with one of `kWidenedCodes` as int64.
static absl::StatusOr<Tensor> widen(absl::string_view code, const Shape &shape,
                                    absl::string_view bytes) {
  int64_t width = code[1] - '0';
  if (!isStatic(shape) || !isWithinLimit(shape) ||
      std::ssize(bytes) != product(shape) * width)
    return invalid(bytes.size(), " bytes are not the data of shape ",
                   toString(shape), " and type ", code);
  Tensor tensor(ElementType::I64, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    int64_t value = 0, unused = 64 - 8 * width;
    std::memcpy(&value, bytes.data() + i * width, width);
    if (code[0] == 'i')
      value = value << unused >> unused;
    else if (value < 0)
      return invalid(static_cast<uint64_t>(value), " does not fit in int64");
    tensor.setInteger(i, value);
  }
  return tensor;
}

/// `code` is a kind and a width in bytes, such as `f4`.
static absl::StatusOr<Tensor> decode(absl::string_view code, const Shape &shape,
                                     absl::string_view bytes) {
  for (auto [known, type] : kTypeCodes)
    if (code == known)
      return Tensor::fromBytes(type, shape, bytes.data(), bytes.size());
  return widen(code, shape, bytes);
}

absl::StatusOr<Tensor> relayout::parseNpy(std::string_view contents) {
  absl::string_view rest(contents.data(), contents.size());
  if (!absl::ConsumePrefix(&rest, kMagic))
    return invalid(absl::StartsWith(rest, "PK")
                       ? "this is a .npz archive; save one array as .npy"
                       : "this is not a .npy file");
  if (rest.size() < 6)
    return invalid("the .npy header is truncated");
  if (rest[0] < 1 || rest[0] > 3)
    return invalid(".npy version ", int{rest[0]}, " is not supported");
  size_t lengthBytes = rest[0] == 1 ? 2 : 4, length = 0;
  for (size_t i = 0; i < lengthBytes; ++i)
    length |= size_t{static_cast<uint8_t>(rest[2 + i])} << (8 * i);
  rest.remove_prefix(2 + lengthBytes);
  if (rest.size() < length)
    return invalid("the .npy header is truncated");
  absl::string_view header = rest.substr(0, length);
  rest.remove_prefix(length);

  // A type reads like '<f4': a quote, the byte order and a code.
  absl::string_view descr = absl::ClippedSubstr(findValue(header, "descr"), 1);
  descr = descr.substr(0, descr.find_first_of("'\""));
  absl::string_view code = absl::ClippedSubstr(descr, 1);
  if (!std::ranges::count(std::views::keys(kTypeCodes), code) &&
      !std::ranges::count(kWidenedCodes, code))
    return invalid("the .npy element type ",
                   absl::CHexEscape(descr.substr(0, 4)), " is not supported");
  absl::StatusOr<Shape> shape = parseShape(findValue(header, "shape"));
  if (!shape.ok())
    return shape.status();

  std::string swapped;
  if (descr[0] == '>') {
    swapped = std::string(rest);
    for (size_t i = 0, width = code[1] - '0'; i + width <= rest.size();
         i += width)
      std::reverse(&swapped[i], &swapped[i + width]);
    rest = swapped;
  }
  absl::StatusOr<Tensor> tensor = decode(code, *shape, rest);
  if (!tensor.ok())
    return tensor;
  if (absl::StartsWith(findValue(header, "fortran_order"), "True"))
    return fromColumnMajor(*tensor);
  return tensor;
}

std::string relayout::serializeNpy(const Tensor &tensor) {
  if (tensor.type() == ElementType::BF16)
    return serializeNpy(tensor.convertedTo(ElementType::F32));
  const auto *code = std::ranges::find_if(kTypeCodes, [&](const auto &entry) {
    return entry.second == tensor.type();
  });
  std::string header = absl::StrCat("{'descr': '<", code->first,
                                    "', 'fortran_order': False, 'shape': (");
  for (int64_t extent : tensor.shape())
    absl::StrAppend(&header, extent, ",");
  header += ")}";
  // The data starts on a 64-byte boundary, after a newline.
  constexpr int64_t kPrefix = 10;
  header.resize(roundUp(kPrefix + std::ssize(header) + 1, 64) - kPrefix, ' ');
  header.back() = '\n';

  std::string contents(kMagic);
  contents += {1, 0, static_cast<char>(header.size() & 0xff),
               static_cast<char>(header.size() >> 8)};
  return (contents + header).append(tensor.data(), tensor.byteSize());
}
