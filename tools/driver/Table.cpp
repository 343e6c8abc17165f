//===- Table.cpp - Text in aligned columns --------------------------------===//

#include "tools/driver/Table.h"

#include "tools/driver/Diagnostics.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace relayout;

/// Both ends of a node's name tell it from others, so the middle goes.
static std::string shorten(StringRef text, size_t width) {
  constexpr size_t kNarrowest = 16;
  width = std::max(width, kNarrowest);
  if (text.size() <= width)
    return text.str();
  auto isWithinCharacter = [](char byte) { return (byte & 0xc0) == 0x80; };
  size_t head = width / 3;
  while (head > 0 && isWithinCharacter(text[head]))
    --head;
  return (text.take_front(head) + "..." +
          text.take_back(width - head - 3).drop_while(isWithinCharacter))
      .str();
}

void relayout::printTable(raw_ostream &os, const Table &table, bool fits) {
  // One long name must not push every other row to the right.
  constexpr size_t kWidest = 48, kDefaultColumns = 80;
  if (table.size() == 1)
    return;
  std::vector<size_t> widths(table.front().size());
  for (const std::vector<std::string> &row : table)
    for (auto [width, cell] : zip(widths, row))
      if (cell.size() <= kWidest)
        width = std::max(width, cell.size());
  auto holdsNumbers = [&](size_t column) {
    return all_of(drop_begin(table), [&](const std::vector<std::string> &row) {
      return row[column].find_first_not_of("0123456789.%") == std::string::npos;
    });
  };
  SmallVector<bool> areNumbers =
      map_to_vector(seq(widths.size()), holdsNumbers);
  size_t columns = sys::Process::StandardOutColumns();
  if (!columns)
    columns = kDefaultColumns;
  for (const std::vector<std::string> &row : table) {
    std::string line;
    raw_string_ostream stream(line);
    for (auto [column, cell] : enumerate(row)) {
      std::string text = escapeControls(cell);
      stream << "  ";
      if (fits && column + 1 == row.size())
        text = shorten(text, columns - std::min(columns, line.size()));
      stream << (areNumbers[column] ? right_justify
                                    : left_justify)(text, widths[column]);
    }
    os << StringRef(line).rtrim() << '\n';
  }
}
