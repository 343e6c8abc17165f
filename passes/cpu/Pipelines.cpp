//===- Pipelines.cpp - The order of the x86 passes ------------------------===//

#include "passes/cpu/Pipelines.h"

#include "passes/support/ModulePipeline.h"
#include "relayout/passes/Kernels.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/X86.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace relayout {
#define GEN_PASS_DEF_GENERATEX86KERNELSPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

void relayout::buildScheduleX86Pipeline(
    OpPassManager &pm, const GenerateX86KernelsPassOptions &options) {
  pm.addPass(createFormKernelsPass());
  pm.addPass(createFuseKernelsPass());
  // Loops that are merged could no longer be cut apart.
  if (options.groupStages)
    pm.addPass(createGroupStagesPass({options.target, options.groupTiles}));
  pm.addPass(createSimplifyKernelsPass());
  pm.addPass(createPlanMemoryPass());
  pm.addPass(createPackBytesPass({options.target, options.limitToAvx2}));
  pm.addPass(createShareKernelsPass());
  if (!options.records.empty())
    pm.addPass(createApplyRecordsPass(
        {options.target, options.records, options.threads}));
  pm.addPass(createScheduleX86Pass({options.target}));
}

void relayout::buildLowerToX86Pipeline(
    OpPassManager &pm, const GenerateX86KernelsPassOptions &options) {
  if (!checkRunsOnModule(pm, "nn-lower-to-x86"))
    return;
  pm.addPass(createConvertNNToLinalgPass());
  buildScheduleX86Pipeline(pm, options);
  pm.addPass(createLowerX86KernelsPass());
}

void relayout::addPassesBeforeLLVM(OpPassManager &pm) {
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createApproximateMathPass());
  functions.addPass(createLowerAffinePass());
  functions.addPass(createCSEPass());
  functions.addPass(createSCFToControlFlowPass());
}

void relayout::buildLowerX86ToLLVMPipeline(OpPassManager &pm) {
  if (!checkRunsOnModule(pm, "nn-lower-x86-to-llvm"))
    return;
  addPassesBeforeLLVM(pm);
  pm.addPass(createConvertKernelsToLLVMPass());
}

namespace {
#define GEN_PASS_REGISTRATION
#include "relayout/passes/X86.h.inc"

struct GenerateX86KernelsPass
    : PipelinePass<
          relayout::impl::GenerateX86KernelsPassBase<GenerateX86KernelsPass>> {
  using PipelinePass::PipelinePass;

protected:
  OpPassManager getSteps() const override {
    OpPassManager pm(ModuleOp::getOperationName());
    buildScheduleX86Pipeline(
        pm, {target, records, threads, groupStages, groupTiles, limitToAvx2});
    pm.addPass(createLowerX86KernelsPass());
    return pm;
  }
};

struct LowerFlags : PassPipelineOptions<LowerFlags> {
  using Defaults = GenerateX86KernelsPassOptions;

  Option<std::string> records{*this, "records",
                              llvm::cl::desc("A file of tuning records")};
  Option<unsigned> threads{
      *this, "threads", llvm::cl::desc("The thread count whose records to use"),
      llvm::cl::init(Defaults().threads)};
  Option<std::string> target{
      *this, "target",
      llvm::cl::desc(
          "A processor, such as x86-avx512, aarch64-dotprod or host"),
      llvm::cl::init(Defaults().target)};
  Option<bool> groupStages{
      *this, "group-stages",
      llvm::cl::desc("Run stages together, tile by tile, where that is faster"),
      llvm::cl::init(Defaults().groupStages)};
};

} // namespace

void relayout::registerX86Passes() {
  registerKernelPasses();
  registerX86KernelPasses();
  static const PassPipelineRegistration<LowerFlags> toKernels(
      "nn-lower-to-x86",
      "Lower nn or linalg to x86 kernels in affine and vector",
      [](OpPassManager &pm, const LowerFlags &flags) {
        buildLowerToX86Pipeline(pm, {flags.target, flags.records, flags.threads,
                                     flags.groupStages});
      });
  static const PassPipelineRegistration<> toLLVM(
      "nn-lower-x86-to-llvm", "Lower x86 kernels to the LLVM dialect",
      buildLowerX86ToLLVMPipeline);
}
