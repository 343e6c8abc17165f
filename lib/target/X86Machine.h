//===- X86Machine.h - The capabilities of an x86 processor ------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_X86MACHINE_H
#define RELAYOUT_LIB_TARGET_X86MACHINE_H

#include "absl/status/statusor.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace relayout {

struct X86Machine {
  /// `x86-avx2` or `x86-avx512`.
  std::string name;
  /// The f32 lanes of a vector register.
  int64_t lanes;
  int64_t registers;
  int64_t l1Bytes;
  int64_t l2Bytes;

  bool hasAvx512() const { return lanes == 16; }

  /// The machine `x86-avx512`, or else `x86-avx2`.
  static X86Machine withVectors(bool hasAvx512);
  /// `x86-avx2` and `x86-avx512` are the same everywhere. `host` is the better
  /// of them that this processor runs, with its own cache sizes.
  static absl::StatusOr<X86Machine> get(std::string_view name);
};

/// This processor. It is the only code outside the x86 back end that depends on
/// what it is built for.
absl::StatusOr<X86Machine> probeHost();

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_X86MACHINE_H
