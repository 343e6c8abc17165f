//===- Pipelines.cpp - The order of the GPU passes ------------------------===//

#include "passes/support/ModulePipeline.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/Kernels.h"
#include "relayout/passes/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace relayout {
#define GEN_PASS_DEF_GENERATEGPUKERNELSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

namespace {
#define GEN_PASS_REGISTRATION
#include "relayout/passes/Gpu.h.inc"

struct GenerateGpuKernelsPass
    : PipelinePass<
          relayout::impl::GenerateGpuKernelsPassBase<GenerateGpuKernelsPass>> {
  using PipelinePass::PipelinePass;

protected:
  OpPassManager getSteps() const override {
    OpPassManager pm(ModuleOp::getOperationName());
    buildScheduleGpuPipeline(
        pm, {maxThreads, records, target, groupStages, groupTiles});
    pm.addPass(createLowerGpuKernelsPass());
    return pm;
  }
};
} // namespace

void relayout::buildScheduleGpuPipeline(
    OpPassManager &pm, const GenerateGpuKernelsPassOptions &options) {
  pm.addPass(createFormKernelsPass());
  pm.addPass(createReadNarrowFloatsPass());
  pm.addPass(createFuseKernelsPass());
  pm.addPass(createLimitBuffersPass());
  if (options.groupStages)
    pm.addPass(
        createGroupGpuStagesPass({options.maxThreads, options.groupTiles}));
  pm.addPass(createSimplifyKernelsPass());
  pm.addPass(createSplitReductionsPass({options.maxThreads}));
  pm.addPass(createPlanMemoryPass());
  pm.addPass(createShareKernelsPass());
  pm.addPass(createScheduleGpuPass(
      {options.maxThreads, options.records, options.target}));
}

void relayout::buildLowerGpuKernelsPipeline(OpPassManager &pm) {
  pm.addPass(createLowerGpuKernelsPass());
  // This is what makes overlapping windows share their loads.
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>().nest<gpu::GPUFuncOp>();
  kernels.addPass(createLoopInvariantCodeMotionPass());
  kernels.addPass(createCSEPass());
}

void relayout::buildLowerToGpuPipeline(OpPassManager &pm) {
  if (!checkRunsOnModule(pm, "nn-lower-to-gpu"))
    return;
  pm.addPass(createConvertNNToLinalgPass());
  buildScheduleGpuPipeline(pm);
  buildLowerGpuKernelsPipeline(pm);
}

void relayout::registerGpuPasses() {
  registerKernelPasses();
  registerGpuKernelPasses();
  static const PassPipelineRegistration<> toKernels(
      "nn-lower-to-gpu", "Lower nn or linalg to kernels in the gpu dialect",
      buildLowerToGpuPipeline);
}
