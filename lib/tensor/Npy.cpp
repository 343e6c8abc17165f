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

using namespace relayout;

static constexpr absl::string_view kMagic = "\x93NUMPY";

static constexpr std::array<std::pair<absl::string_view, ElementType>, 7>
    kTypeCodes{{{"b1", ElementType::Bool},
                {"u1", ElementType::U8},
                {"i4", ElementType::I32},
                {"i8", ElementType::I64},
                {"f2", ElementType::F16},
                {"f4", ElementType::F32},
                {"f8", ElementType::F64}}};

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
  absl::string_view descr = findValue(header, "descr");
  descr = descr.substr(0, descr.find(','));
  const auto *code = std::ranges::find_if(kTypeCodes, [&](const auto &entry) {
    return descr.size() == 5 && descr.substr(2, 2) == entry.first;
  });
  if (code == kTypeCodes.end())
    return invalid("the .npy element type ",
                   absl::CHexEscape(absl::ClippedSubstr(descr, 1, 3)),
                   " is not supported");
  absl::StatusOr<Shape> shape = parseShape(findValue(header, "shape"));
  if (!shape.ok())
    return shape.status();
  absl::StatusOr<Tensor> tensor =
      Tensor::fromBytes(code->second, *shape, rest.data(), rest.size());
  if (!tensor.ok())
    return tensor;

  int64_t width = byteWidth(tensor->type());
  if (descr[1] == '>')
    for (int64_t i = 0; i < tensor->byteSize(); i += width)
      std::reverse(tensor->data() + i, tensor->data() + i + width);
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
