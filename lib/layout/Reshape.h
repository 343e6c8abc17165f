//===- Reshape.h - Layouts that survive a reshape ---------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_LAYOUT_RESHAPE_H
#define RELAYOUT_LIB_LAYOUT_RESHAPE_H

#include "relayout/lib/Layout.h"

namespace relayout {

/// The layout of the same memory once the logical shape `from` is read as `to`,
/// if there is one. Axes of extent 1 may come and go, and unblocked axes may be
/// merged or split if they are neighbours in memory. `NCHW8c` thus becomes
/// `NCW8c` when `H` and `W` are merged, and `NHWC` becomes `NWC`.
std::optional<Layout> reshapeLayout(const Layout &layout, const Shape &from,
                                    const Shape &to);

} // namespace relayout

#endif // RELAYOUT_LIB_LAYOUT_RESHAPE_H
