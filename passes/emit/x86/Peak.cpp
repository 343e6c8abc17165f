//===- Peak.cpp - Measuring how fast this processor multiplies ------------===//

#include "passes/emit/Peak.h"

#include <algorithm>
#include <chrono>
#include <cstdint>

// Twelve chains hide the latency of any FMA unit. They are in assembly so that
// no compiler setting changes what is measured.
#define RELAYOUT_FMA_LOOP(reg)                                                 \
  asm volatile("vzeroall\n"                                                    \
               "1:\n"                                                          \
               ".irp i,0,1,2,3,4,5,6,7,8,9,10,11\n"                            \
               "vfmadd231ps %%" reg "14, %%" reg "15, %%" reg "\\i\n"          \
               ".endr\n"                                                       \
               "dec %0\n"                                                      \
               "jnz 1b\n"                                                      \
               "vzeroupper"                                                    \
               : "+r"(left)::"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",   \
                 "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",    \
                 "xmm13", "xmm14", "xmm15", "cc")

static void runAvx2(int64_t left) { RELAYOUT_FMA_LOOP("ymm"); }
static void runAvx512(int64_t left) { RELAYOUT_FMA_LOOP("zmm"); }

double relayout::measurePeakFlops(const CpuMachine &machine) {
  using Clock = std::chrono::steady_clock;
  constexpr int64_t kRounds = 2'000'000, kChains = 12, kTrials = 10;
  auto flops = static_cast<double>(kRounds * kChains * 2 * machine.lanes);
  double best = 0;
  for (int64_t trial = 0; trial < kTrials; ++trial) {
    Clock::time_point start = Clock::now();
    (machine.lanes == 16 ? runAvx512 : runAvx2)(kRounds);
    best = std::max(
        best,
        flops / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}
