//===- GpuDevice.h - What a GPU's kernels may use ---------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_MACHINE_GPUDEVICE_H
#define RELAYOUT_LIB_MACHINE_GPUDEVICE_H

#include "lib/machine/DotInstructions.h"

namespace relayout {

struct GpuDevice {
  bool copiesAsynchronously() const { return architecture >= 80; }
  /// Its fastest row for such factors, or null if it has only the usual ones.
  const DotInstruction *findDot(ElementType data, ElementType weights) const;

  /// That of CUDA, such as 80 for sm_80. With 0, kernels use only what OpenCL C
  /// can say.
  int64_t architecture = 0;
  /// Whether factors in f32 may be rounded to TF32.
  bool allowsTf32 = false;
};

/// Whether a whole warp runs `dot`, on tensor cores.
inline bool isMatrixInstruction(const DotInstruction &dot) {
  return dot.name.starts_with("wmma");
}

} // namespace relayout

#endif // RELAYOUT_LIB_MACHINE_GPUDEVICE_H
