//===- X86.h - The x86 back end ---------------------------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_X86_H
#define RELAYOUT_PASSES_X86_H

#include "mlir/Pass/Pass.h"

namespace relayout {

#define GEN_PASS_DECL
#include "relayout/passes/X86.h.inc"

/// From linalg to the kernel dialect, with a schedule for each stage. What is
/// left of `--nn-lower-to-x86` is `--nn-lower-x86-kernels`.
void buildScheduleX86Pipeline(
    mlir::OpPassManager &pm, const GenerateX86KernelsPassOptions &options = {});

/// `--nn-lower-to-x86`: from nn or linalg to kernels in affine and vector.
void buildLowerToX86Pipeline(mlir::OpPassManager &pm,
                             const GenerateX86KernelsPassOptions &options = {});

/// `--nn-lower-x86-to-llvm`: from those kernels to the LLVM dialect.
void buildLowerX86ToLLVMPipeline(mlir::OpPassManager &pm);

/// Makes these passes and pipelines known to MLIR's pipeline parser.
void registerX86Passes();

} // namespace relayout

#endif // RELAYOUT_PASSES_X86_H
