//===- Cpu.h - What depends on an AArch64 processor -------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_AARCH64_CPU_H
#define RELAYOUT_LIB_RUNTIME_AARCH64_CPU_H

#include <cstdint>

#ifdef __aarch64__
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace relayout::runtime {

/// These differ from the numbers of every other architecture.
inline constexpr int64_t kNeon = 16, kNeonDotProd = 17, kNeonI8mm = 18;

#ifdef __aarch64__
/// How a thread rounds, and what it does with denormals and exceptions.
using FloatMode = uint64_t;
/// It rounds to the nearest, keeps denormals, and traps nothing.
inline constexpr FloatMode kStandardFloatMode = 0;
inline FloatMode getFloatMode() {
  FloatMode mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void setFloatMode(FloatMode mode) {
  // Writing it may drain the pipeline, and a worker does so for each kernel.
  if (mode != getFloatMode())
    asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

/// Delays a thread that is only waiting. Most cores ignore `yield`.
inline void pauseSpinning() { asm volatile("isb"); }

inline bool cpuSupports(int64_t isa) {
  bool hasDots = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
  bool hasMatrices = getauxval(AT_HWCAP2) & HWCAP2_I8MM;
  return isa == kNeon || (isa == kNeonDotProd && hasDots) ||
         (isa == kNeonI8mm && hasDots && hasMatrices);
}
#endif

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_AARCH64_CPU_H
