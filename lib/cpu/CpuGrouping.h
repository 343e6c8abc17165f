//===- CpuGrouping.h - What groups cost on a processor ----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_CPUGROUPING_H
#define RELAYOUT_LIB_CPU_CPUGROUPING_H

#include "lib/machine/CpuMachine.h"
#include "lib/nest/Grouping.h"

namespace relayout {

Grouping chooseGroups(const Dataflow &flow, const CpuMachine &machine,
                      int64_t forcedTiles = 0);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_CPUGROUPING_H
