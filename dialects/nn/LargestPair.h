//===- LargestPair.h - The sums of neighbouring weights ---------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_NN_LARGESTPAIR_H
#define RELAYOUT_DIALECTS_NN_LARGESTPAIR_H

#include "lib/target/Targets.h"

namespace relayout::nn {

/// The most that two signed bytes sum to in size, of the pairs that are
/// `stride` apart. Those of opposite signs never exceed what either is alone.
int64_t findLargestPair(const Tensor &weights, int64_t stride);

/// Reads the constant weights of a workload's op, once for each constant. It
/// must not outlive their context.
PairFinder makePairFinder();

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_NN_LARGESTPAIR_H
