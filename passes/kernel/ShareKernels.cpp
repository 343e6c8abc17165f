//===- ShareKernels.cpp - One group for all stages that are equal ---------===//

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

/// Moves `stage` into a new group, which is in no module yet.
static OwningOpRef<GroupOp> outline(StageOp stage, ValueRange inputs,
                                    func::FuncOp function, StringRef name) {
  OpBuilder b(stage.getContext());
  auto group = GroupOp::create(b, stage.getLoc(), name, inputs.getTypes());
  size_t indices = stage->getNumOperands();
  stage->setOperands(group.getArguments().take_back(indices));
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(stage.getRegion(), stage.getRegion(), outer);
  b.setInsertionPointToStart(stage.getBody());
  for (Value value : outer)
    if (!isa<MemRefType>(value.getType()))
      replaceAllUsesInRegionWith(value,
                                 b.clone(*value.getDefiningOp())->getResult(0),
                                 stage.getRegion());
  for (auto [number, buffer] : llvm::enumerate(inputs.drop_back(indices))) {
    replaceAllUsesInRegionWith(buffer, group.getArgument(number),
                               stage.getRegion());
    if (hasSlack(buffer, function))
      group.setArgAttr(number, GroupOp::kSlackAttr, b.getUnitAttr());
  }
  stage->moveBefore(group.getBody(), group.getBody()->end());
  return group;
}

static void shareKernels(func::FuncOp function, SymbolTable &symbols) {
  // By their descriptions, and the schedules that they were given.
  DenseMap<std::pair<StringAttr, Attribute>, GroupOp> groups;
  for (StageOp stage : findBufferStages(function)) {
    SmallVector<Value> inputs = StageAnalysis(stage).buffers.takeVector();
    llvm::append_range(inputs, stage->getOperands());
    ImplicitLocOpBuilder b(stage.getLoc(), stage.getContext());
    b.setInsertionPointAfter(stage);
    OwningOpRef<GroupOp> own =
        outline(stage, inputs, function,
                (function.getName() + "_kernel" + Twine(groups.size())).str());
    GroupOp &group = groups[{b.getStringAttr(describe(StageAnalysis(stage))),
                             stage.getScheduleAttr()}];
    if (!group) {
      group = own.release();
      symbols.insert(group, function->getIterator());
    }
    CallOp::create(b, group.getSymName(), inputs);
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
