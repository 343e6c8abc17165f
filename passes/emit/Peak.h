//===- Peak.h - Measuring how fast this processor multiplies ----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_PEAK_H
#define RELAYOUT_PASSES_EMIT_PEAK_H

#include "lib/machine/CpuMachine.h"

namespace relayout {

/// The floating-point operations that one core does in a second when it does
/// nothing but independent FMAs. The processor must support the instructions.
double measurePeakFlops(const CpuMachine &machine);

/// Runs twelve chains of FMAs, which hide the latency of any unit. It is
/// defined in the folder of this processor.
void runFmas(const CpuMachine &machine, int64_t rounds);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_PEAK_H
