//===- X86Machine.cpp - The capabilities of an x86 processor --------------===//

#include "lib/target/X86Machine.h"

#include "lib/Support.h"

using namespace relayout;

X86Machine X86Machine::withVectors(bool hasAvx512) {
  constexpr int64_t kKiB = 1024;
  if (hasAvx512)
    return {"x86-avx512", 16, 32, 32 * kKiB, 1024 * kKiB};
  return {"x86-avx2", 8, 16, 32 * kKiB, 512 * kKiB};
}

absl::StatusOr<X86Machine> X86Machine::get(std::string_view name) {
  for (bool hasAvx512 : {false, true}) {
    X86Machine machine = withVectors(hasAvx512);
    machine.hasVnni = name == machine.name + "-vnni";
    if (machine.hasVnni || machine.name == name)
      return machine;
  }
  if (name == kFleet)
    return withVectors(/*hasAvx512=*/true);
  if (name == "host")
    return probeHost();
  return invalid("unknown target '", std::string(name),
                 "'; expected host, x86-avx2 or x86-avx512");
}
