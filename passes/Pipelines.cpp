//===- Pipelines.cpp - The order of the passes ----------------------------===//

#include "relayout/passes/Passes.h"

#include "mlir/Pass/PassManager.h"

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

  pm.addPass(createChooseTypicalShapesPass());
  PackWeightsPassOptions packing;
  packing.target = layout.target;
  packing.freeBlobs = options.freeBlobs;
  pm.addPass(createPackWeightsPass(packing));
  pm.addPass(createUseIntegersPass());
  pm.addPass(createWidenWeightsPass({layout.target, options.freeBlobs}));
  // Later passes see through only short chains of ops on constants.
  pm.addPass(createFoldConstantsPass(folding));
  // Pads join their windows first, which decides whether a shift may fold.
  pm.addPass(createSimplifyPass());
  // Branches then end in a bias at most, so that their followers merge.
  pm.addPass(createFoldScalesPass());
  pm.addPass(createDispatchConvPass());
  pm.addPass(createFoldUpsamplingPass(
      {layout.target, options.winograd, options.weightGrowth}));
  // Merging comes before decomposing, whose phases must stay as they are.
  pm.addPass(createCombineParallelConvPass(combining));
  pm.addPass(createDecomposeConvTransposePass());
  // The phases of a transposed convolution may gain from it too.
  if (options.winograd)
    pm.addPass(createUseWinogradPass(
        {layout.target, /*points=*/0, options.weightGrowth}));
  pm.addPass(createWidenBytesPass({layout.target}));
  if (options.weightType != "f32")
    pm.addPass(createNarrowWeightsPass({options.weightType}));
  // It comes after the passes that make convolutions, or change their types.
  pm.addPass(createUnfoldConvPass({layout.target}));
  pm.addPass(createAlterOpLayoutPass(layout));
  // Each weight is materialized once, in its final layout.
  pm.addPass(createFoldConstantsPass(folding));
}

namespace {
struct OptimizeFlags : PassPipelineOptions<OptimizeFlags> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("A built-in or registered target"),
                             llvm::cl::init("x86-avx2")};
  Option<std::string> layout{*this, "layout",
                             llvm::cl::desc("The data layout to use")};
  Option<bool> winograd{
      *this, "winograd",
      llvm::cl::desc("Use Winograd's algorithm where it is faster"),
      llvm::cl::init(true)};
  Option<double> weightGrowth{
      *this, "weight-growth",
      llvm::cl::desc("The factor by which that may enlarge the weights")};
  Option<std::string> weightType{
      *this, "weight-type",
      llvm::cl::desc("How to store f32 weights: f32, f16 or bf16"),
      llvm::cl::init("f32")};
  Option<std::string> kernelLayout{*this, "kernel-layout",
                                   llvm::cl::desc("The kernel layout to use")};
  Option<CombinePolicy> policy{
      *this, "policy", llvm::cl::desc("When to merge parallel convolutions"),
      llvm::cl::init(CombineParallelConvPassOptions().policy),
      llvm::cl::values(
          clEnumValN(CombinePolicy::Cost, "cost", "if that is faster"),
          clEnumValN(CombinePolicy::Branches, "branches",
                     "with enough branches"),
          clEnumValN(CombinePolicy::Always, "always", "whenever it is legal"),
          clEnumValN(CombinePolicy::Never, "never", "never"))};
  Option<unsigned> minBranches{
      *this, "min-branches", llvm::cl::desc("The fewest branches to merge"),
      llvm::cl::init(CombineParallelConvPassOptions().minBranches)};
};
} // namespace

void relayout::registerPasses() {
  registerGraphPasses();
  // MLIR lets a pass be registered twice, but not a pipeline.
  static const PassPipelineRegistration<OptimizeFlags> optimize(
      "nn-optimize",
      "Fold, dispatch, combine and decompose, then choose layouts",
      [](OpPassManager &pm, const OptimizeFlags &flags) {
        OptimizeOptions options;
        options.layout.target = flags.target;
        options.layout.layout = flags.layout;
        options.layout.kernelLayout = flags.kernelLayout;
        options.combine.policy = flags.policy;
        options.combine.minBranches = flags.minBranches;
        options.winograd = flags.winograd;
        options.weightGrowth = flags.weightGrowth;
        options.weightType = flags.weightType;
        buildOptimizePipeline(pm, options);
      });
  static const PassPipelineRegistration<> raise(
      "nn-raise", "Lower TOSA, inline calls and unroll loops, then raise to nn",
      buildRaisePipeline);
}
