//===- Launches.h - What lowering leaves for a back end ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_LAUNCHES_H
#define RELAYOUT_PASSES_GPU_LAUNCHES_H

#include "llvm/ADT/StringRef.h"

namespace relayout {

/// On the launch of fused stages: the number of calls that it replaced.
inline constexpr llvm::StringLiteral kStagesAttr = "nn.stages";

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_LAUNCHES_H
