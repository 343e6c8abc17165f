//===- Ops.cpp - Building and verifying kernel ops ------------------------===//

#include "dialects/kernel/Kernel.h"
#include "lib/Support.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static LogicalResult verifyExtents(Operation *op, const Sizes &extents) {
  if (llvm::any_of(extents,
                   [](const Size &extent) {
                     return extent.isConstant() && isAtMost(extent, 0);
                   }) ||
      !isWithinLimit(toShape(extents)))
    return op->emitOpError(
               "must have positive extents with a product of at most ")
           << kMaxElements << ", not "
           << StringRef(toString(extents)).drop_front().drop_back().str();
  return success();
}

/// Checks that `owner`, a stage or tiles, gives a value to each symbol in
/// `sizes`, of `op`.
static LogicalResult verifySymbols(Operation *op, auto owner,
                                   ArrayRef<Size> sizes) {
  for (const Size &size : sizes)
    if (size.countSymbols() > owner.getSizes().size())
      return op->emitOpError("uses symbol s")
             << size.countSymbols() - 1 << ", but its "
             << owner->getName().stripDialect() << " has "
             << owner.getSizes().size() << " size(s)";
  return success();
}

static LogicalResult verifyTypical(auto op) {
  if (op.getTypical().size() != op.getSizes().size() ||
      llvm::any_of(op.getTypical(),
                   [](int64_t n) { return n < 1 || n > kMaxElements; }))
    return op.emitOpError("must have a positive typical value for each size");
  return success();
}

//===----------------------------------------------------------------------===//
// Stages and reductions
//===----------------------------------------------------------------------===//

void StageOp::build(OpBuilder &builder, OperationState &state,
                    const Sizes &extents, TypeRange results) {
  state.getOrAddProperties<Properties>().extents =
      builder.getAttr<ExtentsAttr>(extents);
  state.addTypes(results);
  ensureTerminator(*state.addRegion(), builder, state.location);
}

ReduceOp StageOp::getReduction() {
  auto reductions = getOps<ReduceOp>();
  return reductions.empty() ? nullptr : *reductions.begin();
}

void StageOp::setSymbols(ValueRange values, ArrayRef<int64_t> typical) {
  getSizesMutable().assign(values);
  setTypicalAttr(
      values.empty() ? nullptr : DenseI64ArrayAttr::get(getContext(), typical));
}

Sizes StageOp::getAllExtents() {
  Sizes extents = getExtents();
  if (ReduceOp reduction = getReduction())
    llvm::append_range(extents, reduction.getExtents());
  return extents;
}

OperandRange StageOp::getYielded() {
  return getBody()->getTerminator()->getOperands();
}

/// Checks an op within `stage`.
static LogicalResult verifyStep(StageOp stage, Operation *op) {
  bool isOnTensors = stage.getNumResults() > 0;
  bool isScalar =
      op->getNumResults() == 1 &&
      op->getResult(0).getType().isIntOrIndexOrFloat() &&
      (op->hasTrait<OpTrait::Vectorizable>() || matchPattern(op, m_Constant()));
  if (stage.getSequential()) {
    if (!isScalar &&
        !isa<YieldOp, IndexOp, LoadOp, StoreOp, scf::ForOp, scf::IfOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp>(op))
      return op->emitOpError("cannot be part of a sequential stage");
  } else if (!isScalar && !isa<ReduceOp, YieldOp, IndexOp, LoadOp, DotOp>(op) &&
             !(isOnTensors ? isa<tensor::ExtractOp>(op)
                           : isa<NeedOp, StoreOp>(op))) {
    return op->emitOpError("cannot be part of a stage on ")
           << (isOnTensors ? "tensors" : "buffers");
  }
  if (auto load = dyn_cast<LoadOp>(op);
      load && isa<TensorType>(load.getSource().getType()) != isOnTensors)
    return load.emitOpError("must read a ")
           << (isOnTensors ? "tensor, as its stage has results"
                           : "buffer, as its stage has no results");
  for (Value operand : op->getOperands())
    if (!isa<ShapedType>(operand.getType()) &&
        !stage.getRegion().isAncestor(operand.getParentRegion()) &&
        !matchPattern(operand, m_Constant()))
      return op->emitOpError("uses a scalar from outside its stage that is no "
                             "constant");
  return success();
}

LogicalResult StageOp::verifyRegions() {
  if (failed(verifyExtents(*this, getExtents())) ||
      failed(verifyExtents(*this, getOuterExtents())) ||
      failed(verifySymbols(*this, *this, getAllExtents())) ||
      failed(verifySymbols(*this, *this, getOuterExtents())) ||
      failed(verifyTypical(*this)))
    return failure();
  if (getOrigins().size() != getOuterExtents().size())
    return emitOpError("must have a value for each outer loop");
  if (!getOrigins().empty() && getNumResults() > 0)
    return emitOpError("can have outer loops only once it is on buffers");
  if (llvm::range_size(getOps<ReduceOp>()) > 1)
    return emitOpError("must have at most one reduction");
  if (getSequential() &&
      (getNumResults() > 0 || getSchedule() || !getOrigins().empty()))
    return emitOpError(
        "is sequential, so can have no results, schedule or outer loops");
  if (getNumResults() == 0 &&
      !walk([](StoreOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return emitOpError("must have a result or a store");
  if (getNumResults() > 0 && getSchedule())
    return emitOpError("can have a schedule only once it is on buffers");
  auto expected = llvm::map_to_vector(getYielded(), [&](Value value) -> Type {
    return RankedTensorType::get(toShape(getExtents()), value.getType());
  });
  if (failed(verifyCompatibleShapes(getResultTypes(), expected)) ||
      !llvm::all_of_zip(getResultTypes(), expected, [](Type a, Type b) {
        return getElementTypeOrSelf(a) == getElementTypeOrSelf(b);
      }))
    return emitOpError("has the results (")
           << getResultTypes() << "), but yields (" << expected << ")";
  return failure(getBody()
                     ->walk([&](Operation *op) -> WalkResult {
                       return verifyStep(*this, op);
                     })
                     .wasInterrupted());
}

void ReduceOp::build(OpBuilder &builder, OperationState &state,
                     const Sizes &extents, ValueRange inits) {
  state.getOrAddProperties<Properties>().extents =
      builder.getAttr<ExtentsAttr>(extents);
  state.addOperands(inits);
  state.addTypes(inits.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (Value init : inits)
    body.addArgument(init.getType(), state.location);
}

LogicalResult NeedOp::verify() {
  SmallVector<Value> pending{getUnless()};
  DenseSet<Value> seen;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (isa_and_present<ReduceOp>(op))
      return emitOpError("must not depend on its stage's reduction");
    for (Value operand : op ? op->getOperands() : ValueRange())
      if (!isa<ShapedType>(operand.getType()) && seen.insert(operand).second)
        pending.push_back(operand);
  }
  return success();
}

OperandRange ReduceOp::getUpdates() {
  return getBody()->getTerminator()->getOperands();
}

LogicalResult ReduceOp::verifyRegions() {
  if (!isa<YieldOp>(getBody()->back()) || getNumResults() == 0 ||
      getBody()->getArgumentTypes() != getResultTypes() ||
      getUpdates().getTypes() != getResultTypes())
    return emitOpError("must take and yield its accumulators, of types (")
           << getResultTypes() << ")";
  return verifyExtents(*this, getExtents());
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

/// The extents of the loops that enclose `op`, with 0 for the others.
static Sizes getEnclosingExtents(Operation *op) {
  auto stage = op->getParentOfType<StageOp>();
  Sizes extents = stage.getAllExtents();
  if (op->getParentOp() == stage)
    std::fill(extents.begin() + std::ssize(stage.getExtents()), extents.end(),
              0);
  llvm::append_range(extents, stage.getOuterExtents());
  return extents;
}

static LogicalResult verifyLoops(Operation *op, const OpenLinear &index,
                                 const Sizes &extents) {
  for (size_t loop = index.strides.size(); loop-- > 0;)
    if (index[loop] != 0 && (loop >= extents.size() || extents[loop] == 0))
      return op->emitOpError("uses loop i")
             << loop << ", but is within "
             << extents.size() - llvm::count(extents, 0) << " loop(s)";
  auto stage = op->getParentOfType<StageOp>();
  return success(succeeded(verifySymbols(op, stage, index.offset)) &&
                 succeeded(verifySymbols(op, stage, index.strides)));
}

/// An access that nothing limits must stay within `source` at every point.
/// That is checked where the sizes are static.
static LogicalResult verifyAccess(Operation *op, Value source,
                                  ArrayAttr indices, ArrayRef<ArrayAttr> limits,
                                  bool isIndirect) {
  auto stage = op->getParentOfType<StageOp>();
  if (!stage)
    return op->emitOpError("must be within a stage");
  ArrayRef<int64_t> shape = cast<ShapedType>(source.getType()).getShape();
  if (indices.size() != shape.size())
    return op->emitOpError("has ")
           << indices.size() << " indices for " << source.getType();
  Sizes extents = getEnclosingExtents(op);
  bool isLimited = isIndirect;
  for (ArrayAttr list : limits) {
    for (const OpenBound &bound : getBounds(list)) {
      isLimited = true;
      if (stage.getSequential())
        return op->emitOpError("cannot have bounds in a sequential stage");
      if (failed(verifyLoops(op, bound.index, extents)) ||
          failed(verifySymbols(op, stage, bound.limit)))
        return failure();
    }
  }
  if (isLimited && isa<TensorType>(source.getType()))
    return op->emitOpError("of a tensor cannot have bounds or an offset");
  for (auto [index, extent] : llvm::zip(getLinears(indices), shape)) {
    if (failed(verifyLoops(op, index, extents)))
      return failure();
    OpenInterval range = index.range(extents);
    if (!isLimited && extent != kDynamic && range.least.isConstant() &&
        range.most.isConstant() &&
        OpenBound{index, extent}.holdsFor(range) != Truth::True)
      return op->emitOpError("reaches from ")
             << range.least.str() << " to " << range.most.str()
             << " along an axis of " << extent << " elements";
  }
  return success();
}

LogicalResult IndexOp::verify() {
  return verifyLoops(*this, getIndex().getValue(), getEnclosingExtents(*this));
}

void LoadOp::build(OpBuilder &builder, OperationState &state, Value source,
                   ArrayRef<OpenLinear> indices) {
  build(builder, state, getElementTypeOrSelf(source), source,
        toAttr(builder.getContext(), indices), /*offset=*/{}, /*bounds=*/{},
        /*fill=*/{}, /*guards=*/{});
}

LogicalResult LoadOp::verify() {
  if (getType() != getElementTypeOrSelf(getSource()) ||
      (getFill() && getFillAttr().getType() != getType()))
    return emitOpError("must give an element of ") << getSource().getType();
  if (getBounds() && !getFill())
    return emitOpError("has bounds, so needs a value after 'else'");
  return verifyAccess(*this, getSource(), getIndices(),
                      {getBoundsAttr(), getGuardsAttr()},
                      /*isIndirect=*/getOffset() != nullptr);
}

void StoreOp::build(OpBuilder &builder, OperationState &state, Value value,
                    Value buffer, const OpenLinear &address) {
  build(builder, state, value, buffer, toAttr(builder.getContext(), address),
        /*offset=*/{}, /*guards=*/{});
}

LogicalResult StoreOp::verify() {
  if (auto stage = (*this)->getParentOfType<StageOp>();
      stage && !stage.getSequential() &&
      (getOffset() || (*this)->getParentOp() != stage))
    return emitOpError(
        "can have an offset or be in a loop only in a sequential stage");
  return verifyAccess(*this, getBuffer(), getIndices(), getGuardsAttr(),
                      /*isIndirect=*/getOffset() != nullptr);
}

//===----------------------------------------------------------------------===//
// Tensors and buffers
//===----------------------------------------------------------------------===//

LogicalResult ReorderOp::verify() {
  ArrayRef<int64_t> from = getSource().getType().getShape(),
                    to = getType().getShape();
  auto kept = llvm::filter_to_vector(getAxes(),
                                     [](int64_t axis) { return axis != -1; });
  if (getAxes().size() != to.size() || kept.size() != from.size() ||
      !isPermutationVector(kept))
    return emitOpError(
               "must have an entry for each axis of its result, and name "
               "each axis of its source once, not ")
           << getAxes();
  size_t dynamic = 0;
  for (auto [axis, extent] : llvm::zip(getAxes(), to)) {
    dynamic += axis == -1 && extent == kDynamic;
    if (axis != -1 && failed(verifyCompatibleDims({from[axis], extent})))
      return emitOpError("turns an axis of ")
             << from[axis] << " elements into one of " << extent;
  }
  if (getRepeats().size() != dynamic)
    return emitOpError("must have a value for each new dynamic axis");
  return success();
}

LogicalResult ViewOp::verify() {
  int64_t start = getStartAttr().getInt(), size = countElements(getResult());
  if (getShift() || size == kDynamic || countElements(getSource()) == kDynamic)
    return success();
  if (start < 0 || start > countElements(getSource()) - size)
    return emitOpError("takes ")
           << size << " elements from " << start << ", past the end of "
           << getSource().getType();
  return success();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

void TilesOp::build(OpBuilder &builder, OperationState &state,
                    const Sizes &counts, ValueRange sizes,
                    ArrayRef<int64_t> typical) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.counts = builder.getAttr<ExtentsAttr>(counts);
  if (!isStatic(toShape(counts))) {
    state.addOperands(sizes);
    properties.typical = builder.getDenseI64ArrayAttr(typical);
  }
  Block &body = state.addRegion()->emplaceBlock();
  for (size_t i = 0; i <= counts.size(); ++i)
    body.addArgument(builder.getIndexType(), state.location);
}

LogicalResult TilesOp::verifyRegions() {
  if (getBody()->getNumArguments() != getCounts().size() + 1 ||
      !llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("must have an index for each count, and a slot");
  return failure(failed(verifyExtents(*this, getCounts())) ||
                 failed(verifySymbols(*this, *this, getCounts())) ||
                 failed(verifyTypical(*this)));
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     TypeRange inputs) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.function_type = TypeAttr::get(builder.getFunctionType(inputs, {}));
  Block &body = state.addRegion()->emplaceBlock();
  for (Type type : inputs)
    body.addArgument(type, state.location);
}

StageOp KernelOp::getStage() {
  return cast<StageOp>(getRegion().front().back());
}

LogicalResult KernelOp::verifyRegions() {
  Block &body = getRegion().front();
  if (!getResultTypes().empty() ||
      !llvm::all_of(getArgumentTypes(), llvm::IsaPred<MemRefType, IndexType>))
    return emitOpError("must take buffers and indices, and return nothing");
  if (!llvm::hasSingleElement(body) || !isa<StageOp>(body.front()) ||
      body.front().getNumResults() > 0)
    return emitOpError("must hold one stage on buffers, and nothing else");
  return success();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getCalleeAttr());
  if (!kernel)
    return emitOpError("calls ") << getCalleeAttr() << ", which is no kernel";
  if (getInputs().getTypes() != TypeRange(kernel.getArgumentTypes()))
    return emitOpError("passes (")
           << getInputs().getTypes() << ") to a kernel that takes ("
           << kernel.getArgumentTypes() << ")";
  return success();
}
