//===- Estimator.h - What kernels cost on a processor -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_ESTIMATOR_H
#define RELAYOUT_LIB_CPU_ESTIMATOR_H

#include "lib/cpu/Schedule.h"

#include <map>

namespace relayout {

/// The cycles of the lanes and tiles of `schedule`, or infinity if they need
/// more registers than there are.
double estimateCycles(const LoopNest &nest, const Schedule &schedule,
                      const CpuMachine &machine);

/// The cycles to move `bytes`, which were last used `distance` bytes ago.
double estimateTraffic(double bytes, bool areWritten, double distance,
                       const CpuMachine &machine);

/// The cycles of a kernel once it is started, and its operands are brought from
/// where they lie within a network.
double estimateKernel(const LoopNest &nest, const Schedule &schedule,
                      const CpuMachine &machine);

/// The cycles in which a rare nest finds that none of its points is needed.
double estimateSkipping(const LoopNest &nest);

/// For each fitted cost that matters, the share of that estimate which is in
/// proportion to it.
std::map<std::string_view, double> splitEstimate(const LoopNest &nest,
                                                 const Schedule &schedule,
                                                 const CpuMachine &machine);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_ESTIMATOR_H
