//===- LargestPair.h - The sums of neighbouring weights ---------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_LARGESTPAIR_H
#define RELAYOUT_DIALECTS_NN_LARGESTPAIR_H

#include "lib/target/Targets.h"

namespace relayout::nn {

/// The most that two signed bytes sum to in size, of the pairs that are
/// `stride` apart. Those of opposite signs never exceed what either is alone.
/// The largest `ignoredShare` of the pairs do not count.
int64_t findLargestPair(const Tensor &weights, int64_t stride,
                        double ignoredShare = 0);

/// Reads the constant weights of a workload's op, once for each constant, and
/// ignores a few pairs. It must not outlive their context.
PairFinder makePairFinder();

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_LARGESTPAIR_H
