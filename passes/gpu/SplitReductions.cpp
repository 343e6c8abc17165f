//===- SplitReductions.cpp - Spreading reductions over blocks -------------===//

#include "lib/Support.h"
#include "lib/gpu/GpuSearch.h"
#include "passes/gpu/GpuSchedules.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

namespace relayout {
#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// Makes `op` store the parts of its reduction, as `[parts, results]`.
static void computeParts(StageOp op, ReductionSplit split, Value parts) {
  StageAnalysis stage(op);
  LoopNest &nest = stage.nest;
  auto b = ImplicitLocOpBuilder::atBlockTerminator(op.getLoc(), op.getBody());
  if (int64_t extent = nest.extents[split.loop]; extent % split.parts) {
    stage.reduction.walk([&](LoadOp load) {
      nest.accesses[stage.getNumber(load)].bounds.push_back(
          {Linear::variable(split.loop), extent});
      load.setFillAttr(b.getZeroAttr(load.getType()));
    });
  }
  splitReduction(nest, split);
  stage.writeBackPlain();
  for (StoreOp store : stage.stores)
    store.erase();
  StoreOp::create(b, stage.reduction.getResult(0), parts,
                  OpenLinear{0, rowMajorStrides(op.getExtents())});
  eraseDeadOps(op);
}

/// Makes `op` reduce those parts, in place of its own operands.
static void joinParts(StageOp op, int64_t count, Value parts) {
  ReduceOp reduction = op.getReduction();
  reduction.setExtents(Sizes{count});
  Sizes strides = rowMajorStrides(op.getExtents());
  strides.push_back(product(op.getExtents()));
  Operation *update = reduction.getUpdates()[0].getDefiningOp();
  ImplicitLocOpBuilder b(op.getLoc(), update);
  update->setOperands({reduction.getBody()->getArgument(0),
                       LoadOp::create(b, parts, OpenLinear{0, strides})});
  eraseDeadOps(op);
}

/// True too if it has no padding.
static bool isPaddedWithZeros(LoadOp load) {
  return !load.getFill() || matchPattern(load.getFillAttr(), m_Zero()) ||
         matchPattern(load.getFillAttr(), m_AnyZeroFloat());
}

static void splitIfFaster(StageOp op, int64_t maxThreads) {
  if (op.getSchedule() || op.isOpen() || !isa<func::FuncOp>(op->getParentOp()))
    return;
  StageAnalysis stage(op);
  std::optional<ReductionSplit> split =
      chooseSplit(getGpuWork(stage, maxThreads));
  if (!split ||
      (stage.nest.extents[split->loop] % split->parts &&
       !llvm::all_of(stage.reduction.getOps<LoadOp>(), isPaddedWithZeros)))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value parts = memref::AllocOp::create(
      b, MemRefType::get(split->parts * product(toShape(op.getExtents())),
                         stage.reduction.getType(0)));
  computeParts(cast<StageOp>(b.clone(*op)), *split, parts);
  joinParts(op, split->parts, parts);
}

namespace {
struct SplitReductionsPass
    : relayout::impl::SplitReductionsPassBase<SplitReductionsPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    FailureOr<int64_t> limit =
        getBlockLimit(getOperation().getLoc(), maxThreads);
    if (failed(limit))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (StageOp stage : findBufferStages(function))
        splitIfFaster(stage, *limit);
  }
};
} // namespace
