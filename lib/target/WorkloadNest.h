//===- WorkloadNest.h - The loop nest that an op will become ----*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_WORKLOADNEST_H
#define RELAYOUT_LIB_TARGET_WORKLOADNEST_H

#include "lib/schedule/LoopNest.h"
#include "relayout/lib/Target.h"

namespace relayout {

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

#endif // RELAYOUT_LIB_TARGET_WORKLOADNEST_H
