//===- Npu.h - An imaginary accelerator -------------------------*- C++ -*-===//

#ifndef RELAYOUT_DOCS_EXAMPLES_COMPILER_NPU_H
#define RELAYOUT_DOCS_EXAMPLES_COMPILER_NPU_H

#include "relayout/dialects/nn/NN.h"

#include "Npu-dialect-decls.inc"
#define GET_OP_CLASSES
#include "Npu-op-decls.inc"

namespace npu {

/// The target `npu`. Its matrix unit is `speedUp` times as fast in NHWC32c.
std::shared_ptr<const relayout::Target> makeTarget(double speedUp);

} // namespace npu

#endif // RELAYOUT_DOCS_EXAMPLES_COMPILER_NPU_H
