//===- Estimator.cpp - What kernels cost on a processor -------------------===//

#include "lib/cpu/Estimator.h"

#include "lib/cpu/TileModel.h"

using namespace relayout;

double relayout::estimateCycles(const LoopNest &nest, const Schedule &schedule,
                                const CpuMachine &machine) {
  return TileModel(nest, schedule.lanes, machine).estimate(schedule);
}

double relayout::estimateSkipping(const LoopNest &nest) {
  constexpr double kPointsForEachCycle = 32;
  return static_cast<double>(
             product(absl::MakeSpan(nest.extents).first(nest.parallelLoops))) /
         kPointsForEachCycle;
}

double relayout::estimateTraffic(double bytes, bool areWritten, double distance,
                                 const CpuMachine &machine) {
  // Misses rise over the size of each cache, since it is never all ours.
  auto past = [&](int64_t size) {
    return std::clamp(distance / static_cast<double>(size) - 0.5, 0.0, 1.0);
  };
  // A line that is written is first read, and later written back.
  return bytes * (areWritten ? 2 : 1) *
         (machine.costs.l1MissCycles * past(machine.l1Bytes) +
          machine.costs.l2MissCycles * past(machine.l2Bytes) +
          machine.costs.l3MissCycles * past(machine.l3Bytes));
}

double relayout::estimateKernel(const LoopNest &nest, const Schedule &schedule,
                                const CpuMachine &machine) {
  if (nest.isRare)
    return estimateSkipping(nest);
  auto countBytes = [&](const Access &access) {
    return access.isRare
               ? 0
               : static_cast<double>(estimateFootprint(access, nest.extents));
  };
  // What outgrows the second cache by far is expected to run in tiles.
  double distance = 0;
  for (const Access &access : nest.accesses)
    distance = std::min(distance + countBytes(access),
                        2 * static_cast<double>(machine.l2Bytes));
  const FittedCosts &costs = machine.costs;
  bool isInTile = !nest.outerExtents.empty();
  const Access *weights = isInTile ? nullptr : findWeights(nest);
  double cycles = estimateCycles(nest, schedule, machine);
  // Weights are fetched while the arithmetic goes on.
  if (weights)
    cycles = std::max(cycles, costs.fetchCycles * countBytes(*weights));
  for (const Access &access : nest.accesses)
    if (&access != weights)
      cycles += costs.exposedShare *
                estimateTraffic(countBytes(access),
                                access.role == Access::Role::Store, distance,
                                machine);
  return cycles + (isInTile ? costs.callCycles : costs.launchCycles);
}

std::map<std::string_view, double>
relayout::splitEstimate(const LoopNest &nest, const Schedule &schedule,
                        const CpuMachine &machine) {
  constexpr double kNudge = 0.01;
  double whole = estimateKernel(nest, schedule, machine);
  std::map<std::string_view, double> parts;
  auto add = [&](std::string_view name, double FittedCosts::*cost) {
    CpuMachine nudged = machine;
    nudged.costs.*cost *= 1 + kNudge;
    if (double rise = estimateKernel(nest, schedule, nudged) - whole; rise > 0)
      parts[name] = rise / kNudge / whole;
  };
#define RELAYOUT_COST(name, value) add(#name, &FittedCosts::name);
#include "lib/machine/FittedCosts.def"
  return parts;
}
