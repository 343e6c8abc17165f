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

double relayout::estimateKernel(const LoopNest &nest, const Schedule &schedule,
                                const CpuMachine &machine) {
  if (nest.isRare)
    return estimateSkipping(nest);
  const FittedCosts &costs = machine.costs;
  auto countBytes = [&](const Access &access) {
    return static_cast<double>(estimateFootprint(access, nest.extents));
  };
  double cycles = estimateCycles(nest, schedule, machine), traffic = 0;
  for (const Access &access : nest.accesses)
    if (!access.isRare)
      traffic += costs.trafficCycles * countBytes(access);
  // Within a tile, most of it stays in the second cache.
  if (!nest.outerExtents.empty())
    return cycles + costs.tileTrafficShare * traffic;
  // Weights are fetched while the arithmetic goes on.
  if (const Access *weights = findWeights(nest))
    cycles = std::max(cycles, costs.fetchCycles * countBytes(*weights));
  return cycles + traffic + costs.launchCycles;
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
