//===- Grouping.h - Which stages run together, tile by tile -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_NEST_GROUPING_H
#define RELAYOUT_LIB_NEST_GROUPING_H

#include "lib/nest/StageTiling.h"

namespace relayout {

/// A way to run some neighbouring stages tile by tile.
struct StageGroup {
  StageRange run;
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

/// Cuts that are tried together, and a run that follows them all.
struct GroupTrial {
  int64_t countTiles() const;
  std::vector<Cut> copyCuts() const;
  /// The share of `use` that one tile has, or of the whole stage if that is
  /// null.
  double getShare(const Dataflow &flow, size_t stage,
                  const Dataflow::Use *use) const;

  StageRange run;
  std::vector<const Cut *> cuts;
  double cycles;
};

/// What groups cost on some target, in cycles. One that cannot run costs
/// infinity.
class GroupPrices {
public:
  virtual ~GroupPrices() = default;

  /// Tiles along a result's innermost loop are multiples of this.
  virtual int64_t getLanes() const = 0;
  /// Whether tiles are blocks of threads. A single one can then be of use, and
  /// so can ones that do not follow the order of the result.
  virtual bool hasBlocks() const = 0;
  /// One stage, outside any group.
  virtual double priceAlone(size_t stage) = 0;
  /// From the prices of the whole stages, and so only after those.
  virtual double priceRoughly(const GroupTrial &trial) const = 0;
  /// By scheduling the stages of a tile.
  virtual double priceExactly(const GroupTrial &trial) = 0;
};

/// The groups with which the function is estimated to be fastest. With
/// `forcedTiles`, they are instead the longest, with about that many tiles.
Grouping chooseGroups(const Dataflow &flow, GroupPrices &prices,
                      int64_t forcedTiles = 0);

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_GROUPING_H
