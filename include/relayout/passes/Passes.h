//===- Passes.h - Relayout's passes and pipelines ---------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_PASSES_H
#define RELAYOUT_PASSES_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"

namespace relayout {

enum class CombinePolicy : uint8_t { Cost, Branches, Always, Never };
enum class TransposeAlgorithm : uint8_t { Auto, Phases, OverlapAdd };

#define GEN_PASS_DECL
#include "relayout/passes/Passes.h.inc"

struct OptimizeOptions {
  AlterOpLayoutPassOptions layout;
  /// Its target is taken from `layout`.
  CombineParallelConvPassOptions combine;
  /// Whether convolutions may use Winograd's algorithm where it is faster.
  bool winograd = true;
  /// See `FoldConstantsPassOptions`.
  bool freeBlobs = false;
};

/// `--nn-optimize`: the graph passes and the layout pass, from nn to nn.
void buildOptimizePipeline(mlir::OpPassManager &pm,
                           const OptimizeOptions &options = {});

/// `--nn-lower-to-x86`: from nn or linalg to kernels in affine and vector.
void buildLowerToX86Pipeline(mlir::OpPassManager &pm,
                             const GenerateX86KernelsPassOptions &options = {});

/// `--nn-lower-x86-to-llvm`: from those kernels to the LLVM dialect.
void buildLowerX86ToLLVMPipeline(mlir::OpPassManager &pm);

/// Makes all passes and pipelines known to MLIR's textual pipeline parser.
void registerPasses();

} // namespace relayout

#endif // RELAYOUT_PASSES_PASSES_H
