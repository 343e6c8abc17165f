//===- Targets.h - The built-in targets -------------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_TARGETS_H
#define RELAYOUT_LIB_TARGET_TARGETS_H

#include "lib/cpu/CpuTarget.h"

namespace relayout {

/// As the public function, for a caller that can read weights.
absl::StatusOr<std::shared_ptr<const Target>>
getTarget(std::string_view name, PairFinder findLargestPair);

/// `iree-avx2`, `iree-avx512`, or `iree` for the one that suits this processor.
absl::StatusOr<std::shared_ptr<const Target>>
createIreeTarget(std::string_view name);

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_TARGETS_H
