//===- Peak.cpp - Measuring how fast this processor multiplies ------------===//

#include "passes/emit/Peak.h"

#ifdef __x86_64__
// This is in assembly so that no compiler setting changes what is measured.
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

void relayout::runFmas(const CpuMachine &machine, int64_t rounds) {
  (machine.lanes == 16 ? runAvx512 : runAvx2)(rounds);
}
#endif
