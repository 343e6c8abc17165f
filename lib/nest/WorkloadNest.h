//===- WorkloadNest.h - The loop nest that an op will become ----*- C++ -*-===//

#ifndef RELAYOUT_LIB_NEST_WORKLOADNEST_H
#define RELAYOUT_LIB_NEST_WORKLOADNEST_H

#include "lib/nest/LoopNest.h"
#include "relayout/lib/Target.h"

namespace relayout {

/// The logical axis of an activation's channels.
inline constexpr int kChannels = 1;

/// The elements in memory, unused lanes included.
inline double countElements(const Shape &logical, const Layout &layout) {
  return static_cast<double>(product(layout.physicalShape(logical)));
}

/// The axis along which neighbours in memory lie.
inline int getInnermostAxis(const Shape &logical, const Layout &layout) {
  Shape physical = layout.physicalShape(logical);
  for (int dim = layout.physicalRank() - 1; dim >= 0; --dim)
    if (physical[dim] > 1)
      return layout.dims()[dim].axis;
  return 1;
}

/// `HWIO` at any rank, which is also the right operand of an unfolded product.
inline Layout getOutputsLast(int rank) {
  std::vector<int> order(rank - 2);
  std::iota(order.begin(), order.end(), 2);
  order.insert(order.end(), {1, 0});
  return Layout::ordered(order, Layout::Notation::Kernel);
}

inline double countTaps(const Window &window) {
  double taps = 1;
  for (const WindowAxis &axis : window)
    taps *= static_cast<double>(axis.size);
  return taps;
}

/// The nest that lowering and fusion will make of an op in given layouts,
/// worked out without IR so that a plan can try many.
struct WorkloadNest {
  /// For a convolution, a product, a pool or one of Winograd's transforms.
  static WorkloadNest of(const Workload &workload, const Layouts &layouts);
  static WorkloadNest ofCopy(const Shape &logical, const Layout &from,
                             const Layout &to);

  LoopNest nest;
  /// The tensors that are copied first or afterwards, as they block a loop by
  /// another size than the nest does.
  std::vector<Shape> reblocked;
};

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_WORKLOADNEST_H
