//===- Targets.h - The built-in targets -------------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_TARGETS_H
#define RELAYOUT_LIB_TARGET_TARGETS_H

#include "lib/Support.h"
#include "lib/target/X86Machine.h"
#include "relayout/lib/Target.h"

namespace relayout {

/// The logical axis of an activation's channels.
inline constexpr int kChannels = 1;

std::shared_ptr<const Target> createX86Target(X86Machine machine);
std::shared_ptr<const Target> createGpuTarget(std::string name);
/// `iree-avx2`, `iree-avx512`, or `iree` for the one that suits this processor.
absl::StatusOr<std::shared_ptr<const Target>>
createIreeTarget(std::string_view name);

/// The elements in memory, unused lanes included.
inline double countElements(const Shape &logical, const Layout &layout) {
  return static_cast<double>(product(layout.physicalShape(logical)));
}

/// The axis along which neighbours in memory lie.
int getInnermostAxis(const Shape &logical, const Layout &layout);

double countTaps(const Window &window);

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_TARGETS_H
