//===- Driver.h - A driver that is loaded at run time -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_DRIVER_H
#define RELAYOUT_LIB_RUNTIME_DRIVER_H

#include "lib/runtime/Gpu.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace relayout::runtime {

/// A function of a driver, which knows its name for messages.
template <typename Signature>
struct DriverFunction {
  const char *name;
  Signature *address = nullptr;
};

/// Finds `functions` in `library`, which stays loaded, as drivers start
/// threads. As with linking, those of a preloaded tracer or simulator win.
template <typename... Functions>
Status loadDriver(const char *what, const char *library,
                  Functions &...functions) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_NODELETE);
  if (!handle)
    return relayoutGpuFail(kNoDriver, "cannot load %s: %s", what, dlerror());
  const char *missing = nullptr;
  auto find = [&](auto &function) {
    void *global = dlsym(RTLD_DEFAULT, function.name);
    function.address = reinterpret_cast<decltype(function.address)>(
        global ? global : dlsym(handle, function.name));
    missing = function.address ? missing : function.name;
  };
  (find(functions), ...);
  dlclose(handle);
  return missing ? relayoutGpuFail(kNoDriver, "%s has no %s", what, missing)
                 : kSuccess;
}

/// Zeroed memory for `std::free`. Null only if there is none, even for 0
/// elements.
template <typename T>
T *allocateArray(int64_t count) {
  return static_cast<T *>(std::calloc(count + 1, sizeof(T)));
}

struct KernelName {
  explicit KernelName(int64_t number) {
    std::snprintf(text.data(), text.size(), "kernel%lld",
                  static_cast<long long>(number));
  }
  std::array<char, 32> text{};
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_DRIVER_H
