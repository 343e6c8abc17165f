//===- Peak.cpp - Measuring how fast this processor multiplies ------------===//

#include "passes/emit/Peak.h"

#include <algorithm>
#include <chrono>

double relayout::measurePeakFlops(const CpuMachine &machine) {
  using Clock = std::chrono::steady_clock;
  constexpr int64_t kRounds = 2'000'000, kChains = 12, kTrials = 10;
  auto flops = static_cast<double>(kRounds * kChains * 2 * machine.lanes);
  double best = 0;
  for (int64_t trial = 0; trial < kTrials; ++trial) {
    Clock::time_point start = Clock::now();
    runFmas(machine, kRounds);
    best = std::max(
        best,
        flops / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}
