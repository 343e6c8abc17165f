//===- Driver.h - A driver that is loaded at run time -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_DRIVER_H
#define RELAYOUT_LIB_RUNTIME_DRIVER_H

#include "lib/runtime/Device.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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

inline Status failForMemory() {
  return relayoutGpuFail(kOutOfMemory, "out of memory");
}

/// What `RELAYOUT_DEVICE` asks for: a device's number, or a part of its name.
class DeviceChoice {
public:
  bool isGiven() const { return text && *text; }
  /// Is asked about each device in turn.
  bool accepts(const char *name) {
    int64_t number = count++;
    size_t used = std::strlen(seen.data());
    std::snprintf(&seen[used], seen.size() - used, "%s%lld: %s",
                  used ? ", " : "", static_cast<long long>(number), name);
    if (!isGiven())
      return true;
    char *end = nullptr;
    int64_t wanted = std::strtoll(text, &end, 10);
    return *end ? strcasestr(name, text) != nullptr : wanted == number;
  }
  /// For when it accepted none.
  Status fail(const char *ifThereIsNone) const {
    return count ? relayoutGpuFail(
                       kNoDevice,
                       "RELAYOUT_DEVICE is '%s', but the devices are %s", text,
                       seen.data())
                 : relayoutGpuFail(kNoDevice, "%s", ifThereIsNone);
  }

private:
  const char *text = std::getenv("RELAYOUT_DEVICE");
  int64_t count = 0;
  std::array<char, 1024> seen{};
};

struct KernelName {
  explicit KernelName(int64_t number) {
    std::snprintf(text.data(), text.size(), "kernel%lld",
                  static_cast<long long>(number));
  }
  std::array<char, 32> text{};
};

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_DRIVER_H
