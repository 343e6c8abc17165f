//===- WeightSection.h - The weights within an ELF file ---------*- C++ -*-===//
//
// An assembler and a linker each hold several copies of what they are given. So
// they get a section of a few bytes, with symbols that reach far past its end.
// The weights are then appended to their output, whose headers are pointed
// there.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_PASSES_EMIT_WEIGHTSECTION_H
#define RELAYOUT_PASSES_EMIT_WEIGHTSECTION_H

#include "lib/machine/CpuMachine.h"
#include "passes/emit/Weights.h"

namespace relayout {

class WeightSection {
public:
  WeightSection(const Weights &weights, const Architecture &architecture);

  /// An object file with the weights and their symbols.
  void writeObject(llvm::raw_ostream &os) const;

  /// Whether a linker may put the section after all others in memory.
  bool mayComeLast() const { return architecture.hasLargeData; }
  /// An object file with the symbols alone.
  void writeStandIn(llvm::raw_ostream &os) const { os << object; }
  /// Adds the weights to the shared library at `path`, which was linked with
  /// the stand-in. False if something in it lies where they would.
  absl::StatusOr<bool> fill(llvm::StringRef path) const;

private:
  void append(llvm::raw_ostream &os, llvm::StringRef file) const;

  const Weights &weights;
  const Architecture &architecture;
  /// The linker keeps large data apart, so that code and its small data stay
  /// within 2 GiB.
  llvm::StringRef name;
  std::string object;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_WEIGHTSECTION_H
