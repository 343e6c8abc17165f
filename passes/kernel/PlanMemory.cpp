//===- PlanMemory.cpp - Placing buffers in one workspace ------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "lib/schedule/Workspace.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

namespace relayout {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
/// Where a buffer starts within another.
struct Place {
  Value whole;
  int64_t byteOffset = 0;
};
} // namespace

static int64_t countBytes(Value buffer) {
  return countElements(buffer) * getElementBytes(buffer);
}

/// Looks through views.
static Place locate(Value buffer) {
  Place place{buffer};
  while (auto view = place.whole.getDefiningOp<ViewOp>())
    place = {view.getSource(), place.byteOffset + view.getStartAttr().getInt() *
                                                      getElementBytes(view)};
  return place;
}

/// Whether the plan gives `whole` a new place. Weights keep theirs.
static bool isPlanned(Value whole) {
  return isa<BlockArgument>(whole) || whole.getDefiningOp<memref::AllocOp>();
}

static LogicalResult checkPlannable(func::FuncOp function) {
  auto isBuffer = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && memref.hasStaticShape() && memref.getRank() == 1 &&
           memref.getElementType().isIntOrFloat();
  };
  if (!function.getBody().hasOneBlock() || function.getNumResults() > 0 ||
      !llvm::all_of(function.getArgumentTypes(), isBuffer))
    return function.emitOpError(
        "must have one block, take flat buffers and return nothing");
  for (Operation &op : function.front()) {
    auto view = dyn_cast<ViewOp>(op);
    if (view ? !isPlanned(locate(view).whole)
             : !isa<StageOp, memref::AllocOp, memref::GetGlobalOp,
                    arith::ConstantOp, func::ReturnOp>(op) &&
                   !(isa<memref::ReinterpretCastOp>(op) &&
                     !isPlanned(op.getOperand(0))))
      return op.emitOpError("cannot be part of a memory plan");
  }
  return success();
}

/// Gives each allocation its offset, and returns the bytes of the workspace.
static int64_t placeAllocations(ArrayRef<StageAnalysis> stages,
                                DenseMap<Value, int64_t> &offsets) {
  llvm::MapVector<Value, Lifetime> lifetimes;
  for (auto [step, stage] : llvm::enumerate(stages))
    for (Value buffer : stage.buffers)
      if (Value whole = locate(buffer).whole;
          whole.getDefiningOp<memref::AllocOp>())
        lifetimes.insert({whole, {step, step, countBytes(whole)}})
            .first->second.last = step;
  auto values = llvm::make_second_range(lifetimes);
  WorkspacePlan plan = planWorkspace({values.begin(), values.end()},
                                     runtime::kWorkspaceAlignment);
  for (auto [whole, offset] : llvm::zip(lifetimes.keys(), plan.offsets))
    offsets[whole] = offset;
  return plan.bytes ? roundUp(plan.bytes + runtime::kSlackBytes,
                              runtime::kWorkspaceAlignment)
                    : 0;
}

/// The elements of a buffer that `stage` uses, from which its addresses then
/// count.
static Interval narrow(StageAnalysis &stage, int number) {
  int64_t size = countElements(stage.buffers[number]);
  auto accesses =
      llvm::make_filter_range(stage.nest.accesses, [&](const Access &access) {
        return access.buffer == number;
      });
  Interval part{size - 1, 0};
  for (const Access &access : accesses) {
    Interval used = access.indirect ? Interval{0, size - 1}
                                    : access.address.range(stage.nest.extents);
    part.least = std::clamp<int64_t>(used.least, 0, part.least);
    part.most = std::clamp<int64_t>(used.most, part.most, size - 1);
  }
  for (Access &access : accesses)
    access.address.offset -= part.least;
  return part;
}

static void planMemory(func::FuncOp function) {
  std::vector<StageAnalysis> stages;
  for (StageOp stage : findBufferStages(function))
    stages.emplace_back(stage);
  DenseMap<Value, int64_t> offsets;
  int64_t workspaceBytes = placeAllocations(stages, offsets);

  // The new arguments follow the old ones until those are erased.
  Block &body = function.front();
  ImplicitLocOpBuilder b(function.getLoc(), function);
  auto addBytes = [&](int64_t bytes) {
    return body.addArgument(MemRefType::get(bytes, b.getI8Type()), b.getLoc());
  };
  unsigned count = body.getNumArguments();
  for (unsigned i = 0; i < count; ++i)
    addBytes(countBytes(body.getArgument(i)));
  Value workspace = addBytes(workspaceBytes);

  for (StageAnalysis &stage : stages) {
    b.setInsertionPoint(stage.stage);
    b.setLoc(stage.stage.getLoc());
    for (auto [number, buffer] : llvm::enumerate(stage.buffers)) {
      auto [whole, byteOffset] = locate(buffer);
      if (!isPlanned(whole))
        continue;
      auto argument = dyn_cast<BlockArgument>(whole);
      Interval part = narrow(stage, static_cast<int>(number));
      byteOffset +=
          offsets.lookup(whole) + part.least * getElementBytes(buffer);
      Value view = memref::ViewOp::create(
          b,
          MemRefType::get(part.most - part.least + 1,
                          getElementTypeOrSelf(buffer)),
          argument ? body.getArgument(count + argument.getArgNumber())
                   : workspace,
          arith::ConstantIndexOp::create(b, byteOffset), ValueRange());
      replaceAllUsesInRegionWith(buffer, view, stage.stage.getRegion());
    }
    stage.writeBack();
  }

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isa<ViewOp, memref::AllocOp>(op))
      op.erase();
  body.eraseArguments(0, count);
  function.removeArgAttrsAttr();
  function.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
  function->setAttr(kWorkspaceAttr, b.getI64IntegerAttr(workspaceBytes));
}

namespace {
struct PlanMemoryPass : relayout::impl::PlanMemoryPassBase<PlanMemoryPass> {
protected:
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function->hasAttr(kWorkspaceAttr) ||
          findBufferStages(function).empty())
        continue;
      if (failed(checkPlannable(function)))
        return signalPassFailure();
      planMemory(function);
    }
  }
};
} // namespace
