//===- X86Machine.cpp - The capabilities of an x86 processor --------------===//

#include "lib/target/X86Machine.h"

#include "lib/Support.h"
#include "lib/runtime/Cpu.h"

#include <unistd.h>

using namespace relayout;

static constexpr int64_t kKiB = 1024;

absl::StatusOr<X86Machine> X86Machine::get(std::string_view name) {
  X86Machine avx2{"x86-avx2", 8, 16, 32 * kKiB, 512 * kKiB};
  X86Machine avx512{"x86-avx512", 16, 32, 32 * kKiB, 1024 * kKiB};
  if (name == avx2.name)
    return avx2;
  if (name == avx512.name)
    return avx512;
  if (name != "host")
    return invalid("unknown target '", std::string(name),
                   "'; expected host, x86-avx2 or x86-avx512");

  if (!runtime::cpuSupports(runtime::Isa::Avx2))
    return invalid("this processor lacks AVX2 and FMA");
  X86Machine host = runtime::cpuSupports(runtime::Isa::Avx512) ? avx512 : avx2;
  if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    host.l1Bytes = bytes;
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    host.l2Bytes = bytes;
  return host;
}
