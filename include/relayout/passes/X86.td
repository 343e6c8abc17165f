//===- X86.td - The passes of the x86 back end -------------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_X86_TD
#define RELAYOUT_PASSES_X86_TD

include "mlir/Pass/PassBase.td"

defvar TargetOption = Option<"target", "target", "std::string", "\"x86-avx2\"",
                             "A processor, such as x86-avx512, aarch64-dotprod or host">;
defvar LimitOption = Option<"limitToAvx2", "limit-to-avx2", "bool", "false",
                            "Use only AVX2 instructions, whatever the target">;
defvar RecordOptions = [
  TargetOption,
  Option<"records", "records", "std::string", "",
         "A file of tuning records to take schedules from">,
  Option<"threads", "threads", "unsigned", "1",
         "The thread count whose records to use">,
];

def GenerateX86KernelsPass : Pass<"nn-generate-x86-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn linalg on tensors into register-tiled x86 kernels";
  let description = [{
    Runs every step from `--nn-form-kernels` to `--nn-lower-x86-kernels`, as
    `relayout compile` does.
  }];
  let options = RecordOptions # [
    Option<"groupStages", "group-stages", "bool", "true",
           "Run stages together, tile by tile, where that is faster">,
    Option<"groupTiles", "group-tiles", "unsigned", "0",
           "The `tiles` of `--nn-group-stages`">,
    LimitOption,
  ];
}

def GroupStagesPass : Pass<"nn-group-stages", "::mlir::ModuleOp"> {
  let summary = "Run neighbouring stages together, tile by tile, where that is faster";
  let description = [{
    A run of stages on buffers moves into `kernel.tiles`. Its last stage is cut
    along some of its parallel loops, and each stage before computes just what the
    later ones read. What only they use shrinks to scratch, which stays in the
    cache. Runs and tiles are chosen by their estimated cycles, at the typical sizes
    if those are open.

    ```mlir
    %t = memref.alloc() : memref<1048576xf32>
    kernel.stage [1024, 1024] { ... kernel.store %e, %t[1024 * i0 + i1] }
    kernel.stage [1024] { ... kernel.load %t[1024 * i0 + i1] ... kernel.store %s, %y[i0] }
    // becomes
    kernel.tiles (%tile) below [256] slot %slot {
      %t = memref.alloc() : memref<4096xf32>
      %row = arith.muli %tile, %c4 : index
      kernel.stage [4, 1024] at(%row) below [1021] { ... kernel.store %e, %t[1024 * i0 + i1] }
      kernel.stage [4] at(%row) below [1021] { ... kernel.store %s, %y[i0 + i2] }
    }
    ```
  }];
  let options = [
    TargetOption,
    Option<"tiles", "tiles", "unsigned", "0",
           "Group whatever the cost, into about this many tiles">,
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect"];
}

def PackBytesPass : Pass<"nn-pack-bytes", "::mlir::ModuleOp"> {
  let summary = "Multiply bytes a word at a time";
  let description = [{
    Once memory is planned, a stage that sums products of unsigned by signed bytes
    reads words of 4 or 8 bytes instead, and sums them with `kernel.dot`. That needs a loop of
    the sum along which both operands are contiguous, in whole words. Any other
    stage, such as a depthwise convolution, widens each byte. Products of two `i16`
    are read in words of two likewise.

    It takes the first of the target's [dot instructions](../types.md#kernels) that is
    exact for the weights. For `sdot`, whose data has a sign, it takes 128 from each
    byte, and adds a constant table of 128 times the weights' sums to the results.
    A faster instruction that is exact for most steps takes those, and a constant
    table sends the others to the exact one.
  }];
  let options = [TargetOption, LimitOption];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect"];
}

def ApplyRecordsPass : Pass<"nn-apply-records", "::mlir::ModuleOp"> {
  let summary = "Give stages the schedules that were measured for them";
  let description = [{
    A stage in a `kernel.func` that has no schedule yet takes that of the last record for
    its workload, target and thread count, and is marked `tuned`.
  }];
  let options = RecordOptions;
}

def ScheduleX86Pass : Pass<"nn-schedule-x86", "::mlir::ModuleOp"> {
  let summary = "Choose lanes, a register tile and tasks for each stage";
  let description = [{
    A stage in a `kernel.func` takes the schedule with the fewest estimated cycles. One
    that has a schedule keeps it, and it is an error if that cannot work.
  }];
  let options = [TargetOption];
}

def LowerX86KernelsPass : Pass<"nn-lower-x86-kernels", "::mlir::ModuleOp"> {
  let summary = "Lower scheduled kernels to `affine` loops around `vector` ops";
  let description = [{
    Each kernel becomes a function that runs one of any number of parts of it, and
    each `kernel.tiles` a function that runs some of its tiles. The result is a
    program for one thread, whose calls are marked. A function that calls kernels
    also takes a pointer to threads, and `--nn-lower-x86-to-llvm` has the run-time
    support share the marked calls among those.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect",
  ];
}

def ApproximateMathPass : Pass<"nn-approximate-math"> {
  let summary = "Expand transcendental functions into polynomials";
  let description = [{
    A step of `--nn-lower-x86-to-llvm`. The polynomials work on whole vectors.
    Those for `exp` and `erf` are our own, and those for `log`, `tanh` and a few
    more are upstream's. The other functions stay calls of the C library.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::vector::VectorDialect"];
}

def ConvertKernelsToLLVMPass : Pass<"nn-convert-kernels-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert kernels to the LLVM dialect, with buffers as pointers";
  let description = [{
    A step of `--nn-lower-x86-to-llvm`. It applies upstream's conversions in one
    walk, which is several times faster than a pass for each.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // RELAYOUT_PASSES_X86_TD
