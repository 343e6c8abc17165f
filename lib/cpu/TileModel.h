//===- TileModel.h - Estimating the cycles of register tiles ----*- C++ -*-===//

#ifndef RELAYOUT_LIB_CPU_TILEMODEL_H
#define RELAYOUT_LIB_CPU_TILEMODEL_H

#include "lib/cpu/Schedule.h"

namespace relayout {

/// Prices the register tiles of a nest for one choice of lanes. A search tries
/// hundreds, so what they have in common is worked out once.
class TileModel {
public:
  TileModel(const LoopNest &nest, const Shape &lanes,
            const CpuMachine &machine);

  /// The cycles of the whole nest, with `schedule` having these lanes. Infinity
  /// if its tile needs more registers than there are.
  double estimate(const Schedule &schedule) const;
  /// No tile takes fewer cycles than this.
  double getLowerBound() const;
  /// The same for one tile. It is far quicker than an estimate.
  double getLowerBound(const Schedule &schedule) const;

private:
  double estimateTile(const Schedule &schedule, absl::Span<const int64_t> tile,
                      bool slides, std::optional<SharedFactor> shared) const;
  double estimateBorderFactor(const Schedule &schedule) const;

  const LoopNest &nest;
  const Shape &lanes;
  const CpuMachine &machine;
  const FittedCosts &costs;
  /// The first operand of the reduction, if there is one.
  const Access *data = nullptr;
  /// For one vector of each access. Nothing if that depends on the tile.
  std::vector<std::optional<double>> instructions;
  /// The vector steps of the reduction, and the share of them that are not
  /// skipped for lying in the padding.
  int64_t steps = 1;
  double shareTaken = 1;
};

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_TILEMODEL_H
