//===- Backend.h - The kinds of code that the driver makes ------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_BACKEND_H
#define RELAYOUT_TOOLS_DRIVER_BACKEND_H

#include <cstdint>

namespace relayout {

enum class Backend : uint8_t { Avx2, Avx512, Cuda, OpenCl };

inline bool isGpu(Backend backend) {
  return backend == Backend::Cuda || backend == Backend::OpenCl;
}

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_BACKEND_H
