//===- Targets.cpp - The built-in targets ---------------------------------===//

#include "lib/target/Targets.h"

#include "lib/nest/WorkloadNest.h"

using namespace relayout;

std::vector<Layout> BuiltInTarget::dataLayouts(int rank) const {
  Layout plain = Layout::plain(rank);
  if (rank < 3)
    return {plain};
  std::vector<Layout> layouts;
  layouts.reserve(blocks.size() + 2);
  for (int64_t block : blocks)
    layouts.push_back(plain.withBlock(kChannels, block));
  layouts.insert(layouts.end(), {Layout::channelsLast(rank), plain});
  return layouts;
}

absl::StatusOr<std::shared_ptr<const Target>>
relayout::getTarget(std::string_view name) {
  return getTarget(name, [](const Workload &) { return std::nullopt; });
}

absl::StatusOr<std::shared_ptr<const Target>>
relayout::getTarget(std::string_view name, PairFinder findLargestPair) {
  if (name == "cuda" || name == "opencl")
    return createGpuTarget(name);
  if (name.starts_with("iree"))
    return createIreeTarget(name);
  absl::StatusOr<CpuMachine> machine = CpuMachine::get(name);
  if (machine.ok())
    return createCpuTarget(*machine, std::move(findLargestPair));
  return name == "host"
             ? machine.status()
             : invalid(machine.status().message(), ", cuda, opencl or iree");
}
