//===- UseCuda.cpp - Naming the architecture that kernels are for ---------===//

#include "passes/gpu/GpuSchedules.h"
#include "relayout/passes/Gpu.h"

#include "mlir/IR/BuiltinOps.h"

namespace relayout {
#define GEN_PASS_DEF_USECUDAPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

namespace {
struct UseCudaPass : relayout::impl::UseCudaPassBase<UseCudaPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    GpuDevice device{.allowsTf32 = tf32};
    if (StringRef name = architecture;
        !name.consume_front("sm_") ||
        name.consumeInteger(10, device.architecture)) {
      emitError(module.getLoc(), "unknown GPU architecture '")
          << architecture << "'; expected one such as sm_75";
      return signalPassFailure();
    }
    if (tf32 && !device.findDot(ElementType::F32, ElementType::F32)) {
      emitError(module.getLoc(), "TF32 needs --gpu-arch=sm_80 or later, not ")
          << architecture;
      return signalPassFailure();
    }
    Builder b(module);
    module->setAttr(kernel::kCudaAttr,
                    b.getI64IntegerAttr(device.architecture));
    if (tf32)
      module->setAttr(kernel::kTf32Attr, b.getUnitAttr());
  }
};
} // namespace
