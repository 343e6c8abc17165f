//===- Gpu.td - The passes of the GPU back end -------------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_GPU_TD
#define RELAYOUT_PASSES_GPU_TD

include "mlir/Pass/PassBase.td"

defvar BlockLimitOption = Option<"maxThreads", "max-threads", "unsigned", "256",
                                 "The most threads in a block">;
defvar GpuRecordsOption = Option<"records", "records", "std::string", "",
                                 "A file of tuning records">;
defvar GpuTargetOption = Option<"target", "target", "std::string", "\"cuda\"",
                                "Whose records to use: cuda or opencl">;

def GenerateGpuKernelsPass : Pass<"nn-generate-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn linalg on tensors into tiled GPU kernels";
  let description = [{
    Runs every step from `--nn-form-kernels` to `--nn-lower-gpu-kernels`.
    The kernels suit any device, unless `--nn-use-cuda` has run.
  }];
  let options = [
    BlockLimitOption, GpuRecordsOption, GpuTargetOption,
    Option<"groupStages", "group-stages", "bool", "true",
           "Fuse neighbouring stages into one kernel where that is faster">,
    Option<"groupTiles", "group-tiles", "unsigned", "0",
           "Fuse them whatever the cost, into about this many blocks">,
  ];
}

def UseCudaPass : Pass<"nn-use-cuda", "::mlir::ModuleOp"> {
  let summary = "Let GPU kernels use what a CUDA architecture has";
  let description = [{
    It gives the module attributes, by which the later GPU passes use tensor cores,
    `dp4a` and asynchronous copies. Such kernels have no form in OpenCL C.
  }];
  let options = [
    Option<"architecture", "arch", "std::string", "\"sm_75\"", "The oldest one to run on">,
    Option<"tf32", "tf32", "bool", "false", "Multiply f32 on tensor cores too, as TF32">,
  ];
}

def RoundActivationsPass : Pass<"nn-round-activations", "::mlir::ModuleOp"> {
  let summary = "Round results to the 16 bits that their model gives them";
  let description = [{
    The ONNX importer computes in f32, and marks what each layer of a 16-bit model
    reads with `nn.narrow`. This casts each such result to that type and back.
    Tensor cores can then take it, and it is stored in half the bytes. The parts
    of a concat are rounded in its place, and a sum reads the value unrounded.
    Compiling for CUDA starts with this.
  }];
  let dependentDialects = ["::relayout::nn::NNDialect"];
}

def ReadNarrowFloatsPass : Pass<"nn-read-narrow-floats", "::mlir::ModuleOp"> {
  let summary = "Have stages read 16-bit floats, rather than their copies in f32";
  let description = [{
    It runs on tensors, after `--nn-form-kernels`. A load from a tensor that was
    only widened, and perhaps padded, reshaped or joined, instead widens the
    element that it reads.
  }];
}

def LimitBuffersPass : Pass<"nn-limit-buffers", "::mlir::ModuleOp"> {
  let summary = "Split stages that use more buffers than a GPU kernel can take";
  let description = [{
    A stage with several stores becomes two with half of them each. One with a
    single store has a part of its formula computed into a buffer first.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::memref::MemRefDialect"];
}

def GroupGpuStagesPass : Pass<"nn-group-gpu-stages", "::mlir::ModuleOp"> {
  let summary = "Fuse neighbouring stages into one kernel, where that is faster";
  let description = [{
    As `--nn-group-stages`, with a block of threads for each tile. All that the
    stages hand on must fit in the block's shared memory, and only the last one
    writes to the device's.

    A product, a softmax and a second product become one kernel at any length. A
    block takes some rows through the keys a few at a time, and rescales its sums
    whenever their maximum grows.
  }];
  let options = [
    BlockLimitOption,
    Option<"tiles", "tiles", "unsigned", "0",
           "Group whatever the cost, into about this many tiles">,
  ];
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect"];
}

def SplitReductionsPass : Pass<"nn-split-reductions", "::mlir::ModuleOp"> {
  let summary = "Spread long reductions with few results over the device";
  let description = [{
    Where that is estimated to be faster, a stage on buffers becomes two: one that
    computes parts of its reduction, and one that joins them and finishes.
  }];
  let options = [BlockLimitOption];
  let dependentDialects = ["::mlir::memref::MemRefDialect"];
}

def ScheduleGpuPass : Pass<"nn-schedule-gpu", "::mlir::ModuleOp"> {
  let summary = "Choose blocks, threads and tiles for each stage";
  let description = [{
    A stage in a `kernel.func` becomes an implicit matrix product through shared memory,
    on tensor cores if the device has them for its factors. Or it becomes a sliding window,
    or a reduction that a team of threads shares. One that has a
    schedule keeps it, and it is an error if that cannot work. A tuning record
    comes before the estimate.
  }];
  let options = [BlockLimitOption, GpuRecordsOption, GpuTargetOption];
}

def LowerGpuKernelsPass : Pass<"nn-lower-gpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Lower scheduled kernels to the `gpu` dialect";
  let description = [{
    Each call, or each `kernel.tiles` with all its calls, becomes the launch of a
    `gpu.func`, on buffers that are on the device. The host computes the open sizes
    that a kernel takes. Transcendental functions become polynomials, so no device
    library is needed.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::nvgpu::NVGPUDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect",
  ];
}

#endif // RELAYOUT_PASSES_GPU_TD
