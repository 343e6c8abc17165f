//===- FormKernels.cpp - From linalg on tensors to stages -----------------===//

#include "dialects/nn/Attributes.h"
#include "passes/kernel/FormMovement.h"
#include "passes/kernel/Functions.h"
#include "passes/support/RareBranches.h"
#include "passes/support/Sequential.h"
#include "passes/support/Signs.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

namespace relayout {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;
using linalg::LinalgOp;

namespace {
class StageFormer {
public:
  StageFormer(ImplicitLocOpBuilder &b, LinalgOp op, const FunctionSizes &sizes,
              const Symbols &symbols)
      : b(b), op(op), sizes(sizes), symbols(symbols) {}
  FailureOr<SmallVector<Value>> form();

private:
  LogicalResult load(OpOperand &operand);
  LogicalResult cloneOuterValue(Value value, Operation *user);
  LogicalResult cloneBody();

  ImplicitLocOpBuilder &b;
  LinalgOp op;
  const FunctionSizes &sizes;
  const Symbols &symbols;
  /// The loops of `op`, in terms of the stage's.
  std::vector<OpenLinear> loops;
  IRMapping scalars;
};
} // namespace

LogicalResult StageFormer::cloneOuterValue(Value value, Operation *user) {
  TypedAttr constant;
  if (matchPattern(value, m_Constant(&constant)))
    scalars.map(value, arith::ConstantOp::create(b, constant));
  else if (std::optional<Size> size = sizes.find(value))
    scalars.map(value, IndexOp::create(b, OpenLinear{*size, {}}));
  else
    return user->emitOpError("uses a value that a kernel cannot compute");
  return success();
}

LogicalResult StageFormer::load(OpOperand &operand) {
  Value argument = op.getMatchingBlockArgument(&operand);
  if (!isa<TensorType>(operand.get().getType())) {
    if (failed(cloneOuterValue(operand.get(), op)))
      return failure();
    scalars.map(argument, scalars.lookup(operand.get()));
    return success();
  }
  std::vector<OpenLinear> indices;
  for (AffineExpr expr : op.getMatchingIndexingMap(&operand).getResults()) {
    std::optional<OpenLinear> index = toLinear(expr);
    if (!index || op.getMatchingIndexingMap(&operand).getNumSymbols() > 0)
      return op->emitOpError(
          "must have linear indexing maps to become a kernel");
    indices.push_back(index->compose(loops));
  }
  scalars.map(argument, LoadOp::create(b, operand.get(), indices));
  return success();
}

/// Floats other than f32 can be converted and moved. Beyond that, a function of
/// 16-bit floats is taken in f32, and powers of integers need f64 to be exact.
static bool computesInOtherFloat(Operation *step) {
  if (isa<CastOpInterface, arith::SelectOp>(step))
    return false;
  Type type = step->getResult(0).getType();
  if (isa<Float16Type, BFloat16Type>(type))
    return !isa<math::MathDialect>(step->getDialect());
  return isa<FloatType>(type) && !type.isF32() &&
         !(type.isF64() && isa<math::PowFOp>(step));
}

static LogicalResult checkFloats(Operation *op) {
  WalkResult walk = op->walk([&](Operation *step) -> WalkResult {
    if (!step->hasTrait<OpTrait::Vectorizable>() || !computesInOtherFloat(step))
      return success();
    return emitError(op->getLoc(), "kernels compute in f32, not ")
           << step->getResult(0).getType();
  });
  return failure(walk.wasInterrupted());
}

LogicalResult StageFormer::cloneBody() {
  for (OpOperand &operand : op->getOpOperands()) {
    Value argument = op.getMatchingBlockArgument(&operand);
    if (argument && !argument.use_empty() && !scalars.contains(argument) &&
        failed(load(operand)))
      return failure();
  }
  for (Operation &step : *op.getBlock()) {
    bool isExtract = isa<tensor::ExtractOp>(step);
    for (Value operand : step.getOperands().drop_front(isExtract ? 1 : 0))
      if (!scalars.contains(operand) && failed(cloneOuterValue(operand, &step)))
        return failure();
    if (isa<linalg::YieldOp, arith::ConstantOp>(step))
      continue;
    if (auto index = dyn_cast<linalg::IndexOp>(step)) {
      scalars.map(index.getResult(), IndexOp::create(b, loops[index.getDim()]));
      continue;
    }
    if (!isExtract &&
        (step.getNumResults() != 1 || !step.hasTrait<OpTrait::Vectorizable>()))
      return step.emitOpError("cannot be part of a kernel");
    if (failed(checkFloats(&step)))
      return failure();
    b.clone(step, scalars);
  }
  return success();
}

FailureOr<SmallVector<Value>> StageFormer::form() {
  AffineMap resultMap = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  if (!op.hasPureTensorSemantics() || !resultMap.isProjectedPermutation() ||
      resultMap.getNumResults() != op.getNumParallelLoops() ||
      llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
        return op.getMatchingIndexingMap(&init) != resultMap;
      }))
    return op->emitOpError(
        "must write each element of its results once to become a kernel");

  // The stage's loops are the axes of the result, then the reduced loops.
  Sizes shape = sizes.getShape(op->getResult(0)), reduced;
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    std::optional<unsigned> axis =
        resultMap.getResultPosition(b.getAffineDimExpr(loop));
    loops.push_back(
        OpenLinear::variable(axis.value_or(shape.size() + reduced.size())));
    if (axis)
      continue;
    Value operand;
    unsigned dim = 0;
    if (extent == kDynamic)
      std::ignore = op.mapIterationSpaceDimToOperandDim(loop, operand, dim);
    if (extent == kDynamic && !operand)
      return op->emitOpError("has a loop whose extent no operand gives");
    reduced.push_back(operand ? sizes.getShape(operand)[dim] : extent);
  }

  auto stage = StageOp::create(b, shape, op->getResultTypes());
  stage.setSymbols(symbols.values, symbols.typical);
  stage.setDeferred(op->hasAttr(nn::kDeferredAttr));
  b.setInsertionPointToStart(stage.getBody());
  ReduceOp reduction;
  if (!reduced.empty()) {
    SmallVector<Value> inits;
    for (Value init : op.getDpsInits())
      inits.push_back(
          LoadOp::create(b, init, OpenLinear::variables(shape.size())));
    reduction = ReduceOp::create(b, reduced, inits);
    scalars.map(op.getRegionOutputArgs(), reduction.getBody()->getArguments());
    b.setInsertionPointToStart(reduction.getBody());
  }
  if (failed(cloneBody()))
    return failure();
  SmallVector<Value> values =
      llvm::map_to_vector(op.getBlock()->getTerminator()->getOperands(),
                          [&](Value value) { return scalars.lookup(value); });
  if (reduction) {
    YieldOp::create(b, values);
    values = reduction.getResults();
  }
  stage.getBody()->getTerminator()->setOperands(values);
  return SmallVector<Value>(stage.getResults());
}

/// Has each `tensor.dim` of `block` computed from the symbols instead, so that
/// it is no user of its tensor.
static void detachSizes(Block &block, FunctionSizes &sizes,
                        const Symbols &symbols) {
  for (auto dim : llvm::make_early_inc_range(block.getOps<tensor::DimOp>())) {
    std::optional<Size> size = sizes.find(dim.getResult());
    auto isSymbol = [&](Operation *op) {
      return op->getNumResults() == 1 &&
             llvm::is_contained(symbols.values, op->getResult(0));
    };
    if (!size || isSymbol(dim) || llvm::any_of(dim->getUsers(), isSymbol))
      continue;
    ImplicitLocOpBuilder b(dim.getLoc(), dim);
    dim.replaceAllUsesWith(symbols.build(b, *size));
    sizes.forget(dim);
    dim.erase();
  }
}

static LogicalResult formKernels(Block &block, FunctionSizes &sizes,
                                 const Symbols &ofFunction) {
  Symbols symbols = ofFunction.at(&block.front());
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && failed(formKernels(*loop.getBody(), sizes, ofFunction)))
      return failure();
    if (isSequentialRegion(&op) && failed(checkFloats(&op)))
      return failure();
    if (op.getNumResults() == 0)
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    FailureOr<SmallVector<Value>> results;
    if (Value moved = formMovement(b, &op, sizes, symbols))
      results = SmallVector<Value>{moved};
    else if (auto structured = dyn_cast<LinalgOp>(op))
      results = StageFormer(b, structured, sizes, symbols).form();
    else
      continue;
    if (failed(results))
      return failure();
    b.setInsertionPoint(&op);
    for (auto [old, made] : llvm::zip(op.getResults(), *results)) {
      made = b.createOrFold<tensor::CastOp>(old.getType(), made);
      sizes.record(made, sizes.getShape(old));
    }
    op.replaceAllUsesWith(*results);
    sizes.forget(&op);
    op.erase();
  }
  detachSizes(block, sizes, ofFunction);
  return success();
}

/// A buffer holds bits, so signed bytes need no casts to come and go.
static void forgetSigns(func::FuncOp function) {
  dropSigns(function);
  function.walk([](tensor::BitcastOp bits) {
    if (bits.getSource().getType() != bits.getType())
      return;
    bits.replaceAllUsesWith(bits.getSource());
    bits.erase();
  });
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
}

static LogicalResult formKernels(func::FuncOp function) {
  forgetSigns(function);
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Symbols symbols;
  for (const nn::OpenAxis &axis : nn::findOpenAxes(function)) {
    Value symbol = tensor::DimOp::create(b, axis.argument, axis.axis);
    if (int64_t shift = getSymbolShift(axis))
      symbol = affine::AffineApplyOp::create(
          b, AffineMap::get(0, 1, b.getAffineSymbolExpr(0) + shift), symbol);
    symbols.values.push_back(symbol);
  }
  FailureOr<FunctionSizes> sizes = FunctionSizes::of(function);
  if (failed(sizes))
    return failure();
  symbols.typical = sizes->getTypical();
  if (failed(formKernels(function.front(), *sizes, symbols)))
    return failure();
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa_and_present<func::FuncOp, scf::ForOp>(op->getParentOp()) &&
        isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

namespace {
struct FormKernelsPass : relayout::impl::FormKernelsPassBase<FormKernelsPass> {
protected:
  void runOnOperation() override {
    inlineRareBranches(getOperation());
    auto functions = findTensorFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    for (func::FuncOp function : *functions)
      if (failed(formKernels(function)))
        return signalPassFailure();
  }
};
} // namespace
