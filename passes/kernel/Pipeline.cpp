//===- Pipeline.cpp - The passes before and around a back end -------------===//

#include "passes/kernel/Pipeline.h"

#include "dialects/kernel/Kernel.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Pass/PassRegistry.h"

using namespace relayout;

namespace {
#define GEN_PASS_REGISTRATION
#include "relayout/passes/Kernels.h.inc"
} // namespace

void kernel::addFusionPasses(mlir::OpPassManager &pm) {
  pm.addPass(createFormKernelsPass());
  pm.addPass(createFuseKernelsPass());
}

void relayout::registerKernelDialect(mlir::DialectRegistry &registry) {
  registry.insert<kernel::KernelDialect>();
}

void relayout::registerKernelPasses() { registerSharedKernelPasses(); }
