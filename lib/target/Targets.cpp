//===- Targets.cpp - The built-in targets ---------------------------------===//

#include "lib/target/Targets.h"

#include "lib/target/GpuMachine.h"

using namespace relayout;

int relayout::getInnermostAxis(const Shape &logical, const Layout &layout) {
  Shape physical = layout.physicalShape(logical);
  for (int dim = layout.physicalRank() - 1; dim >= 0; --dim)
    if (physical[dim] > 1)
      return layout.dims()[dim].axis;
  return 1;
}

double relayout::countTaps(const Window &window) {
  double taps = 1;
  for (const WindowAxis &axis : window)
    taps *= static_cast<double>(axis.size);
  return taps;
}

absl::StatusOr<std::shared_ptr<const Target>>
relayout::getTarget(std::string_view name) {
  if (gpu_machine::isTarget(name))
    return createGpuTarget(std::string(name));
  if (name.starts_with("iree"))
    return createIreeTarget(name);
  if (name != "host" && !name.starts_with(X86Machine::kFleet))
    return invalid(
        "unknown target '", std::string(name),
        "'; expected host, x86-avx2, x86-avx512, cuda, opencl or iree");
  absl::StatusOr<X86Machine> machine = X86Machine::get(name);
  if (!machine.ok())
    return machine.status();
  return createX86Target(*machine);
}
