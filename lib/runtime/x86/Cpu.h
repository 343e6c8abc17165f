//===- Cpu.h - What depends on an x86 processor -----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_X86_CPU_H
#define RELAYOUT_LIB_RUNTIME_X86_CPU_H

#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#include <xmmintrin.h>
#endif

namespace relayout::runtime {

inline constexpr int64_t kAvx2 = 0, kAvx512 = 1, kAvx2Vnni = 2, kAvx512Vnni = 3;

#ifdef __x86_64__
/// How a thread rounds, and what it does with denormals and exceptions.
using FloatMode = uint32_t;
/// It rounds to the nearest, keeps denormals, and traps nothing.
inline constexpr FloatMode kStandardFloatMode = 0x1f80;
inline FloatMode getFloatMode() { return _mm_getcsr(); }
inline void setFloatMode(FloatMode mode) { _mm_setcsr(mode); }

/// Tells the processor that this thread is only waiting.
inline void pauseSpinning() { _mm_pause(); }

/// Whether both the processor and the operating system support all that code
/// for `isa` may use, which is the level x86-64-v3 or x86-64-v4, and perhaps
/// VNNI at that width.
inline bool cpuSupports(int64_t isa) {
  struct Leaf {
    explicit Leaf(unsigned number, unsigned part = 0) {
      __get_cpuid_count(number, part, &eax, &ebx, &ecx, &edx);
    }
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  };
  auto hasAll = [](unsigned bits, unsigned needed) {
    return (bits & needed) == needed;
  };
  Leaf basic(1), structured(7), extended(0x80000001);
  if (!hasAll(basic.ecx, bit_SSE3 | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B |
                             bit_SSE4_1 | bit_SSE4_2 | bit_MOVBE | bit_POPCNT |
                             bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C) ||
      !hasAll(structured.ebx, bit_BMI | bit_AVX2 | bit_BMI2) ||
      !hasAll(extended.ecx, bit_LAHF_LM | bit_LZCNT))
    return false;

  // The registers that the operating system saves when it switches threads.
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;
  unsigned saved = 0;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  if ((isa == kAvx2Vnni && !hasAll(Leaf(7, 1).eax, bit_AVXVNNI)) ||
      (isa == kAvx512Vnni && !hasAll(structured.ecx, bit_AVX512VNNI)))
    return false;
  if (isa == kAvx2 || isa == kAvx2Vnni)
    return hasAll(saved, kYmmState);
  return isa <= kAvx512Vnni && hasAll(saved, kZmmState) &&
         hasAll(structured.ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD |
                                    bit_AVX512BW | bit_AVX512VL);
}
#endif

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_X86_CPU_H
