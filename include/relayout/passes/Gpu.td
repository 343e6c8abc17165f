//===- Gpu.td - The passes of the GPU back end -------------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_GPU_TD
#define RELAYOUT_PASSES_GPU_TD

include "mlir/Pass/PassBase.td"

def GenerateGpuKernelsPass : Pass<"nn-generate-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn linalg on tensors into tiled GPU kernels";
  let description = [{
    Reads each function into the same fused kernel descriptions as the x86 back
    end. Each distinct one becomes a `gpu.func`: an implicit matrix product
    through shared memory, a sliding window, or a reduction that threads share.
    A reduction with too few results to fill the device is split over blocks.
    Transcendental functions become polynomials, so no device library is needed.

    The function itself takes its inputs, its outputs and the workspace as bytes
    on the device, and launches the kernels in order. Shapes must be static.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect",
  ];
}

#endif // RELAYOUT_PASSES_GPU_TD
