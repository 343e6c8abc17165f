//===- Fault.h - How the simulator stops ------------------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_CUDA_FAULT_H
#define RELAYOUT_TEST_CUDA_FAULT_H

#include <string>
#include <string_view>

namespace simulator {

inline constexpr int kFaultStatus = 70;

/// What is being read or run, for messages.
struct Whereabouts {
  std::string_view kernel, instruction;
  unsigned block = 0;
};
inline Whereabouts whereabouts;

/// Prints `message` and ends the process, so that no caller can ignore it.
[[noreturn]] void fail(const std::string &message);

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_FAULT_H
