//===- Pipelines.cpp - The order of the passes ----------------------------===//

#include "relayout/passes/Passes.h"

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;

namespace {
#define GEN_PASS_REGISTRATION
#include "relayout/passes/Passes.h.inc"
} // namespace

void relayout::buildOptimizePipeline(OpPassManager &pm,
                                     const OptimizeOptions &options) {
  FoldConstantsPassOptions folding;
  folding.freeBlobs = options.freeBlobs;
  CombineParallelConvPassOptions combining = options.combine;
  combining.target = options.layout.target;
  AlterOpLayoutPassOptions layout = options.layout;
  layout.foldWeights = false;

  // Later passes see through only short chains of ops on constants.
  pm.addPass(createFoldConstantsPass(folding));
  // Pads join their windows first, which decides whether a shift may fold.
  pm.addPass(createCanonicalizerPass());
  // Branches then end in a bias at most, so that their followers merge.
  pm.addPass(createFoldScalesPass());
  pm.addPass(createDispatchConvPass());
  // Merging comes before decomposing, whose phases must stay as they are.
  pm.addPass(createCombineParallelConvPass(combining));
  pm.addPass(createDecomposeConvTransposePass());
  // The phases of a transposed convolution may gain from it too.
  if (options.winograd)
    pm.addPass(createUseWinogradPass({layout.target}));
  pm.addPass(createAlterOpLayoutPass(layout));
  // Each weight is materialized once, in its final layout.
  pm.addPass(createFoldConstantsPass(folding));
}

void relayout::buildLowerToX86Pipeline(
    OpPassManager &pm, const GenerateX86KernelsPassOptions &options) {
  pm.addPass(createConvertNNToLinalgPass());
  pm.addPass(createGenerateX86KernelsPass(options));
}

void relayout::buildLowerX86ToLLVMPipeline(OpPassManager &pm) {
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createApproximateMathPass());
  functions.addPass(createLowerAffinePass());
  functions.addPass(createCSEPass());
  functions.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertKernelsToLLVMPass());
}

namespace {
struct LowerFlags : PassPipelineOptions<LowerFlags> {
  Option<std::string> records{*this, "records",
                              llvm::cl::desc("A file of tuning records")};
  Option<unsigned> threads{
      *this, "threads", llvm::cl::desc("The thread count whose records to use"),
      llvm::cl::init(1)};
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("x86-avx2, x86-avx512 or host"),
                             llvm::cl::init("x86-avx2")};
};

struct OptimizeFlags : PassPipelineOptions<OptimizeFlags> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("x86-avx2, x86-avx512 or host"),
                             llvm::cl::init("x86-avx2")};
  Option<std::string> layout{*this, "layout",
                             llvm::cl::desc("The data layout to use")};
  Option<bool> winograd{
      *this, "winograd",
      llvm::cl::desc("Use Winograd's algorithm where it is faster"),
      llvm::cl::init(true)};
};
} // namespace

void relayout::registerPasses() {
  registerRelayoutPasses();
  PassPipelineRegistration<OptimizeFlags>(
      "nn-optimize",
      "Fold, dispatch, combine and decompose, then choose layouts",
      [](OpPassManager &pm, const OptimizeFlags &flags) {
        OptimizeOptions options;
        options.layout.target = flags.target;
        options.layout.layout = flags.layout;
        options.winograd = flags.winograd;
        buildOptimizePipeline(pm, options);
      });
  PassPipelineRegistration<LowerFlags>(
      "nn-lower-to-x86",
      "Lower nn or linalg to x86 kernels in affine and vector",
      [](OpPassManager &pm, const LowerFlags &flags) {
        buildLowerToX86Pipeline(pm,
                                {flags.target, flags.records, flags.threads});
      });
  PassPipelineRegistration<>("nn-lower-x86-to-llvm",
                             "Lower x86 kernels to the LLVM dialect",
                             buildLowerX86ToLLVMPipeline);
}
