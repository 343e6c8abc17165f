//===- Common.h - What all run-time support shares --------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_COMMON_H
#define RELAYOUT_LIB_RUNTIME_COMMON_H

#include <cstdint>
#include <ctime>
#include <xmmintrin.h>

// Several models can share one program, each with a copy of this file.
#define RELAYOUT_SUPPORT __attribute__((weak, visibility("hidden")))
#define RELAYOUT_SUPPORT_CLASS [[gnu::abi_tag("v2"), gnu::visibility("hidden")]]

namespace relayout::runtime {

inline double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) +
         1e-9 * static_cast<double>(time.tv_nsec);
}

/// How a thread rounds, and what it does with denormals and exceptions.
using FloatMode = uint32_t;
/// It rounds to the nearest, keeps denormals, and traps nothing.
inline constexpr FloatMode kStandardFloatMode = 0x1f80;
inline FloatMode getFloatMode() { return _mm_getcsr(); }
inline void setFloatMode(FloatMode mode) { _mm_setcsr(mode); }

/// Tells the processor that this thread is only waiting.
inline void pauseSpinning() { _mm_pause(); }

inline bool hasNull(const void *const *pointers, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    if (!pointers || !pointers[i])
      return true;
  return false;
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_COMMON_H
