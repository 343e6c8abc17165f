//===- Candidates.h - Schedules that are worth measuring --------*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_CANDIDATES_H
#define RELAYOUT_LIB_CPU_CANDIDATES_H

#include "lib/cpu/Schedule.h"

namespace relayout {

/// The analytic schedule, then up to `count` with other lanes or register
/// tiles, from the most promising.
std::vector<Schedule> listTileCandidates(const LoopNest &nest,
                                         const CpuMachine &machine,
                                         size_t count);

/// Up to `count` legal schedules that differ from `base` in one of unrolling,
/// the order of tasks and their size.
std::vector<Schedule> listVariants(const LoopNest &nest, const Schedule &base,
                                   const CpuMachine &machine, size_t count);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_CANDIDATES_H
