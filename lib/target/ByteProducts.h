//===- ByteProducts.h - Layouts for dot products of bytes -------*- C++ -*-===//
//
// x86 multiplies bytes four at a time: each 32-bit lane sums the products of a
// *word* of the data with a word of the weights. So both need four input
// channels side by side, and the weights then their output channels:
//
//   data      weights
//   NCHW16c   OIHW4i16o4i
//   NHWC      OHWI16o4i
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_TARGET_BYTEPRODUCTS_H
#define RELAYOUT_LIB_TARGET_BYTEPRODUCTS_H

#include "relayout/lib/Target.h"

namespace relayout {

/// Whether it is a convolution or a matrix product of unsigned by signed bytes.
bool multipliesBytes(const Workload &workload);

/// The layout in which the weights of such a product meet `data` in words, for
/// vectors of `lanes` outputs. Nothing if the data has no whole words.
std::optional<Layout> getWordLayout(const Workload &workload,
                                    const Layout &data, int64_t lanes);

/// The same product with words as its elements, if the layouts allow that.
std::optional<std::pair<Workload, Layouts>> inWords(const Workload &workload,
                                                    const Layouts &layouts);

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_BYTEPRODUCTS_H
