//===- Cpu.h - Which instructions this processor runs -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_CPU_H
#define RELAYOUT_LIB_RUNTIME_CPU_H

#include <cstdint>

namespace relayout::runtime {

enum class Isa : uint8_t { Avx2, Avx512 };

/// Whether both the processor and the operating system support `isa`.
inline bool cpuSupports(Isa isa) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    return false;
  return isa == Isa::Avx2 || (__builtin_cpu_supports("avx512f") &&
                              __builtin_cpu_supports("avx512vl") &&
                              __builtin_cpu_supports("avx512bw") &&
                              __builtin_cpu_supports("avx512dq"));
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_CPU_H
