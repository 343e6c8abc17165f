//===- GpuMachine.h - A GPU, as a row of data -------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_MACHINE_GPUMACHINE_H
#define RELAYOUT_LIB_MACHINE_GPUMACHINE_H

#include <cstdint>

namespace relayout {

struct GpuMachine {
  int64_t processors, warpThreads;
  /// For each processor.
  int64_t fmasPerCycle, registers;
  /// The threads that keep the whole device busy.
  int64_t enoughThreads;
  /// Memory is read in sectors of this many f32 elements.
  int64_t sectorElements;
  /// For the whole device.
  double elementsPerCycle;
  /// In cycles.
  double loadLatency, sharedLatency, launchCycles;
};

/// A large sm_80 device, for which all costs are estimated. They only rank
/// choices, and generated code relies on none of these figures.
inline constexpr GpuMachine kGpu{.processors = 108,
                                 .warpThreads = 32,
                                 .fmasPerCycle = 64,
                                 .registers = 65536,
                                 .enoughThreads = 108 * 256,
                                 .sectorElements = 8,
                                 .elementsPerCycle = 256,
                                 .loadLatency = 500,
                                 .sharedLatency = 30,
                                 .launchCycles = 4000};

} // namespace relayout

#endif // RELAYOUT_LIB_MACHINE_GPUMACHINE_H
