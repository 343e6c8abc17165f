//===- CpuMachine.h - A processor, as a row of data -------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_MACHINE_CPUMACHINE_H
#define RELAYOUT_LIB_MACHINE_CPUMACHINE_H

#include "lib/machine/DotInstructions.h"

namespace relayout {

struct FittedCosts {
#define RELAYOUT_COST(name, value) double name = (value);
#include "lib/machine/FittedCosts.def"
};

/// What one core can start in each cycle, and the cycles that an FMA takes.
struct IssueRates {
  double vectorOps, loads, instructions;
  double latency;
};

/// What the processors that take the same object files have in common.
struct Architecture {
  /// That for which this program was built.
  static const Architecture &getHost();

  /// The first word of its triple, and its name in Debian's cross tools.
  std::string_view name, debianName;
  /// Whether its ABI has a section and a code model for data that lies far from
  /// the code.
  bool hasLargeData = false;
};

struct CpuMachine {
  /// The rows of the table, in which each is better than those before it that
  /// run on the same processor.
  static absl::Span<const CpuMachine> getAll();
  /// The row of that name. `host` is the best that this processor runs, with
  /// its own cache sizes.
  static absl::StatusOr<CpuMachine> get(std::string_view name);
  /// The machine whose instructions run the schedules of this one.
  CpuMachine limitedToAvx2(bool isLimited) const;
  bool runsHere() const;
  /// Those of `dots` that take such weights.
  std::vector<const DotInstruction *> getDots(ElementType weights) const;

  /// As `--target` has it.
  std::string_view name;
  /// The row that it extends, or else its own name. The two share schedules and
  /// tuning records, and code that uses no extension asks only for that one.
  std::string_view family;
  /// If set, a library also holds code for this row, which shares its layouts.
  std::string_view fallback;
  /// The target that plans for IREE on it, if that has been measured.
  std::string_view underIree;

  const Architecture *architecture;
  /// What LLVM calls the processor, and its extensions.
  std::string_view cpu, features;
  /// What a model asks `runtime::cpuSupports` for, and the same in words.
  int64_t isa;
  std::string_view needs;

  /// The f32 lanes of a vector register.
  int64_t lanes;
  int64_t registers;
  /// The blocks of channels that are worth trying, from the widest.
  Shape blocks;
  /// Whether a product takes one factor from any lane of a register, so that
  /// one load serves several steps of a sum.
  bool multipliesByLane = false;
  int64_t l1Bytes, l2Bytes, l3Bytes = 16 << 20;
  IssueRates rates;
  /// The instructions for products of narrow integers, from the best. The last
  /// for each type takes any weights.
  std::vector<const DotInstruction *> dots;
  FittedCosts costs;
};

} // namespace relayout

#endif // RELAYOUT_LIB_MACHINE_CPUMACHINE_H
