//===- Common.h - What all run-time support shares --------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_COMMON_H
#define RELAYOUT_LIB_RUNTIME_COMMON_H

#include "lib/runtime/aarch64/Cpu.h"
#include "lib/runtime/x86/Cpu.h"

#include <ctime>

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

/// While it lives, floats round to the nearest and keep denormals. Sizes need
/// that as kernels do, as each part that computes one must get the same.
class RELAYOUT_SUPPORT_CLASS StandardFloatMode {
public:
  StandardFloatMode() { setFloatMode(kStandardFloatMode); }
  StandardFloatMode(const StandardFloatMode &) = delete;
  StandardFloatMode &operator=(const StandardFloatMode &) = delete;
  ~StandardFloatMode() { setFloatMode(callers); }

private:
  FloatMode callers = getFloatMode();
};

inline bool hasNull(const void *const *pointers, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    if (!pointers || !pointers[i])
      return true;
  return false;
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_COMMON_H
