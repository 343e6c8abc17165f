//===- Host.cpp - Asking this processor what it is ------------------------===//

#include "lib/Support.h"
#include "lib/target/X86Machine.h"

#ifdef __x86_64__
#include "lib/runtime/Cpu.h"

#include <unistd.h>
#endif

using namespace relayout;

absl::StatusOr<X86Machine> relayout::probeHost() {
#ifdef __x86_64__
  if (!runtime::cpuSupports(runtime::Isa::Avx2))
    return invalid("this processor lacks AVX2 and FMA");
  X86Machine host =
      X86Machine::withVectors(runtime::cpuSupports(runtime::Isa::Avx512));
  host.hasVnni = runtime::cpuSupports(
      host.hasAvx512() ? runtime::Isa::Avx512Vnni : runtime::Isa::Avx2Vnni);
  if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    host.l1Bytes = bytes;
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    host.l2Bytes = bytes;
  return host;
#else
  return invalid(
      "there is no target for this processor; name another than host");
#endif
}
