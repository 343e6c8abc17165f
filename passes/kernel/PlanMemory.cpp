//===- PlanMemory.cpp - Placing buffers in one workspace ------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "lib/schedule/Workspace.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

namespace relayout {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static int64_t countBytes(Value buffer) {
  return countElements(buffer) * getElementBytes(buffer);
}

/// Gives each allocation of `block` its offset, and returns their bytes. What
/// one of its ops uses anywhere within is in use throughout that op.
static int64_t placeAllocations(Block &block,
                                DenseMap<Value, int64_t> &offsets) {
  llvm::MapVector<Value, Lifetime> lifetimes;
  for (auto [number, op] : llvm::enumerate(block)) {
    op.walk([&, step = number](Operation *access) {
      if (!isa<LoadOp, StoreOp>(access))
        return;
      Value whole = locate(access->getOperand(isa<StoreOp>(access))).whole;
      if (whole.getDefiningOp<memref::AllocOp>() &&
          whole.getParentBlock() == &block)
        lifetimes.insert({whole, {step, step, countBytes(whole)}})
            .first->second.last = step;
    });
  }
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
                                    : stage.nest.getRange(access.address);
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
  Block &body = function.front();
  int64_t sharedBytes = placeAllocations(body, offsets), scratchBytes = 0;
  for (TilesOp tiles : body.getOps<TilesOp>())
    scratchBytes =
        std::max(scratchBytes, placeAllocations(*tiles.getBody(), offsets));
  int64_t workspaceBytes = sharedBytes + scratchBytes;

  // The new arguments follow the old ones until those are erased.
  ImplicitLocOpBuilder b(function.getLoc(), function);
  auto addBytes = [&](int64_t bytes) {
    return body.addArgument(MemRefType::get(bytes, b.getI8Type()), b.getLoc());
  };
  unsigned count = body.getNumArguments();
  for (unsigned i = 0; i < count; ++i)
    addBytes(countBytes(body.getArgument(i)));
  Value workspace = addBytes(workspaceBytes);

  DenseMap<Block *, Value> scratchStarts;
  for (TilesOp tiles : body.getOps<TilesOp>()) {
    b.setInsertionPointToStart(tiles.getBody());
    scratchStarts[tiles.getBody()] = arith::MulIOp::create(
        b, tiles.getSlot(), arith::ConstantIndexOp::create(b, scratchBytes));
  }

  for (StageAnalysis &stage : stages) {
    b.setInsertionPoint(stage.stage);
    b.setLoc(stage.stage.getLoc());
    for (auto [number, buffer] : llvm::enumerate(stage.buffers)) {
      auto [whole, start] = locate(buffer);
      if (!isPlanned(whole))
        continue;
      auto argument = dyn_cast<BlockArgument>(whole);
      Interval part = narrow(stage, static_cast<int>(number));
      Value scratchStart = scratchStarts.lookup(whole.getParentBlock());
      Value offset = arith::ConstantIndexOp::create(
          b, (scratchStart ? sharedBytes : 0) + offsets.lookup(whole) +
                 (start + part.least) * getElementBytes(buffer));
      if (scratchStart)
        offset = arith::AddIOp::create(b, scratchStart, offset);
      Value view = memref::ViewOp::create(
          b,
          MemRefType::get(part.most - part.least + 1,
                          getElementTypeOrSelf(buffer)),
          argument ? body.getArgument(count + argument.getArgNumber())
                   : workspace,
          offset, ValueRange());
      replaceAllUsesInRegionWith(buffer, view, stage.stage.getRegion());
    }
    stage.writeBack();
  }

  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<ViewOp, memref::AllocOp>(op))
      op->erase();
  });
  body.eraseArguments(0, count);
  function.removeArgAttrsAttr();
  function.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
  function->setAttr(kWorkspaceAttr, b.getI64IntegerAttr(workspaceBytes));
  if (scratchBytes)
    function->setAttr(kScratchAttr, b.getI64IntegerAttr(scratchBytes));
}

namespace {
struct PlanMemoryPass : relayout::impl::PlanMemoryPassBase<PlanMemoryPass> {
protected:
  void runOnOperation() override {
    auto functions = findUnplannedFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    llvm::for_each(*functions, planMemory);
  }
};
} // namespace
