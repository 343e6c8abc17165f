//===- CpuTarget.h - Layouts and costs for a processor ----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_CPUTARGET_H
#define RELAYOUT_LIB_CPU_CPUTARGET_H

#include "lib/machine/CpuMachine.h"
#include "relayout/lib/Target.h"

#include <functional>

namespace relayout {

/// Gives the `Contraction::largestPair` of a product of bytes, which decides
/// its instruction and so its price.
using PairFinder = std::function<std::optional<int64_t>(const Workload &)>;

std::shared_ptr<const Target> createCpuTarget(CpuMachine machine,
                                              PairFinder findLargestPair);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_CPUTARGET_H
