//===- GpuMachine.h - The GPU that costs are estimated for ------*- C++ -*-===//
//
// The figures are those of a large sm_80 device. They only rank choices, and
// generated code relies on none of them.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_TARGET_GPUMACHINE_H
#define RELAYOUT_LIB_TARGET_GPUMACHINE_H

#include <cstdint>
#include <string_view>

namespace relayout::gpu_machine {

inline constexpr int64_t kProcessors = 108;
inline constexpr int64_t kWarpThreads = 32;
/// For each processor.
inline constexpr int64_t kFmasPerCycle = 64;
inline constexpr int64_t kRegisters = 65536;
/// The threads that keep the whole device busy.
inline constexpr int64_t kEnoughThreads = kProcessors * 256;

/// Memory is read in sectors of this many f32 elements.
inline constexpr int64_t kSectorElements = 8;
/// For the whole device.
inline constexpr double kElementsPerCycle = 256;
inline constexpr double kLoadLatency = 500, kSharedLatency = 30;
inline constexpr double kLaunchCycles = 4000;

inline bool isTarget(std::string_view name) {
  return name == "cuda" || name == "opencl";
}

} // namespace relayout::gpu_machine

#endif // RELAYOUT_LIB_TARGET_GPUMACHINE_H
