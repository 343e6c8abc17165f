//===- Targets.cpp - The built-in targets ---------------------------------===//

#include "lib/target/Targets.h"

#include "lib/Support.h"
#include "lib/gpu/GpuTarget.h"

using namespace relayout;

absl::StatusOr<std::shared_ptr<const Target>>
relayout::getTarget(std::string_view name) {
  return getTarget(name, [](const Workload &) { return std::nullopt; });
}

absl::StatusOr<std::shared_ptr<const Target>>
relayout::getTarget(std::string_view name, PairFinder findLargestPair) {
  if (name == "cuda" || name == "opencl")
    return createGpuTarget(std::string(name));
  if (name.starts_with("iree"))
    return createIreeTarget(name);
  absl::StatusOr<CpuMachine> machine = CpuMachine::get(name);
  if (machine.ok())
    return createCpuTarget(*machine, std::move(findLargestPair));
  return name == "host"
             ? machine.status()
             : invalid(machine.status().message(), ", cuda, opencl or iree");
}
