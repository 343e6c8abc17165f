//===- Table.h - Text in aligned columns ------------------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_TABLE_H
#define RELAYOUT_TOOLS_DRIVER_TABLE_H

#include "llvm/Support/raw_ostream.h"

#include <vector>

namespace relayout {

/// The first row is the heading.
using Table = std::vector<std::vector<std::string>>;

/// Prints nothing for a heading alone. With `fits`, it shortens the last column
/// to the terminal's width, or to 80. Columns of numbers align to the right.
void printTable(llvm::raw_ostream &os, const Table &table, bool fits);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_TABLE_H
