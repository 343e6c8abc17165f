//===- Registration.cpp - Making the kernel dialect and passes known ------===//

#include "dialects/kernel/Kernel.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Pass/PassRegistry.h"

using namespace relayout;

namespace {
#define GEN_PASS_REGISTRATION
#include "relayout/passes/Kernels.h.inc"
} // namespace

void relayout::registerKernelDialect(mlir::DialectRegistry &registry) {
  registry.insert<kernel::KernelDialect>();
}

void relayout::registerKernelPasses() { registerSharedKernelPasses(); }
