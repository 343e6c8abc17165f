//===- Nesting.cpp - A limit on how deep text nests -----------------------===//

#include "lib/text/Nesting.h"
#include "lib/Support.h"

#include "absl/strings/ascii.h"

using namespace relayout;

/// The offset of the last character of the string or comment that starts at
/// `offset`, or `offset` itself if none does.
static size_t skipOpaque(std::string_view text, size_t offset) {
  if (text.substr(offset, 2) == "//")
    return std::min(text.find('\n', offset), text.size());
  if (text[offset] != '"')
    return offset;
  for (++offset; offset < text.size() && text[offset] != '"'; ++offset)
    offset += text[offset] == '\\';
  return offset;
}

absl::Status relayout::checkNesting(std::string_view text) {
  constexpr std::string_view kOpening = "([{<", kClosing = ")]}>";
  std::string open;
  size_t signs = 0;
  for (size_t i = 0; i < text.size(); i = skipOpaque(text, i) + 1) {
    char next = text[i];
    // `<=` opens nothing, and `->` closes nothing.
    if (kOpening.find(next) != std::string_view::npos &&
        text.substr(i, 2) != "<=")
      open.push_back(next);
    else if (size_t kind = kClosing.find(next);
             kind != std::string_view::npos && open.ends_with(kOpening[kind]) &&
             !(next == '>' && signs))
      open.pop_back();
    if (!absl::ascii_isspace(next))
      signs = next == '-' ? signs + 1 : 0;
    if (open.size() + signs > kMaxNesting)
      return invalid("line ", std::ranges::count(text.substr(0, i), '\n') + 1,
                     " nests past the limit of ", kMaxNesting, " levels");
  }
  return absl::OkStatus();
}
