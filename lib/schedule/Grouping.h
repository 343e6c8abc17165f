//===- Grouping.h - Which stages run together, tile by tile -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_SCHEDULE_GROUPING_H
#define RELAYOUT_LIB_SCHEDULE_GROUPING_H

#include "lib/schedule/StageTiling.h"
#include "lib/target/X86Machine.h"

namespace relayout {

/// A way to run some neighbouring stages tile by tile.
struct StageGroup {
  Run run;
  /// From the outermost.
  std::vector<Cut> cuts;
  /// The estimated cycles of its stages in this way, and one after another.
  double cycles, cyclesApart;
};

struct Grouping {
  /// In the order of the stages.
  std::vector<StageGroup> chosen;
  /// For runs of the other stages, the best way that was too slow.
  std::vector<StageGroup> declined;
  /// The estimate for all stages.
  double cycles;
};

/// The groups with which the function is estimated to be fastest. With
/// `forcedTiles`, they are instead the longest, with about that many tiles.
Grouping chooseGroups(const Dataflow &flow, const X86Machine &machine,
                      int64_t forcedTiles = 0);

} // namespace relayout

#endif // RELAYOUT_LIB_SCHEDULE_GROUPING_H
