//===- Peak.cpp - Measuring how fast this processor multiplies ------------===//

#include "passes/emit/Peak.h"

#ifdef __aarch64__
void relayout::runFmas(const CpuMachine &, int64_t rounds) {
  // This is in assembly so that no compiler setting changes what is measured.
  asm volatile(".irp i,0,1,16,17,18,19,20,21,22,23,24,25,26,27\n"
               "movi v\\i\\().4s, 0\n"
               ".endr\n"
               "1:\n"
               ".irp i,16,17,18,19,20,21,22,23,24,25,26,27\n"
               "fmla v\\i\\().4s, v0.4s, v1.4s\n"
               ".endr\n"
               "subs %0, %0, 1\n"
               "b.ne 1b"
               : "+r"(rounds)::"v0", "v1", "v16", "v17", "v18", "v19", "v20",
                 "v21", "v22", "v23", "v24", "v25", "v26", "v27", "cc");
}
#endif
