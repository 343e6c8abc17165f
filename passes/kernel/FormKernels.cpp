//===- FormKernels.cpp - From linalg on tensors to stages -----------------===//

#include "dialects/nn/OpSupport.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace relayout {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;
using linalg::LinalgOp;
using nn::getShape;

//===----------------------------------------------------------------------===//
// Ops that compute
//===----------------------------------------------------------------------===//

namespace {
class StageFormer {
public:
  StageFormer(ImplicitLocOpBuilder &b, LinalgOp op) : b(b), op(op) {}
  FailureOr<SmallVector<Value>> form();

private:
  LogicalResult load(OpOperand &operand);
  LogicalResult cloneConstant(Value value, Operation *user);
  LogicalResult cloneBody();

  ImplicitLocOpBuilder &b;
  LinalgOp op;
  /// The loops of `op`, in terms of the stage's.
  std::vector<Linear> loops;
  IRMapping scalars;
};
} // namespace

LogicalResult StageFormer::cloneConstant(Value value, Operation *user) {
  TypedAttr constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return user->emitOpError("uses a value that a kernel cannot compute");
  scalars.map(value, arith::ConstantOp::create(b, constant));
  return success();
}

LogicalResult StageFormer::load(OpOperand &operand) {
  Value argument = op.getMatchingBlockArgument(&operand);
  if (!isa<TensorType>(operand.get().getType())) {
    if (failed(cloneConstant(operand.get(), op)))
      return failure();
    scalars.map(argument, scalars.lookup(operand.get()));
    return success();
  }
  std::vector<Linear> indices;
  for (AffineExpr expr : op.getMatchingIndexingMap(&operand).getResults()) {
    std::optional<Linear> index = toLinear(expr);
    if (!index)
      return op->emitOpError(
          "must have linear indexing maps to become a kernel");
    indices.push_back(index->compose(loops));
  }
  scalars.map(argument, LoadOp::create(b, operand.get(), indices));
  return success();
}

/// Floats other than f32 can be converted and moved, but that is all. Powers of
/// integers are the exception, as they need f64 to be exact.
static bool computesInOtherFloat(Operation *step) {
  if (isa<tensor::ExtractOp, CastOpInterface, arith::SelectOp>(step))
    return false;
  Type type = step->getResult(0).getType();
  return isa<FloatType>(type) && !type.isF32() &&
         !(type.isF64() && isa<math::PowFOp>(step));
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
      if (!scalars.contains(operand) && failed(cloneConstant(operand, &step)))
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
    if (computesInOtherFloat(&step))
      return emitError(op.getLoc(), "kernels compute in f32, not ")
             << step.getResult(0).getType();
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
  Shape shape = getShape(op->getResult(0)), reduced;
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    std::optional<unsigned> axis =
        resultMap.getResultPosition(b.getAffineDimExpr(loop));
    loops.push_back(
        Linear::variable(axis.value_or(shape.size() + reduced.size())));
    if (!axis)
      reduced.push_back(extent);
  }

  auto stage = StageOp::create(b, shape, op->getResultTypes());
  auto kind = op->getAttrOfType<StringAttr>("nn.kind");
  stage.setDeferred(kind && kind == "winograd_input");
  b.setInsertionPointToStart(stage.getBody());
  ReduceOp reduction;
  if (!reduced.empty()) {
    SmallVector<Value> inits;
    for (Value init : op.getDpsInits())
      inits.push_back(LoadOp::create(b, init, getVariables(shape.size())));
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

//===----------------------------------------------------------------------===//
// Ops that move elements
//===----------------------------------------------------------------------===//

static RankedTensorType withShape(Value tensor, ArrayRef<int64_t> shape) {
  return cast<RankedTensorType>(tensor.getType()).clone(shape);
}

static Value transpose(ImplicitLocOpBuilder &b, Value source,
                       ArrayRef<int64_t> order) {
  Shape shape = getShape(source);
  return ReorderOp::create(
      b, withShape(source, applyPermutation(ArrayRef(shape), order)), source,
      order);
}

static Value broadcast(ImplicitLocOpBuilder &b, linalg::BroadcastOp op) {
  Shape axes;
  int64_t next = 0;
  for (int64_t axis = 0; axis < op.getInit().getType().getRank(); ++axis)
    axes.push_back(llvm::is_contained(op.getDimensions(), axis) ? -1 : next++);
  return ReorderOp::create(b, op.getInit().getType(), op.getInput(), axes);
}

namespace {
/// A pack as a pad, a split of each tiled dimension in two, and a transpose.
struct PackSteps {
  template <typename Op>
  PackSteps(Op op, Shape unpacked) : padded(std::move(unpacked)) {
    SmallVector<int64_t> inner(op.getInnerDimsPos().size());
    for (auto [dim, extent] : llvm::enumerate(padded)) {
      order.push_back(std::ssize(split));
      groups.push_back({order.back()});
      const auto *tiled = llvm::find(op.getInnerDimsPos(), dim);
      if (tiled == op.getInnerDimsPos().end()) {
        split.push_back(extent);
        continue;
      }
      size_t index = tiled - op.getInnerDimsPos().begin();
      int64_t tile = op.getStaticInnerTiles()[index];
      extent = roundUp(extent, tile);
      split.insert(split.end(), {extent / tile, tile});
      groups.back().push_back(inner[index] = order.back() + 1);
    }
    if (!op.getOuterDimsPerm().empty())
      applyPermutationToVector(order, op.getOuterDimsPerm());
    order.append(inner);
  }

  Shape padded, split;
  SmallVector<ReassociationIndices> groups;
  SmallVector<int64_t> order;
};
} // namespace

static Value pack(ImplicitLocOpBuilder &b, linalg::PackOp op) {
  Value value = op.getSource();
  Shape shape = getShape(value);
  PackSteps steps(op, shape);
  if (steps.padded != shape) {
    SmallVector<OpFoldResult> low(shape.size(), b.getIndexAttr(0)), high;
    for (auto [padded, extent] : llvm::zip(steps.padded, shape))
      high.push_back(b.getIndexAttr(padded - extent));
    value = tensor::PadOp::create(b, withShape(value, steps.padded), value, low,
                                  high, op.getPaddingValue());
  }
  value = tensor::ExpandShapeOp::create(b, withShape(value, steps.split), value,
                                        steps.groups);
  return transpose(b, value, steps.order);
}

static Value unpack(ImplicitLocOpBuilder &b, linalg::UnPackOp op) {
  Shape shape = getShape(op.getDest());
  PackSteps steps(op, shape);
  Value value = tensor::CollapseShapeOp::create(
      b, transpose(b, op.getSource(), invertPermutationVector(steps.order)),
      steps.groups);
  SmallVector<OpFoldResult> starts(shape.size(), b.getIndexAttr(0)),
      strides(shape.size(), b.getIndexAttr(1));
  return b.createOrFold<tensor::ExtractSliceOp>(
      value, starts, getAsIndexOpFoldResult(b.getContext(), shape), strides);
}

static Value splat(ImplicitLocOpBuilder &b, Type type, Attribute value) {
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(cast<ShapedType>(type), value));
}

/// What replaces the result of `op`, or null if it is no such op.
static Value formMovement(ImplicitLocOpBuilder &b, Operation *op) {
  Type type = op->getResult(0).getType();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::EmptyOp) {
        return splat(b, type, b.getZeroAttr(getElementTypeOrSelf(type)));
      })
      .Case([&](linalg::FillOp fill) {
        TypedAttr value;
        bool isSplat = matchPattern(fill.value(), m_Constant(&value)) &&
                       value.getType() == getElementTypeOrSelf(type);
        return isSplat ? splat(b, type, value) : Value();
      })
      .Case([&](linalg::TransposeOp move) {
        return transpose(b, move.getInput(), move.getPermutation());
      })
      .Case([&](linalg::BroadcastOp repeat) { return broadcast(b, repeat); })
      .Case([&](linalg::PackOp packing) {
        return packing.getInnerTiles().empty() ? pack(b, packing) : Value();
      })
      .Case([&](linalg::UnPackOp unpacking) {
        return unpacking.getInnerTiles().empty() ? unpack(b, unpacking)
                                                 : Value();
      })
      .Default(Value());
}

static LogicalResult formKernels(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (op.getNumResults() == 0)
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    FailureOr<SmallVector<Value>> results;
    if (Value moved = formMovement(b, &op))
      results = SmallVector<Value>{moved};
    else if (auto structured = dyn_cast<LinalgOp>(op))
      results = StageFormer(b, structured).form();
    else
      continue;
    if (failed(results))
      return failure();
    op.replaceAllUsesWith(*results);
    op.erase();
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}

namespace {
struct FormKernelsPass : relayout::impl::FormKernelsPassBase<FormKernelsPass> {
protected:
  void runOnOperation() override {
    auto functions = findTensorFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    for (func::FuncOp function : *functions)
      if (failed(formKernels(function.front())))
        return signalPassFailure();
  }
};
} // namespace
