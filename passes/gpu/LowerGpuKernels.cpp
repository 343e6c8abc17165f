//===- LowerGpuKernels.cpp - From stages to GPU kernels and launches ------===//

#include "passes/gpu/GpuSchedules.h"
#include "passes/gpu/ThreadBuilder.h"
#include "passes/kernel/ApproximateMath.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace relayout {
#define GEN_PASS_DEF_LOWERGPUKERNELSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
struct ScheduledCall {
  CallOp call;
  KernelOp callee;
  StageAnalysis stage;
  GpuSchedule schedule;
};

/// Gives a function a module with the kernels that it calls.
class LaunchBuilder {
public:
  LaunchBuilder(func::FuncOp function, SymbolTable &symbols);
  LogicalResult run();

private:
  FailureOr<ScheduledCall> analyze(CallOp call);
  int64_t findDivisor(Value index);
  bool isAligned(Value buffer);
  KernelFunction startKernel(const ScheduledCall &first);
  Value countBlocks(const ScheduledCall &call, const Symbols &sizes);
  gpu::LaunchFuncOp launch(gpu::GPUFuncOp kernel, Value blocks,
                           ValueRange operands);
  LogicalResult lower(CallOp op);
  void emitTile(KernelFunction &kernel, TilesOp tiles,
                ArrayRef<ScheduledCall> calls);
  LogicalResult lower(TilesOp tiles);

  func::FuncOp function;
  SymbolTable &symbols;
  ImplicitLocOpBuilder b;
  gpu::GPUModuleOp module;
  DenseMap<Value, int64_t> divisors;
  /// By their callees, and the buffers that are aligned.
  std::map<std::pair<StringRef, std::vector<bool>>, KernelFunction> kernels;
  SmallVector<gpu::GPUFuncOp> fusedKernels;
};
} // namespace

LaunchBuilder::LaunchBuilder(func::FuncOp function, SymbolTable &symbols)
    : function(function), symbols(symbols),
      b(function.getLoc(), function.getContext()),
      module(gpu::GPUModuleOp::create(
          b, (function.getName() + "_kernels").str())) {
  symbols.insert(module, function->getIterator());
}

FailureOr<ScheduledCall> LaunchBuilder::analyze(CallOp call) {
  auto callee = symbols.lookup<KernelOp>(call.getCallee());
  StageAnalysis stage(callee.getStage());
  FailureOr<GpuSchedule> schedule = getGpuSchedule(stage);
  if (failed(schedule))
    return failure();
  return ScheduledCall{call, callee, std::move(stage), *std::move(schedule)};
}

/// A number that divides an offset of the memory plan.
int64_t LaunchBuilder::findDivisor(Value index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  Operation *op = index.getDefiningOp();
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op))
    return apply.getMap().getResult(0).getLargestKnownDivisor();
  if (!isa_and_present<arith::AddIOp, arith::MaxUIOp>(op))
    return 1;
  if (!divisors.contains(index)) {
    int64_t divisor = std::gcd(findDivisor(op->getOperand(0)),
                               findDivisor(op->getOperand(1)));
    divisors[index] = divisor;
  }
  return divisors[index];
}

bool LaunchBuilder::isAligned(Value buffer) {
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  if (!view)
    return hasSlack(buffer, function);
  // The samples of a caller's batch lie one after another.
  int64_t bytes = kGpuLanes * getElementBytes(buffer),
          sample = countElements(view.getSource());
  return findDivisor(view.getByteShift()) % bytes == 0 &&
         (hasSlack(buffer, function) ||
          (sample != kDynamic && sample % bytes == 0));
}

KernelFunction LaunchBuilder::startKernel(const ScheduledCall &first) {
  return {module, KernelOp(first.callee).getLoc(),
          "kernel" + std::to_string(module.getBody()->getOperations().size()),
          first.schedule.threads};
}

static void emitBody(ThreadBuilder &b, const GpuSchedule &schedule) {
  std::visit([&](const auto &kind) { emitBody(b, kind, schedule.threads); },
             schedule.kind);
  b.function.returnArrays();
}

static void setBlocks(gpu::GPUFuncOp kernel, int64_t blocks) {
  kernel.setKnownGridSizeAttr(DenseI32ArrayAttr::get(
      kernel.getContext(), {static_cast<int32_t>(blocks), 1, 1}));
}

/// There are none if some parallel loop is empty.
Value LaunchBuilder::countBlocks(const ScheduledCall &call,
                                 const Symbols &sizes) {
  const OpenNest &nest = call.stage.open;
  Value blocks = sizes.build(b, call.schedule.countBlocks(nest));
  for (const Size &extent :
       ArrayRef(nest.extents).take_front(nest.parallelLoops)) {
    if (isAtMost(1, extent))
      continue;
    Value zero = sizes.build(b, 0);
    Value hasSteps = arith::CmpIOp::create(b, arith::CmpIPredicate::sgt,
                                           sizes.build(b, extent), zero);
    blocks = arith::SelectOp::create(b, hasSteps, blocks, zero);
  }
  return blocks;
}

gpu::LaunchFuncOp LaunchBuilder::launch(gpu::GPUFuncOp kernel, Value blocks,
                                        ValueRange operands) {
  Value one = arith::ConstantIndexOp::create(b, 1);
  Value threads =
      arith::ConstantIndexOp::create(b, kernel.getKnownBlockSize()->front());
  return gpu::LaunchFuncOp::create(
      b, kernel, {blocks, one, one}, {threads, one, one},
      /*dynamicSharedMemorySize=*/Value(), operands);
}

LogicalResult LaunchBuilder::lower(CallOp op) {
  FailureOr<ScheduledCall> call = analyze(op);
  if (failed(call))
    return failure();
  StageOp stage = call->stage.stage;
  if (!stage.getOrigins().empty() ||
      llvm::any_of(op.getInputs(), isBlockScratch))
    return op.emitOpError("is for one tile, but lies outside any");
  SmallVector<Value> operands;
  std::vector<bool> areAligned;
  auto getInput = [&](Value argument) {
    return op.getInputs()[cast<BlockArgument>(argument).getArgNumber()];
  };
  for (Value buffer : call->stage.buffers)
    areAligned.push_back(isAligned(operands.emplace_back(getInput(buffer))));

  auto entry = kernels.find({op.getCallee(), areAligned});
  if (entry == kernels.end()) {
    KernelFunction kernel = startKernel(*call);
    SmallVector<Value> arguments(op.getNumOperands());
    for (auto [buffer, aligned] : llvm::zip(call->stage.buffers, areAligned))
      arguments[cast<BlockArgument>(buffer).getArgNumber()] =
          kernel.importBuffer(buffer, aligned);
    ThreadBuilder body(kernel, call->stage, arguments);
    emitBody(body, call->schedule);
    if (!stage.isOpen())
      setBlocks(kernel.op, call->schedule.blocks);
    entry =
        kernels.emplace(std::pair(op.getCallee(), areAligned), kernel).first;
  }

  b.setInsertionPoint(op);
  b.setLoc(op.getLoc());
  Symbols sizes{llvm::map_to_vector(stage.getSizes(), getInput)};
  for (const Size &size : llvm::make_first_range(entry->second.sizes))
    operands.push_back(sizes.build(b, size));
  launch(entry->second.op, countBlocks(*call, sizes), operands);
  op.erase();
  return success();
}

/// Computes in the kernel what the host's function would have.
static Value importIndex(OpBuilder &b, Value index, IRMapping &mapping) {
  if (!mapping.contains(index)) {
    for (Value operand : index.getDefiningOp()->getOperands())
      importIndex(b, operand, mapping);
    b.clone(*index.getDefiningOp(), mapping);
  }
  return mapping.lookup(index);
}

void LaunchBuilder::emitTile(KernelFunction &kernel, TilesOp tiles,
                             ArrayRef<ScheduledCall> calls) {
  ImplicitLocOpBuilder top(tiles.getLoc(), kernel.op.front().getTerminator());
  IRMapping mapping;
  Value number = kernel.block;
  for (auto [index, count] :
       llvm::reverse(llvm::zip(tiles.getIndices(), tiles.getCounts()))) {
    Value extent =
        arith::ConstantIntOp::create(top, count.getConstantPart(), 32);
    mapping.map(index, arith::IndexCastOp::create(
                           top, top.getIndexType(),
                           arith::RemUIOp::create(top, number, extent)));
    number = arith::DivUIOp::create(top, number, extent);
  }
  for (auto scratch : tiles.getOps<memref::AllocOp>())
    mapping.map(scratch, kernel.addArray(countElements(scratch),
                                         getElementTypeOrSelf(scratch)));

  for (const auto &[call, callee, stage, schedule] : calls) {
    SmallVector<Value> operands;
    for (Value input : call->getOperands())
      operands.push_back(input.getType().isIndex() || isBlockScratch(input)
                             ? importIndex(top, input, mapping)
                             : kernel.importBuffer(input, isAligned(input)));
    ThreadBuilder body(kernel, stage, operands);
    auto emitBlock = [&](Value block, ValueRange) {
      body.block = block;
      emitBody(body, schedule);
      // A team may still be reading what its next round would overwrite.
      if (std::holds_alternative<TeamSchedule>(schedule.kind))
        gpu::BarrierOp::create(body);
      return SmallVector<Value>();
    };
    if (schedule.blocks == 1)
      emitBlock(body.integer(0), {});
    else
      body.loop(body.integer(0), schedule.blocks, 1, {}, emitBlock);
    if (call != calls.back().call)
      gpu::BarrierOp::create(body);
  }
}

/// Moves all that is the same for each tile, and is not scratch, to the host.
static void hoistFromTiles(TilesOp tiles) {
  for (Operation &op : llvm::make_early_inc_range(*tiles.getBody()))
    if (!isa<CallOp, memref::AllocOp>(op) &&
        llvm::none_of(op.getOperands(), [&](Value operand) {
          return operand.getParentBlock() == tiles.getBody();
        }))
      op.moveBefore(tiles);
}

/// Whether a kernel can compute `index` from the number of its tile.
static bool followsTile(Value index, TilesOp tiles) {
  Operation *op = index.getDefiningOp();
  if (!op)
    return llvm::is_contained(tiles.getIndices(), index);
  return isa<arith::ArithDialect>(op->getDialect()) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return followsTile(operand, tiles);
         });
}

LogicalResult LaunchBuilder::lower(TilesOp tiles) {
  hoistFromTiles(tiles);
  auto canPass = [&](Value input) {
    if (input.getType().isIndex())
      return followsTile(input, tiles);
    bool isInside = input.getParentBlock() == tiles.getBody();
    return isBlockScratch(input)
               ? isInside && input.getDefiningOp<memref::AllocOp>() &&
                     countElements(input) != kDynamic
               : !isInside;
  };
  std::vector<ScheduledCall> calls;
  for (CallOp op : tiles.getOps<CallOp>()) {
    FailureOr<ScheduledCall> call = analyze(op);
    if (failed(call))
      return failure();
    if (call->stage.stage.isOpen() || !tiles.getSizes().empty() ||
        !llvm::all_of(op.getInputs(), canPass))
      return op.emitOpError("must have fixed sizes, and its scratch in the "
                            "workgroup's memory, to run in a tile on a GPU");
    if (!calls.empty() && call->schedule.threads != calls[0].schedule.threads)
      return op.emitOpError("must have as many threads as its tile's first");
    calls.push_back(*std::move(call));
  }
  if (calls.empty())
    return tiles.emitOpError("has no stages");

  int64_t count = tiles.countTiles();
  KernelFunction kernel = startKernel(calls.front());
  emitTile(kernel, tiles, calls);
  setBlocks(kernel.op, count);
  // Networks repeat their blocks of layers.
  auto *equal = llvm::find_if(fusedKernels, [&](gpu::GPUFuncOp other) {
    return other.getKnownGridSize() == kernel.op.getKnownGridSize() &&
           other.getKnownBlockSize() == kernel.op.getKnownBlockSize() &&
           OperationEquivalence::isRegionEquivalentTo(
               &other.getBody(), &kernel.op.getBody(),
               OperationEquivalence::IgnoreLocations);
  });
  if (equal == fusedKernels.end())
    equal = &fusedKernels.emplace_back(kernel.op);
  else
    kernel.op.erase();

  b.setInsertionPoint(tiles);
  b.setLoc(tiles.getLoc());
  launch(*equal, arith::ConstantIndexOp::create(b, count),
         llvm::to_vector(llvm::make_first_range(kernel.buffers)))
      ->setAttr(kStagesAttr, b.getI64IntegerAttr(std::ssize(calls)));
  tiles.erase();
  return success();
}

LogicalResult LaunchBuilder::run() {
  WalkResult result = function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<CallOp, TilesOp>(op))
      return WalkResult::advance();
    return failed(isa<CallOp>(op) ? lower(cast<CallOp>(op))
                                  : lower(cast<TilesOp>(op)))
               ? WalkResult::interrupt()
               : WalkResult::skip();
  });
  return result.wasInterrupted()
             ? failure()
             : approximateMath(module, /*hasCLibrary=*/false);
}

namespace {
struct LowerGpuKernelsPass
    : relayout::impl::LowerGpuKernelsPassBase<LowerGpuKernelsPass> {
protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<SmallVector<func::FuncOp>> callers = findCallers(module);
    if (failed(callers))
      return signalPassFailure();
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    UnitAttr::get(&getContext()));
    SymbolTable symbols(module);
    for (func::FuncOp caller : *callers)
      if (failed(LaunchBuilder(caller, symbols).run()))
        return signalPassFailure();
    for (auto callee : llvm::make_early_inc_range(module.getOps<KernelOp>()))
      callee.erase();
  }
};
} // namespace
