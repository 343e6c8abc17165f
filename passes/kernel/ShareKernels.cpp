//===- ShareKernels.cpp - One kernel for all stages that are equal --------===//

#include "passes/kernel/Description.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Transforms/RegionUtils.h"

namespace relayout {
#define GEN_PASS_DEF_SHAREKERNELSPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// Moves `stage` into a new kernel, which is in no module yet.
static OwningOpRef<KernelOp> outline(StageOp stage, ValueRange inputs,
                                     func::FuncOp function, StringRef name) {
  OpBuilder b(stage.getContext());
  auto kernel = KernelOp::create(b, stage.getLoc(), name, inputs.getTypes());
  size_t indices = stage->getNumOperands();
  stage->setOperands(kernel.getArguments().take_back(indices));
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(stage.getRegion(), stage.getRegion(), outer);
  b.setInsertionPointToStart(stage.getBody());
  for (Value value : outer)
    if (!isa<MemRefType>(value.getType()))
      replaceAllUsesInRegionWith(value,
                                 b.clone(*value.getDefiningOp())->getResult(0),
                                 stage.getRegion());
  for (auto [number, buffer] : llvm::enumerate(inputs.drop_back(indices))) {
    replaceAllUsesInRegionWith(buffer, kernel.getArgument(number),
                               stage.getRegion());
    if (hasSlack(buffer, function))
      kernel.setArgAttr(number, KernelOp::kSlackAttr, b.getUnitAttr());
  }
  stage->moveBefore(kernel.getBody(), kernel.getBody()->end());
  return kernel;
}

static void shareKernels(func::FuncOp function, SymbolTable &symbols) {
  // By their descriptions, and the schedules that they were given.
  DenseMap<std::pair<StringAttr, Attribute>, KernelOp> kernels;
  for (StageOp stage : findBufferStages(function)) {
    SmallVector<Value> inputs = StageAnalysis(stage).buffers.takeVector();
    llvm::append_range(inputs, stage->getOperands());
    ImplicitLocOpBuilder b(stage.getLoc(), stage.getContext());
    b.setInsertionPointAfter(stage);
    OwningOpRef<KernelOp> own =
        outline(stage, inputs, function,
                (function.getName() + "_kernel" + Twine(kernels.size())).str());
    KernelOp &kernel = kernels[{b.getStringAttr(describe(StageAnalysis(stage))),
                                stage.getScheduleAttr()}];
    if (!kernel) {
      kernel = own.release();
      symbols.insert(kernel, function->getIterator());
    }
    CallOp::create(b, kernel.getSymName(), inputs);
  }
}

namespace {
struct ShareKernelsPass
    : relayout::impl::ShareKernelsPassBase<ShareKernelsPass> {
protected:
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      shareKernels(function, symbols);
  }
};
} // namespace
