//===- Words.h - Multiplying bytes a word at a time -------------*- C++ -*-===//
//
// In a dot instruction of depth 4, each 32-bit lane sums the products of a
// *word* of the data with a word of the weights. So both need four input
// channels side by side, and the weights then their output channels:
//
//   data      weights
//   NCHW16c   OIHW4i16o4i
//   NHWC      OHWI16o4i
//
// Integers of 16 bits have words of two.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_CPU_WORDS_H
#define RELAYOUT_LIB_CPU_WORDS_H

#include "lib/machine/CpuMachine.h"
#include "lib/nest/WorkloadNest.h"

namespace relayout {

/// The machine's instructions for a convolution or a matrix product, if it is
/// one of unsigned by signed bytes, or of 16-bit integers.
std::vector<const DotInstruction *> listDots(const Workload &workload,
                                             const CpuMachine &machine);

/// The layout in which the weights of such a product meet `data` in words of
/// `depth`, for blocks of `outputs`. Nothing if the data has no whole
/// words.
std::optional<Layout> getWordLayout(const Workload &workload,
                                    const Layout &data, int64_t depth,
                                    int64_t outputs);

/// The same product with words as its elements, if the layouts allow that.
std::optional<std::pair<Workload, Layouts>> inWords(const Workload &workload,
                                                    const Layouts &layouts,
                                                    const DotInstruction &dot);

/// A simplified contraction as the machine's best exact instruction for narrow
/// integers reads it. Nothing unless a loop of the sum runs along words of both
/// factors.
std::optional<OpenNest> inWords(const OpenNest &nest,
                                const CpuMachine &machine);

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_WORDS_H
