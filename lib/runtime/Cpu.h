//===- Cpu.h - Which instructions this processor runs -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_CPU_H
#define RELAYOUT_LIB_RUNTIME_CPU_H

#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace relayout::runtime {

enum class Isa : uint8_t { Avx2, Avx512, Avx2Vnni, Avx512Vnni };

/// Whether both the processor and the operating system support all that code
/// for `isa` may use, which is the level x86-64-v3 or x86-64-v4, and perhaps
/// VNNI at that width.
inline bool cpuSupports(Isa isa) {
#ifndef __x86_64__
  return false;
#else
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
  if ((isa == Isa::Avx2Vnni && !hasAll(Leaf(7, 1).eax, bit_AVXVNNI)) ||
      (isa == Isa::Avx512Vnni && !hasAll(structured.ecx, bit_AVX512VNNI)))
    return false;
  if (isa == Isa::Avx2 || isa == Isa::Avx2Vnni)
    return hasAll(saved, kYmmState);
  return hasAll(saved, kZmmState) &&
         hasAll(structured.ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD |
                                    bit_AVX512BW | bit_AVX512VL);
#endif
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_CPU_H
