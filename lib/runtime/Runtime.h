//===- Runtime.h - Run-time support of compiled models ----------*- C++ -*-===//
//
// This folder is linked into each model, and is installed as Relayout::Runtime.
// It needs only the C library.
//
// Objects from several releases may be linked into one program, and then share
// one copy of each function. So one whose meaning or structures change takes a
// new name, and a class a new tag in RELAYOUT_SUPPORT_CLASS.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_RUNTIME_RUNTIME_H
#define RELAYOUT_LIB_RUNTIME_RUNTIME_H

#include <cstdint>

namespace relayout::runtime {

enum Status : uint8_t {
  kSuccess = 0,
  kInvalidArgument = 1,
  kUnsupportedCpu = 2,
  kOutOfMemory = 3,
  kNoDriver = 4,
  kNoDevice = 5,
  kDeviceFailure = 6,
  kNoThreads = 7,
};

inline constexpr int64_t kWorkspaceAlignment = 64;
/// Kernels may read this far past the end of a weight or of a workspace buffer.
inline constexpr int64_t kSlackBytes = 256;

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_RUNTIME_H
