//===- Gpu.td - The passes of the GPU back end -------------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_GPU_TD
#define RELAYOUT_PASSES_GPU_TD

include "mlir/Pass/PassBase.td"

def GenerateGpuKernelsPass : Pass<"nn-generate-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn linalg on tensors into tiled GPU kernels";
  let description = [{
    Runs every step from `--nn-form-kernels` to `--nn-lower-gpu-kernels`.
  }];
}

def SplitReductionsPass : Pass<"nn-split-reductions", "::mlir::ModuleOp"> {
  let summary = "Spread long reductions with few results over the device";
  let description = [{
    Where that is estimated to be faster, a stage on buffers becomes two: one that
    computes parts of its reduction, and one that joins them and finishes.
  }];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}

def UnrollStepsPass : Pass<"nn-unroll-steps", "::mlir::ModuleOp"> {
  let summary = "Give each step of a loop over stages its own launches";
  let description = [{
    It takes the loops that have a constant number of steps. Those steps differ
    only in where their buffers start, so they still share their kernels.
  }];
}

def ScheduleGpuPass : Pass<"nn-schedule-gpu", "::mlir::ModuleOp"> {
  let summary = "Choose blocks, threads and tiles for each stage";
  let description = [{
    A stage in a group becomes an implicit matrix product through shared memory, a
    sliding window, or a reduction that a team of threads shares. One that has a
    schedule keeps it, and it is an error if that cannot work.
  }];
}

def LowerGpuKernelsPass : Pass<"nn-lower-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Lower scheduled groups to the `gpu` dialect";
  let description = [{
    Each group becomes a `gpu.func`, and each call a launch, on buffers that are on
    the device. Transcendental functions become polynomials, so no device library
    is needed.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect",
  ];
}

#endif // RELAYOUT_PASSES_GPU_TD
