//===- CpuMachine.cpp - The table of processors ---------------------------===//

#include "lib/machine/CpuMachine.h"

#include "lib/Support.h"
#include "lib/runtime/aarch64/Cpu.h"
#include "lib/runtime/x86/Cpu.h"

#include <unistd.h>

using namespace relayout;
using namespace relayout::runtime;

static constexpr Architecture kX86{
    .name = "x86_64", .debianName = "amd64", .hasLargeData = true};
static constexpr Architecture kAArch64{.name = "aarch64",
                                       .debianName = "arm64"};

const Architecture &Architecture::getHost() {
#ifdef __aarch64__
  return kAArch64;
#else
  return kX86;
#endif
}

/// The same machine with more instructions, which are then its best.
static CpuMachine extend(CpuMachine machine, std::string_view name, int64_t isa,
                         std::string_view features,
                         std::initializer_list<std::string_view> dots,
                         std::string_view needs) {
  machine.name = name;
  machine.isa = isa;
  machine.features = features;
  machine.needs = needs;
  for (std::string_view dot : dots)
    machine.dots.insert(machine.dots.begin(), DotInstruction::find(dot));
  return machine;
}

static std::vector<CpuMachine> makeTable() {
  // From the makers' tables for Skylake and Zen, which agree on these.
  constexpr IssueRates kX86Rates{
      .vectorOps = 2, .loads = 2, .instructions = 5, .latency = 4};
  std::vector x86Dots{DotInstruction::find("vpmaddwd_i16"),
                      DotInstruction::find("vpmaddubsw_x2"),
                      DotInstruction::find("vpmaddubsw"),
                      DotInstruction::find("vpmaddwd")};
  CpuMachine avx2{.name = "x86-avx2",
                  .family = "x86-avx2",
                  .underIree = "iree-avx2",
                  .architecture = &kX86,
                  .cpu = "x86-64-v3",
                  .isa = kAvx2,
                  .needs = "AVX2, FMA",
                  .lanes = 8,
                  .registers = 16,
                  .blocks = {8},
                  .l1Bytes = 32 << 10,
                  .l2Bytes = 512 << 10,
                  .rates = kX86Rates,
                  .dots = x86Dots};
  CpuMachine avx512{.name = "x86-avx512",
                    .family = "x86-avx512",
                    .underIree = "iree-avx512",
                    .architecture = &kX86,
                    .cpu = "x86-64-v4",
                    .isa = kAvx512,
                    .needs = "AVX-512 (F, BW, DQ, VL)",
                    .lanes = 16,
                    .registers = 32,
                    .blocks = {16},
                    .l1Bytes = 32 << 10,
                    .l2Bytes = 1024 << 10,
                    .rates = kX86Rates,
                    .dots = x86Dots};
  CpuMachine both = avx512;
  both.name = "x86";
  both.fallback = avx2.name;
  both.needs = "AVX2, FMA, and AVX-512 where the processor has it";
  // The rates are those of Neoverse V1, but with N1's few instructions for each
  // FMA, so that one tile suits both. The fitted costs are those of x86.
  CpuMachine neon{
      .name = "aarch64",
      .family = "aarch64",
      .architecture = &kAArch64,
      .cpu = "generic",
      .isa = kNeon,
      .needs = "NEON",
      .lanes = 4,
      .registers = 32,
      .blocks = {16, 8},
      .multipliesByLane = true,
      .l1Bytes = 64 << 10,
      .l2Bytes = 1024 << 10,
      .rates = {.vectorOps = 4, .loads = 3, .instructions = 6, .latency = 4},
      .dots = {DotInstruction::find("sadalp")}};
  CpuMachine i8mm = extend(neon, "aarch64-i8mm", kNeonI8mm, "+dotprod,+i8mm",
                           {"usmmla"}, "NEON, and I8MM if it multiplies bytes");
  i8mm.dots.back() = DotInstruction::find("usdot");
  return {
      avx2,
      extend(avx2, "x86-avx2-vnni", kAvx2Vnni, "+avxvnni",
             {"vpdpbusd", "vpdpwssd"},
             "AVX2, FMA, and VNNI if it multiplies bytes"),
      both,
      avx512,
      extend(avx512, "x86-avx512-vnni", kAvx512Vnni, "+avx512vnni",
             {"vpdpbusd", "vpdpwssd"},
             "AVX-512 (F, BW, DQ, VL), and VNNI if it multiplies bytes"),
      neon,
      extend(neon, "aarch64-dotprod", kNeonDotProd, "+dotprod", {"sdot"},
             "NEON, and DotProd if it multiplies bytes"),
      i8mm,
  };
}

absl::Span<const CpuMachine> CpuMachine::getAll() {
  static const std::vector<CpuMachine> kTable = makeTable();
  return kTable;
}

bool CpuMachine::runsHere() const {
#if defined(__x86_64__) || defined(__aarch64__)
  return cpuSupports(isa);
#else
  return false;
#endif
}

std::vector<const DotInstruction *>
CpuMachine::getDots(ElementType weights) const {
  std::vector<const DotInstruction *> fitting = dots;
  std::erase_if(fitting, [&](const DotInstruction *dot) {
    return dot->weights != weights;
  });
  return fitting;
}

CpuMachine CpuMachine::limitedToAvx2(bool isLimited) const {
  return isLimited ? *get("x86-avx2") : *this;
}

static absl::StatusOr<CpuMachine> probeHost() {
  absl::Span<const CpuMachine> all = CpuMachine::getAll();
  auto best =
      std::ranges::find_if(all.rbegin(), all.rend(), &CpuMachine::runsHere);
  if (best == all.rend())
    return invalid("there is no target for this processor, as it lacks AVX2 "
                   "and FMA, or NEON; name another than host");
  CpuMachine host = *best;
  if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    host.l1Bytes = bytes;
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    host.l2Bytes = bytes;
  return host;
}

absl::StatusOr<CpuMachine> CpuMachine::get(std::string_view name) {
  std::string names = "host";
  if (name == names)
    return probeHost();
  for (const CpuMachine &machine : getAll()) {
    if (machine.name == name)
      return machine;
    names.append(", ").append(machine.name);
  }
  return invalid("unknown target '", std::string(name), "'; expected ", names);
}
