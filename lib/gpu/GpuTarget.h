//===- GpuTarget.h - Layouts and costs for GPUs -----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_GPU_GPUTARGET_H
#define RELAYOUT_LIB_GPU_GPUTARGET_H

#include "relayout/lib/Target.h"

namespace relayout {

std::shared_ptr<const Target> createGpuTarget(std::string name);

} // namespace relayout

#endif // RELAYOUT_LIB_GPU_GPUTARGET_H
