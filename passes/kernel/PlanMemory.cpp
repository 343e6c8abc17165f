//===- PlanMemory.cpp - Placing buffers in one workspace ------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "lib/nest/Workspace.h"
#include "lib/runtime/Runtime.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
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

static_assert(KernelOp::kSlackBytes == runtime::kSlackBytes);

namespace {
/// The allocations of one block, and their places at the typical sizes.
class BlockPlan {
public:
  BlockPlan(Block &block, const FunctionSizes &sizes);

  bool isOpen() const { return !isStatic(toShape(bytes)); }
  int64_t getTypicalBytes() const {
    return plan.bytes ? roundUp(plan.bytes + runtime::kSlackBytes,
                                runtime::kWorkspaceAlignment)
                      : 0;
  }
  /// Gives each allocation its offset, and returns their bytes.
  OpFoldResult place(ImplicitLocOpBuilder &b, const Symbols &symbols,
                     DenseMap<Value, OpFoldResult> &offsets) const;

private:
  SmallVector<Value> buffers;
  Sizes bytes;
  std::vector<Lifetime> lifetimes;
  WorkspacePlan plan;
};
} // namespace

/// What one op of the block uses anywhere within is in use throughout that op.
BlockPlan::BlockPlan(Block &block, const FunctionSizes &sizes) {
  DenseMap<Value, size_t> numbers;
  for (auto [number, op] : llvm::enumerate(block)) {
    op.walk([&, step = number](Operation *access) {
      if (!isa<LoadOp, StoreOp>(access))
        return;
      Value whole = getWhole(access->getOperand(isa<StoreOp>(access)));
      if (isa<BlockArgument>(whole) || !isPlanned(whole) ||
          whole.getParentBlock() != &block)
        return;
      auto [entry, isNew] = numbers.try_emplace(whole, buffers.size());
      if (isNew) {
        buffers.push_back(whole);
        auto alloc = whole.getDefiningOp<memref::AllocOp>();
        bytes.push_back(*sizes.find(alloc.getMixedSizes()[0]) *
                        getElementBytes(whole));
        lifetimes.push_back(
            {step, step,
             std::max<int64_t>(bytes.back().evaluate(sizes.getTypical()), 1)});
      }
      lifetimes[entry->second].last = step;
    });
  }
  plan = planWorkspace(lifetimes, runtime::kWorkspaceAlignment);
}

OpFoldResult BlockPlan::place(ImplicitLocOpBuilder &b, const Symbols &symbols,
                              DenseMap<Value, OpFoldResult> &offsets) const {
  if (!isOpen()) {
    for (auto [buffer, offset] : llvm::zip(buffers, plan.offsets))
      offsets[buffer] = b.getIndexAttr(offset);
    return b.getIndexAttr(getTypicalBytes());
  }
  auto order = llvm::to_vector(llvm::seq(buffers.size()));
  std::ranges::sort(order, {},
                    [&](size_t i) { return std::pair(plan.offsets[i], i); });
  std::vector<std::vector<size_t>> lower = findLower(lifetimes, plan);
  SmallVector<Value> ends(buffers.size());
  auto findHighest = [&](ArrayRef<size_t> some) {
    Value highest = some.empty() ? symbols.build(b, 0) : ends[some.front()];
    for (size_t i : llvm::drop_begin(some, some.empty() ? 0 : 1))
      highest = arith::MaxUIOp::create(b, highest, ends[i]);
    return highest;
  };
  for (size_t i : order) {
    Value start = findHighest(lower[i]);
    offsets[buffers[i]] = start;
    ends[i] = arith::AddIOp::create(
        b, start,
        symbols.build(b, divCeil(bytes[i], runtime::kWorkspaceAlignment) *
                             runtime::kWorkspaceAlignment));
  }
  Value end = findHighest(order);
  return arith::AddIOp::create(b, end, symbols.build(b, runtime::kSlackBytes))
      .getResult();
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

/// The sum of `terms`, with one constant for those that are known.
static Value buildSum(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> terms) {
  int64_t known = 0;
  for (OpFoldResult term : terms)
    known += isa<Attribute>(term) ? *getConstantIntValue(term) : 0;
  Value total = arith::ConstantIndexOp::create(b, known);
  for (OpFoldResult term : terms)
    if (auto value = dyn_cast<Value>(term))
      total = arith::AddIOp::create(b, value, total);
  return total;
}

/// The bytes of the largest of `plans`, each of which starts at 0.
static OpFoldResult placeLargest(ImplicitLocOpBuilder &b,
                                 ArrayRef<BlockPlan> plans,
                                 const Symbols &symbols,
                                 DenseMap<Value, OpFoldResult> &offsets) {
  int64_t fixed = 0;
  SmallVector<Value> open;
  for (const BlockPlan &plan : plans) {
    OpFoldResult bytes = plan.place(b, symbols, offsets);
    if (plan.isOpen())
      open.push_back(cast<Value>(bytes));
    else
      fixed = std::max(fixed, plan.getTypicalBytes());
  }
  if (open.empty())
    return b.getIndexAttr(fixed);
  Value most = symbols.build(b, fixed);
  for (Value bytes : open)
    most = arith::MaxUIOp::create(b, most, bytes);
  return most;
}

/// Adds a function that gives, for some sizes, the bytes of the largest plan of
/// each list together.
static void addBytesFunction(func::FuncOp function, StringRef name,
                             size_t symbols,
                             ArrayRef<ArrayRef<BlockPlan>> lists) {
  ImplicitLocOpBuilder b(function.getLoc(), function);
  Type index = b.getIndexType();
  auto added = func::FuncOp::create(
      b, name, b.getFunctionType(SmallVector<Type>(symbols, index), index));
  b.setInsertionPointToStart(added.addEntryBlock());
  DenseMap<Value, OpFoldResult> offsets;
  SmallVector<OpFoldResult> terms;
  for (ArrayRef<BlockPlan> plans : lists)
    terms.push_back(
        placeLargest(b, plans, {ValueRange(added.getArguments())}, offsets));
  func::ReturnOp::create(b, buildSum(b, terms));
}

/// The elements from byte `offset` of `bytes`: `count`, or all if that is
/// dynamic.
static Value buildView(ImplicitLocOpBuilder &b, Value bytes, Value offset,
                       Value like, int64_t count) {
  SmallVector<Value, 1> dynamic;
  if (count == kDynamic) {
    Value rest = arith::SubIOp::create(
        b, b.createOrFold<memref::DimOp>(bytes, 0), offset);
    dynamic.push_back(arith::DivUIOp::create(
        b, rest, arith::ConstantIndexOp::create(b, getElementBytes(like))));
  }
  return memref::ViewOp::create(
      b, MemRefType::get(count, getElementTypeOrSelf(like)), bytes, offset,
      dynamic);
}

namespace {
class MemoryPlanner {
public:
  explicit MemoryPlanner(func::FuncOp function)
      : function(function), body(function.front()),
        sizes(*FunctionSizes::of(function)), b(function.getLoc(), function) {}

  void run();

private:
  Value addBytes(int64_t count) {
    return body.addArgument(MemRefType::get(count, b.getI8Type()),
                            function.getLoc());
  }
  void placeBuffers(StageOp op);

  func::FuncOp function;
  Block &body;
  FunctionSizes sizes;
  ImplicitLocOpBuilder b;
  Symbols symbols;
  /// The bytes that stand for each buffer argument.
  DenseMap<Value, Value> arguments;
  Value workspace;
  DenseMap<Value, OpFoldResult> offsets;
  /// The scratch of a tile starts at the sum of these two.
  OpFoldResult sharedBytes;
  DenseMap<Block *, Value> slotStarts;
};
} // namespace

void MemoryPlanner::placeBuffers(StageOp op) {
  StageAnalysis stage(op);
  b.setInsertionPoint(op);
  b.setLoc(op.getLoc());
  for (auto [number, buffer] : llvm::enumerate(stage.buffers)) {
    auto [whole, start] = locate(buffer, sizes);
    if (!isPlanned(whole))
      continue;
    int64_t count = countElements(buffer);
    if (!op.isOpen() && count != kDynamic) {
      Interval part = narrow(stage, static_cast<int>(number));
      start += part.least;
      count = part.size();
    }
    SmallVector<OpFoldResult> terms{
        symbols.fold(b, start * getElementBytes(buffer))};
    if (OpFoldResult own = offsets.lookup(whole))
      terms.push_back(own);
    if (Value slotStart = slotStarts.lookup(whole.getParentBlock()))
      terms.append({sharedBytes, slotStart});
    replaceAllUsesInRegionWith(buffer,
                               buildView(b,
                                         arguments.lookup_or(whole, workspace),
                                         buildSum(b, terms), buffer, count),
                               op.getRegion());
  }
  if (!op.isOpen())
    stage.writeBackPlain();
}

void MemoryPlanner::run() {
  // The new arguments follow the old ones until those are erased.
  SmallVector<Value> old(body.getArguments());
  ArrayRef<Value> oldSymbols =
      ArrayRef(old).take_back(sizes.getTypical().size());
  for (Value buffer : ArrayRef(old).drop_back(oldSymbols.size())) {
    int64_t count = countElements(buffer);
    arguments[buffer] =
        addBytes(count == kDynamic ? count : count * getElementBytes(buffer));
  }

  BlockPlan shared(body, sizes);
  SmallVector<BlockPlan, 0> scratch;
  int64_t scratchBytes = 0;
  for (TilesOp tiles : body.getOps<TilesOp>())
    scratchBytes = std::max(
        scratchBytes,
        scratch.emplace_back(*tiles.getBody(), sizes).getTypicalBytes());
  bool isScratchOpen = llvm::any_of(scratch, std::mem_fn(&BlockPlan::isOpen));
  int64_t workspaceBytes = shared.getTypicalBytes() + scratchBytes;
  workspace =
      addBytes(shared.isOpen() || isScratchOpen ? kDynamic : workspaceBytes);
  for (Value symbol : oldSymbols) {
    symbols.values.push_back(body.addArgument(symbol.getType(), b.getLoc()));
    symbol.replaceAllUsesWith(symbols.values.back());
  }

  b.setInsertionPointToStart(&body);
  sharedBytes = shared.place(b, symbols, offsets);
  OpFoldResult slotBytes = placeLargest(b, scratch, symbols, offsets);
  for (TilesOp tiles : body.getOps<TilesOp>()) {
    b.setInsertionPointToStart(tiles.getBody());
    slotStarts[tiles.getBody()] = arith::MulIOp::create(
        b, tiles.getSlot(),
        getValueOrCreateConstantIndexOp(b, b.getLoc(), slotBytes));
  }
  for (StageOp stage : findBufferStages(function))
    placeBuffers(stage);

  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if ((isa<ViewOp, memref::AllocOp>(op) || computesScalar(op)) &&
        !op->getParentOfType<StageOp>() && op->use_empty())
      op->erase();
  });
  body.eraseArguments(0, old.size());
  function.removeArgAttrsAttr();
  function.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
  function->setAttr(kWorkspaceAttr, b.getI64IntegerAttr(workspaceBytes));
  if (scratchBytes)
    function->setAttr(kScratchAttr, b.getI64IntegerAttr(scratchBytes));
  if (!oldSymbols.empty())
    addBytesFunction(function, getWorkspaceFunctionName(function.getName()),
                     oldSymbols.size(), {shared, scratch});
  if (isScratchOpen)
    addBytesFunction(function, getScratchFunctionName(function.getName()),
                     oldSymbols.size(), ArrayRef<BlockPlan>(scratch));
}

namespace {
struct PlanMemoryPass : relayout::impl::PlanMemoryPassBase<PlanMemoryPass> {
protected:
  void runOnOperation() override {
    auto functions = findUnplannedFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    for (func::FuncOp function : *functions)
      MemoryPlanner(function).run();
  }
};
} // namespace
