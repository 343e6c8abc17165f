//===- LayoutText.cpp - Reading and writing layouts -----------------------===//

#include "relayout/lib/Layout.h"

#include "lib/Support.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

using namespace relayout;

static constexpr int64_t kMaxBlock = 4096;

/// The letters of the logical axes, in order. Spatial letters end with `W`.
static std::string getLetters(Layout::Notation notation, size_t rank) {
  std::string leading = notation == Layout::Notation::Data     ? "NC"
                        : notation == Layout::Notation::Kernel ? "OI"
                                                               : "GOI";
  if (notation == Layout::Notation::Data && rank == 1)
    return "C";
  if (rank <= leading.size())
    return leading.substr(0, rank);
  std::string spatial = "QRSTDHW";
  size_t count = std::min(rank - leading.size(), spatial.size());
  return leading + spatial.substr(spatial.size() - count);
}

char Layout::letter(int axis) const {
  return getLetters(letters, rank())[axis];
}

std::string Layout::name() const {
  std::string text, all = getLetters(letters, rank());
  for (auto [axis, size] : dimensions) {
    if (size)
      absl::StrAppend(&text, size);
    text += size ? absl::ascii_tolower(all[axis]) : all[axis];
  }
  return text;
}

std::string Layout::str() const {
  std::string text = name();
  for (int axis = 0; axis < rank(); ++axis)
    if (padding(axis))
      absl::StrAppend(&text, ", pad ", std::string(1, letter(axis)), " = ",
                      padding(axis));
  return text;
}

static absl::StatusOr<std::vector<Layout::Dim>>
parseDims(absl::string_view name, const std::string &letters) {
  std::vector<Layout::Dim> dims;
  std::string seen;
  while (!name.empty()) {
    size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits == name.size())
      return invalid("block size ", name, " has no axis after it");
    char letter = name[digits];
    std::string quoted =
        absl::StrCat("'", absl::CHexEscape(name.substr(digits, 1)), "'");
    size_t axis = letters.find(absl::ascii_toupper(letter));
    if (axis == std::string::npos)
      return invalid(quoted, " is not one of the axes ", letters);
    if (absl::ascii_islower(letter) != (digits > 0))
      return invalid(quoted, digits ? " must be lower case after a block size"
                                    : " needs a block size before it");
    if (std::ranges::count(seen, letter) > (digits ? 1 : 0))
      return invalid(quoted,
                     digits ? " appears three times" : " appears twice");
    if (digits && seen.find(letters[axis]) == std::string::npos)
      return invalid("block ", quoted, " must come after its axis");
    int64_t size = 0;
    if (digits && (!absl::SimpleAtoi(name.substr(0, digits), &size) ||
                   size < 1 || size > kMaxBlock))
      return invalid("block size ", name.substr(0, digits),
                     " must be from 1 to ", kMaxBlock);
    seen += letter;
    dims.push_back({static_cast<int>(axis), size});
    name.remove_prefix(digits + 1);
  }
  return dims;
}

absl::StatusOr<Layout> Layout::parse(std::string_view text) {
  absl::string_view whole(text.data(), text.size());
  auto fail = [&](const auto &...cause) {
    return invalid("invalid layout '", absl::CHexEscape(whole),
                   "': ", cause...);
  };
  std::vector<absl::string_view> clauses = absl::StrSplit(whole, ',');
  absl::string_view name = absl::StripAsciiWhitespace(clauses[0]);
  auto rank = std::ranges::count_if(name, absl::ascii_isupper);
  if (rank > kMaxRank)
    return fail("it has more than ", kMaxRank, " axes");

  Layout layout;
  if (name.find('G') != absl::string_view::npos)
    layout.letters = Notation::GroupedKernel;
  else if (name.find_first_of("OI") != absl::string_view::npos)
    layout.letters = Notation::Kernel;
  std::string letters = getLetters(layout.letters, rank);
  absl::StatusOr<std::vector<Dim>> dims = parseDims(name, letters);
  if (!dims.ok())
    return fail(dims.status().message());
  layout.dimensions = *dims;
  layout.paddings.assign(rank, 0);

  for (size_t i = 1; i < clauses.size(); ++i) {
    absl::string_view clause = absl::StripAsciiWhitespace(clauses[i]);
    bool isPad = absl::ConsumePrefix(&clause, "pad ");
    std::pair<absl::string_view, absl::string_view> sides =
        absl::StrSplit(clause, absl::MaxSplits('=', 1));
    std::string axisName(absl::StripAsciiWhitespace(sides.first));
    int64_t padding = 0;
    if (!isPad || axisName.size() != 1 ||
        !absl::SimpleAtoi(sides.second, &padding))
      return fail("expected a clause such as 'pad C = 8'");
    auto axis = static_cast<int>(letters.find(axisName));
    if (axis < 0 || !layout.isBlocked(axis))
      return fail("only a blocked axis can be padded");
    if (layout.paddings[axis])
      return fail("axis ", axisName, " is padded twice");
    if (padding < 0 || padding >= layout.block(axis))
      return fail("padding (", padding, ") must be from 0 to ",
                  layout.block(axis) - 1);
    layout.paddings[axis] = padding;
  }
  return layout;
}
