//===- LimitBuffers.cpp - Splitting stages with too many buffers ----------===//

#include "dialects/kernel/StageAnalysis.h"
#include "lib/gpu/GpuSchedule.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace relayout {
#define GEN_PASS_DEF_LIMITBUFFERSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static bool fits(StageOp stage) {
  return std::ssize(StageAnalysis(stage).buffers) <= kMaxGpuBuffers;
}

/// Erases all stores but those from `first` to before `end`, and their work.
static void keepStores(StageOp stage, size_t first, size_t end) {
  for (auto [number, store] : llvm::enumerate(StageAnalysis(stage).stores))
    if (number < first || number >= end)
      store->erase();
  eraseDeadOps(stage);
}

/// The scalar that takes the most buffers, of those that one kernel could
/// store.
static Value findLargestPart(StageOp stage) {
  DenseMap<Value, SetVector<Value>> needs;
  Value largest;
  int64_t most = 1;
  for (Operation &op : stage.getOps()) {
    SetVector<Value> buffers;
    op.walk([&](Operation *step) {
      for (Value operand : step->getOperands())
        buffers.insert_range(needs.lookup(operand));
      if (auto load = dyn_cast<LoadOp>(step))
        buffers.insert(load.getSource());
    });
    for (Value result : op.getResults()) {
      needs[result] = buffers;
      Type type = result.getType();
      if (int64_t count = std::ssize(buffers);
          count > most && count < kMaxGpuBuffers && type.isIntOrFloat() &&
          !type.isInteger(1))
        std::tie(largest, most) = std::pair(result, count);
    }
  }
  return largest;
}

/// Gives `part` a stage and a buffer of its own.
static void computeApart(StageOp stage, Value part) {
  ImplicitLocOpBuilder b(stage.getLoc(), stage);
  Size elements = product(stage.getExtents());
  Value buffer = memref::AllocOp::create(
      b, MemRefType::get(elements.toExtent(), part.getType()),
      Symbols{stage.getSizes()}.buildOpen(b, elements));
  OpenLinear address{0, rowMajorStrides(stage.getExtents())};
  IRMapping copies;
  auto first = cast<StageOp>(b.clone(*stage, copies));
  b.setInsertionPoint(first.getBody()->getTerminator());
  StoreOp::create(b, copies.lookup(part), buffer, address);
  keepStores(first, 1, 2);
  b.setInsertionPointAfterValue(part);
  part.replaceAllUsesWith(LoadOp::create(b, buffer, address));
  eraseDeadOps(stage);
}

static void limitBuffers(StageOp stage) {
  while (!fits(stage)) {
    StageAnalysis before(stage);
    if (size_t stores = before.stores.size(); stores > 1) {
      auto first = cast<StageOp>(OpBuilder(stage).clone(*stage));
      keepStores(first, 0, stores / 2);
      keepStores(stage, stores / 2, stores);
      limitBuffers(first);
      continue;
    }
    // A loop's steps have no buffers of their own.
    Value part = findLargestPart(stage);
    if (!part || !isa<func::FuncOp>(stage->getParentOp()))
      return;
    computeApart(stage, part);
    if (StageAnalysis(stage).buffers.size() >= before.buffers.size())
      return;
  }
}

namespace {
struct LimitBuffersPass
    : relayout::impl::LimitBuffersPassBase<LimitBuffersPass> {
protected:
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (StageOp stage : findBufferStages(function))
        if (!stage.getSequential() && !stage.getSchedule())
          limitBuffers(stage);
  }
};
} // namespace
