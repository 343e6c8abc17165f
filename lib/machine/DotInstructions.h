//===- DotInstructions.h - The ways to add products to sums -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_MACHINE_DOTINSTRUCTIONS_H
#define RELAYOUT_LIB_MACHINE_DOTINSTRUCTIONS_H

#include "relayout/lib/Tensor.h"

#include "absl/types/span.h"

namespace relayout {

/// A way to add products to each lane of a vector of sums. It may take several
/// of a processor's instructions.
struct DotInstruction {
  /// Every row of the table. Tuning records name a row by its place there, so
  /// new ones go last.
  static absl::Span<const DotInstruction> getAll();
  /// Null if no row has this name.
  static const DotInstruction *find(std::string_view name);
  int32_t getNumber() const { return this - getAll().data(); }

  int64_t getWordBytes() const { return depth * byteWidth(weights); }
  /// Whether its sums are exact, given a `Contraction::largestPair`.
  bool isExactFor(std::optional<int64_t> pair) const {
    return steps == 1 && (!largestPair || (pair && pair <= largestPair));
  }

  std::string_view name;
  /// The types of its factors.
  ElementType data = ElementType::U8, weights = ElementType::I8;
  /// The products for each lane. Their factors lie side by side, as a *word*.
  int64_t depth = 1;
  /// The fewest lanes that it has.
  int64_t columns = 1;
  /// The rows of data that it multiplies by the same weights at once.
  int64_t rows = 1;
  /// The instructions for one vector, and the registers that they need besides.
  double work = 1;
  int64_t scratchRegisters = 0;
  /// If set, the weights must be constant, and no two neighbours may sum to
  /// more than this in size.
  std::optional<int64_t> largestPair;
  /// The steps of a sum whose products it adds in 16 bits. The limit is then
  /// for all the weights of one sign that meet there.
  int64_t steps = 1;
  /// If it belongs to an extension, how the name of LLVM's intrinsic starts.
  std::string_view extension;
  /// Why it was chosen, as a remark says it after the name.
  std::string_view reason;
};

} // namespace relayout

#endif // RELAYOUT_LIB_MACHINE_DOTINSTRUCTIONS_H
