//===- LowerGpuKernels.cpp - From stages to GPU kernels and launches ------===//

#include "passes/gpu/GpuSchedules.h"
#include "passes/gpu/ThreadBuilder.h"
#include "passes/gpu/TileKernel.h"
#include "passes/kernel/ApproximateMath.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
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
/// Gives a function a module with the kernels that it calls.
class LaunchBuilder {
public:
  LaunchBuilder(func::FuncOp function, SymbolTable &symbols);
  LogicalResult run();

private:
  FailureOr<ScheduledCall> analyze(CallOp call);
  int64_t findDivisor(Value index);
  int64_t findAlignment(Value buffer);
  KernelFunction startKernel(const ScheduledCall &first);
  gpu::LaunchFuncOp launch(const KernelFunction &kernel, Value blocks,
                           const Symbols &sizes, const IRMapping &buffers = {});
  LogicalResult lower(CallOp op);
  LogicalResult lower(TilesOp tiles);

  func::FuncOp function;
  SymbolTable &symbols;
  ImplicitLocOpBuilder b;
  gpu::GPUModuleOp module;
  DenseMap<Value, int64_t> divisors;
  /// By their callees, and the alignments of their buffers.
  std::map<std::pair<StringRef, Shape>, KernelFunction> kernels;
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

/// In bytes, up to those of a chunk.
int64_t LaunchBuilder::findAlignment(Value buffer) {
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  if (!view)
    return hasSlack(buffer, function) ? kChunkBytes : 1;
  int64_t alignment = std::gcd(findDivisor(view.getByteShift()), kChunkBytes);
  if (hasSlack(buffer, function))
    return alignment;
  // The samples of a caller's batch lie one after another.
  int64_t sample = countElements(view.getSource());
  return sample == kDynamic ? 1 : std::gcd(alignment, sample);
}

KernelFunction LaunchBuilder::startKernel(const ScheduledCall &first) {
  return {module, KernelOp(first.callee).getLoc(),
          "kernel" + std::to_string(module.getBody()->getOperations().size()),
          first.schedule.threads};
}

static void setBlocks(gpu::GPUFuncOp kernel, int64_t blocks) {
  kernel.setKnownGridSizeAttr(DenseI32ArrayAttr::get(
      kernel.getContext(), {static_cast<int32_t>(blocks), 1, 1}));
}

/// Builds `count`, or else 0 if one of `extents` is empty.
static Value buildCount(ImplicitLocOpBuilder &b, const Symbols &sizes,
                        const Size &count, ArrayRef<Size> extents) {
  Value value = sizes.build(b, count);
  for (const Size &extent : extents) {
    if (isAtMost(1, extent))
      continue;
    Value zero = sizes.build(b, 0);
    Value hasSteps = arith::CmpIOp::create(b, arith::CmpIPredicate::sgt,
                                           sizes.build(b, extent), zero);
    value = arith::SelectOp::create(b, hasSteps, value, zero);
  }
  return value;
}

gpu::LaunchFuncOp LaunchBuilder::launch(const KernelFunction &kernel,
                                        Value blocks, const Symbols &sizes,
                                        const IRMapping &buffers) {
  SmallVector<Value> operands;
  for (const std::variant<Value, Size> &source : kernel.sources) {
    const auto *size = std::get_if<Size>(&source);
    operands.push_back(size ? sizes.build(b, *size)
                            : buffers.lookupOrDefault(std::get<Value>(source)));
  }
  gpu::GPUFuncOp op = kernel.op;
  Value one = arith::ConstantIndexOp::create(b, 1);
  Value threads =
      arith::ConstantIndexOp::create(b, op.getKnownBlockSize()->front());
  return gpu::LaunchFuncOp::create(
      b, op, {blocks, one, one}, {threads, one, one},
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
  IRMapping inputs;
  inputs.map(call->callee.getArguments(), op.getInputs());
  Shape alignments;
  for (Value buffer : call->stage.buffers)
    alignments.push_back(findAlignment(inputs.lookup(buffer)));

  auto entry = kernels.find({op.getCallee(), alignments});
  if (entry == kernels.end()) {
    KernelFunction kernel = startKernel(*call);
    SmallVector<Value> arguments(op.getNumOperands());
    for (auto [buffer, alignment] : llvm::zip(call->stage.buffers, alignments))
      arguments[cast<BlockArgument>(buffer).getArgNumber()] =
          kernel.importBuffer(buffer, alignment);
    ThreadBuilder body(kernel, call->stage, arguments,
                       Block::iterator(kernel.op.front().getTerminator()));
    emitBody(body, call->schedule);
    if (!stage.isOpen())
      setBlocks(kernel.op, call->schedule.blocks);
    entry =
        kernels.emplace(std::pair(op.getCallee(), alignments), kernel).first;
  }

  b.setInsertionPoint(op);
  b.setLoc(op.getLoc());
  Symbols sizes{llvm::map_to_vector(
      stage.getSizes(), [&](Value size) { return inputs.lookup(size); })};
  const OpenNest &nest = call->stage.open;
  launch(entry->second,
         buildCount(b, sizes, call->schedule.countBlocks(nest),
                    ArrayRef(nest.extents).take_front(nest.parallelLoops)),
         sizes, inputs);
  op.erase();
  return success();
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

LogicalResult LaunchBuilder::lower(TilesOp tiles) {
  hoistFromTiles(tiles);
  std::vector<ScheduledCall> calls;
  for (CallOp op : tiles.getOps<CallOp>()) {
    FailureOr<ScheduledCall> call = analyze(op);
    if (failed(call))
      return failure();
    if (!llvm::all_of(op.getInputs(),
                      [&](Value input) { return canImport(input, tiles); }))
      return op.emitOpError("must have scratch of a fixed size in the "
                            "workgroup's memory, to run in a tile on a GPU");
    if (!calls.empty() && call->schedule.threads != calls[0].schedule.threads)
      return op.emitOpError("must have as many threads as its tile's first");
    calls.push_back(*std::move(call));
  }
  if (calls.empty() ||
      (tiles->hasAttr(kInOrderAttr) && tiles.getCounts().empty()))
    return tiles.emitOpError("has no stages or no steps");

  Size count = product(getBlockCounts(tiles));
  KernelFunction kernel = startKernel(calls.front());
  emitTile(kernel, tiles, calls,
           [&](Value buffer) { return findAlignment(buffer); });
  if (count.isConstant())
    setBlocks(kernel.op, count.getConstantPart());
  // Networks repeat their blocks of layers.
  auto *equal = llvm::find_if(fusedKernels, [&](gpu::GPUFuncOp other) {
    return other.getKnownGridSize() == kernel.op.getKnownGridSize() &&
           other.getKnownBlockSize() == kernel.op.getKnownBlockSize() &&
           OperationEquivalence::isRegionEquivalentTo(
               &other.getBody(), &kernel.op.getBody(),
               OperationEquivalence::IgnoreLocations);
  });
  if (equal == fusedKernels.end())
    fusedKernels.push_back(kernel.op);
  else
    std::exchange(kernel.op, *equal).erase();

  b.setInsertionPoint(tiles);
  b.setLoc(tiles.getLoc());
  Symbols sizes{tiles.getSizes()};
  launch(kernel, buildCount(b, sizes, count, getBlockCounts(tiles)), sizes)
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
