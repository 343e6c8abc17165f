//===- X86Grouping.h - What groups of stages cost on x86 --------*- C++ -*-===//

#ifndef RELAYOUT_LIB_SCHEDULE_X86GROUPING_H
#define RELAYOUT_LIB_SCHEDULE_X86GROUPING_H

#include "lib/schedule/Grouping.h"
#include "lib/target/X86Machine.h"

namespace relayout {

Grouping chooseGroups(const Dataflow &flow, const X86Machine &machine,
                      int64_t forcedTiles = 0);

} // namespace relayout

#endif // RELAYOUT_LIB_SCHEDULE_X86GROUPING_H
