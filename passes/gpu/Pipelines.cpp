//===- Pipelines.cpp - The order of the GPU passes ------------------------===//

#include "passes/support/ModulePipeline.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;

namespace {
#define GEN_PASS_REGISTRATION
#include "relayout/passes/Gpu.h.inc"
} // namespace

void relayout::buildLowerToGpuPipeline(OpPassManager &pm) {
  if (!checkRunsOnModule(pm, "nn-lower-to-gpu"))
    return;
  pm.addPass(createConvertNNToLinalgPass());
  pm.addPass(createGenerateGpuKernelsPass());
  // This is what makes overlapping windows share their loads.
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>().nest<gpu::GPUFuncOp>();
  kernels.addPass(createLoopInvariantCodeMotionPass());
  kernels.addPass(createCSEPass());
}

void relayout::registerGpuPasses() {
  registerGpuKernelPasses();
  static const PassPipelineRegistration<> toKernels(
      "nn-lower-to-gpu", "Lower nn or linalg to kernels in the gpu dialect",
      buildLowerToGpuPipeline);
}
