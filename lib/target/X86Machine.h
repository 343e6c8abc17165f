//===- X86Machine.h - The capabilities of an x86 processor ------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_X86MACHINE_H
#define RELAYOUT_LIB_TARGET_X86MACHINE_H

#include "absl/status/statusor.h"

#include <cstdint>
#include <string>
#include <string_view>

namespace relayout {

/// The bytes whose products one lane of an integer dot product sums.
inline constexpr int64_t kDotBytes = 4;

/// How a vector of such sums is computed.
enum class DotMethod : uint8_t {
  /// `vpdpbusd`.
  Vnni,
  /// `vpmaddubsw`, whose sums of two products saturate at 16 bits.
  Pairs,
  /// `vpmaddwd` on bytes that are widened first.
  Widened,
};

/// The instructions for one vector, and the registers that they need besides.
inline std::pair<double, int64_t> getDotCost(DotMethod method) {
  if (method == DotMethod::Vnni)
    return {1, 0};
  return method == DotMethod::Pairs ? std::pair(3, 2) : std::pair(4, 5);
}

struct X86Machine {
  /// The target with code for both machines, in the layouts of the wider one.
  static constexpr std::string_view kFleet = "x86";

  /// `x86-avx2` or `x86-avx512`.
  std::string name;
  /// The f32 lanes of a vector register.
  int64_t lanes;
  int64_t registers;
  int64_t l1Bytes;
  int64_t l2Bytes;
  /// Whether one instruction sums products of bytes, at this vector width.
  bool hasVnni = false;

  bool hasAvx512() const { return lanes == 16; }

  /// The machine `x86-avx512`, or else `x86-avx2`.
  static X86Machine withVectors(bool hasAvx512);
  /// `x86-avx2` and `x86-avx512` are the same everywhere, and so is each with
  /// `-vnni`. `host` is the best of them that this processor runs, with its own
  /// cache sizes.
  static absl::StatusOr<X86Machine> get(std::string_view name);
};

/// This processor. It is the only code outside the x86 back end that depends on
/// what it is built for.
absl::StatusOr<X86Machine> probeHost();

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_X86MACHINE_H
