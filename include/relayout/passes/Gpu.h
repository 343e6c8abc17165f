//===- Gpu.h - The GPU back end ---------------------------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_H
#define RELAYOUT_PASSES_GPU_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/Pass.h"

namespace relayout {

#define GEN_PASS_DECL
#include "relayout/passes/Gpu.h.inc"

/// `--nn-lower-to-gpu`: from nn or linalg to a `gpu.module` and its launches.
void buildLowerToGpuPipeline(mlir::OpPassManager &pm);

/// Its halves after `--convert-nn-to-linalg`: to the kernel dialect with a
/// schedule for each stage, and on from there.
void buildScheduleGpuPipeline(
    mlir::OpPassManager &pm, const GenerateGpuKernelsPassOptions &options = {});
void buildLowerGpuKernelsPipeline(mlir::OpPassManager &pm);

/// PTX for the kernels that the pipeline made, which take a pointer for each
/// buffer, and 64 bits for each size. It loads dialects, so it cannot be called
/// from a pass.
mlir::FailureOr<std::string>
translateToPtx(mlir::gpu::GPUModuleOp kernels,
               llvm::StringRef architecture = "sm_75");

/// OpenCL C 1.2 for the same kernels. Each takes an allocation and a byte
/// offset within it for each buffer.
mlir::FailureOr<std::string>
translateToOpenClWithBuffers(mlir::gpu::GPUModuleOp kernels);

/// Makes these passes and the pipeline known to MLIR's pipeline parser.
void registerGpuPasses();

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_H
