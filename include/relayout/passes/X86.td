//===- X86.td - The passes of the x86 back end -------------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_X86_TD
#define RELAYOUT_PASSES_X86_TD

include "mlir/Pass/PassBase.td"

def GenerateX86KernelsPass : Pass<"nn-generate-x86-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn linalg on tensors into register-tiled x86 kernels";
  let description = [{
    Reads each function into fused kernel descriptions, in which pads, slices
    and reshapes are views. Each distinct description is scheduled and becomes a
    function of `affine` loops around `vector` ops. Every intermediate value
    gets a place in one workspace.

    The function itself becomes one thread's share of the work. It takes its
    inputs, its outputs, the workspace, the team, its thread's number and the
    number of threads, and calls the kernels with a barrier after each. Shapes
    must be static.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"x86-avx2\"",
           "x86-avx2, x86-avx512 or host">,
    Option<"records", "records", "std::string", "",
           "A file of tuning records to take schedules from">,
    Option<"threads", "threads", "unsigned", "1",
           "The thread count whose records to use">,
  ];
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
    A step of `--nn-lower-x86-to-llvm`. The polynomials are upstream's, and work
    on whole vectors.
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
