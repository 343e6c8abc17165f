//===- FuseSequential.cpp - Sequential regions as stages on buffers -------===//
//
// All versions of the tensor that a region writes become one buffer. That is
// right as long as each op uses the latest version, which is checked on the
// way. Loops and branches are kept, less the tensor that they carry.
//
// The stage neither takes in its producers nor its users. But a producer of its
// initial value stores straight into its buffer.
//
//===----------------------------------------------------------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "passes/kernel/fusion/Fuser.h"
#include "passes/support/Sequential.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

static Value skipCasts(Value tensor) {
  while (auto cast = tensor.getDefiningOp<tensor::CastOp>())
    tensor = cast.getSource();
  return tensor;
}

namespace {
class SequentialFuser {
public:
  SequentialFuser(Operation *region, PendingStage &target, View output,
                  const FunctionSizes &sizes,
                  function_ref<View(Value)> getInput)
      : region(region), target(target), output(std::move(output)), sizes(sizes),
        getInput(getInput), b(target.getBuilder()),
        latest(skipCasts(findDestination(region))) {}

  /// `lines` is the loop whose steps are the stage's points, if there is one.
  LogicalResult run(scf::ForallOp lines);

private:
  using Indices = std::vector<OpenLinear>;

  LogicalResult fail(Operation *op, const Twine &why) {
    return op->emitOpError("cannot be part of a sequential stage, as it ")
           << why;
  }
  /// Checks that `op` takes the latest version as `tensor`.
  LogicalResult use(Operation *op, Value tensor) {
    return skipCasts(tensor) == latest
               ? success()
               : fail(op, "does not use the latest version of the result");
  }
  std::optional<OpenLinear> findLinear(OpFoldResult index) const;
  std::optional<Indices> findStart(OffsetSizeAndStrideOpInterface slice) const;
  Value buildIndex(const OpenLinear &linear);
  Value lookUp(Value scalar);
  FailureOr<SmallVector<Value>> lookUpScalars(Operation *op);
  Value locate(const View &view, ValueRange indices, ValueRange scalars,
               Indices &place);

  LogicalResult visit(Block &block);
  LogicalResult visit(Operation *op);
  LogicalResult visitLines(scf::ForallOp op);
  LogicalResult visitSlice(tensor::ExtractSliceOp op);
  LogicalResult visitSliceEnd(auto op, Value result);
  LogicalResult visitAccess(Operation *op, Value tensor, ValueRange indices);
  LogicalResult visitControl(Operation *op);

  Operation *region;
  PendingStage &target;
  View output;
  const FunctionSizes &sizes;
  function_ref<View(Value)> getInput;
  ImplicitLocOpBuilder b;
  scf::ForallOp lines;
  IRMapping known;
  /// Null where no version may be used.
  Value latest;
  /// If that is a slice: what it was taken from, and where.
  Value sliced;
  Indices start;
};
} // namespace

std::optional<OpenLinear>
SequentialFuser::findLinear(OpFoldResult index) const {
  if (auto loop = dyn_cast_if_present<BlockArgument>(dyn_cast<Value>(index));
      loop && lines && loop.getOwner()->getParentOp() == lines)
    return OpenLinear::variable(loop.getArgNumber());
  std::optional<Size> size = sizes.find(index);
  return size ? std::optional(OpenLinear{*size, {}}) : std::nullopt;
}

std::optional<SequentialFuser::Indices>
SequentialFuser::findStart(OffsetSizeAndStrideOpInterface slice) const {
  Indices indices;
  for (OpFoldResult offset : slice.getMixedOffsets())
    if (std::optional<OpenLinear> index = findLinear(offset))
      indices.push_back(*index);
  return slice.hasUnitStride() && indices.size() == output.shape.size()
             ? std::optional(indices)
             : std::nullopt;
}

Value SequentialFuser::buildIndex(const OpenLinear &linear) {
  auto top =
      ImplicitLocOpBuilder::atBlockBegin(b.getLoc(), target.getOp().getBody());
  if (linear.isConstant() && linear.offset.isConstant())
    return arith::ConstantIndexOp::create(top, linear.offset.getConstantPart());
  return IndexOp::create(top, linear);
}

/// Null if the stage cannot compute it.
Value SequentialFuser::lookUp(Value scalar) {
  if (Value own = known.lookupOrNull(scalar))
    return own;
  if (std::optional<OpenLinear> linear = findLinear(scalar)) {
    known.map(scalar, buildIndex(*linear));
    return known.lookup(scalar);
  }
  // CSE may have replaced an op of the region by an equal one outside.
  Operation *op = scalar.getDefiningOp();
  if (!isa_and_present<arith::ArithDialect>(op ? op->getDialect() : nullptr))
    return nullptr;
  IRMapping operands;
  for (Value operand : op->getOperands()) {
    operands.map(operand, lookUp(operand));
    if (!operands.lookupOrNull(operand))
      return nullptr;
  }
  return b.clone(*op, operands)
      ->getResult(cast<OpResult>(scalar).getResultNumber());
}

FailureOr<SmallVector<Value>> SequentialFuser::lookUpScalars(Operation *op) {
  SmallVector<Value> scalars;
  for (Value operand : op->getOperands())
    if (!isTensor(operand) && !scalars.emplace_back(lookUp(operand)))
      return fail(op, "uses a value that a kernel cannot compute");
  return scalars;
}

/// Adds the linear ones of `indices` to `place`. Returns the elements by which
/// the others, whose values are in `scalars`, move the address.
Value SequentialFuser::locate(const View &view, ValueRange indices,
                              ValueRange scalars, Indices &place) {
  Value offset;
  place.resize(indices.size());
  for (auto [dim, index, scalar] : llvm::enumerate(indices, scalars)) {
    if (std::optional<OpenLinear> linear = findLinear(index)) {
      place[dim] = place[dim] + *linear;
      continue;
    }
    Value term = b.createOrFold<arith::MulIOp>(
        scalar, buildIndex({view.address[dim], {}}));
    offset = offset ? arith::AddIOp::create(b, offset, term) : term;
  }
  return offset;
}

/// For `tensor.extract` and `tensor.insert`.
LogicalResult SequentialFuser::visitAccess(Operation *op, Value tensor,
                                           ValueRange indices) {
  tensor = skipCasts(tensor) == latest ? latest : tensor;
  while (region->isAncestor(tensor.getParentBlock()->getParentOp()) &&
         tensor.getDefiningOp<tensor::CastOp>())
    tensor = tensor.getDefiningOp()->getOperand(0);
  bool isInput = isa<tensor::ExtractOp>(op) && tensor != latest &&
                 !region->isAncestor(tensor.getParentBlock()->getParentOp());
  FailureOr<SmallVector<Value>> scalars = lookUpScalars(op);
  if (failed(scalars) || (!isInput && failed(use(op, tensor))))
    return failure();
  View view = isInput ? getInput(tensor) : output;
  Indices place = isInput ? Indices() : start;
  Value offset = locate(view, indices,
                        ArrayRef(*scalars).take_back(indices.size()), place);
  Value result = op->getResult(0);
  if (isa<tensor::ExtractOp>(op)) {
    known.map(result, target.load(b, view, result.getType(), place,
                                  /*guards=*/{}, offset));
    return success();
  }
  Value element = scalars->front();
  if (element.getType().isInteger(1))
    element = arith::ExtUIOp::create(b, b.getI8Type(), element);
  auto store =
      StoreOp::create(b, element, view.buffer, view.address.compose(place));
  if (offset)
    store.getOffsetMutable().assign(offset);
  latest = result;
  return success();
}

LogicalResult SequentialFuser::visitSlice(tensor::ExtractSliceOp op) {
  std::optional<Indices> indices = findStart(op);
  if (sliced || !indices || op.getDroppedDims().any())
    return fail(op, "is not a plain slice of the whole result");
  if (failed(use(op, op.getSource())))
    return failure();
  start = *indices;
  sliced = std::exchange(latest, op.getResult());
  return success();
}

/// For an op that puts the slice back, and so makes `result`.
LogicalResult SequentialFuser::visitSliceEnd(auto op, Value result) {
  // A slice of everything may have been folded away.
  Indices own = sliced ? start : Indices(output.shape.size());
  if (findStart(op) != own || (sliced && skipCasts(op.getDest()) != sliced))
    return fail(op, "does not put a slice back where it was taken");
  if (failed(use(op, op.getSource())))
    return failure();
  start.clear();
  sliced = nullptr;
  latest = result;
  return success();
}

LogicalResult SequentialFuser::visitLines(scf::ForallOp op) {
  auto ends = op.getTerminator().getYieldingOps();
  auto end = llvm::hasSingleElement(ends)
                 ? dyn_cast<tensor::ParallelInsertSliceOp>(*ends.begin())
                 : nullptr;
  if (op != lines || op.getNumResults() != 1 || !end)
    return fail(op, "is not one loop around all that the region writes");
  if (failed(use(op, op.getOutputs()[0])))
    return failure();
  latest = op.getRegionIterArgs()[0];
  if (failed(visit(*op.getBody())))
    return failure();
  return visitSliceEnd(end, op.getResult(0));
}

/// For a loop, a branch, or one of their terminators.
LogicalResult SequentialFuser::visitControl(Operation *op) {
  // The tensor among `values`, if there is one. Any further one is not used.
  auto findTensor = [](ValueRange values) {
    auto found = llvm::find_if(values, isTensor);
    return found == values.end() ? Value() : *found;
  };
  auto mapScalars = [&](ValueRange values, auto make) {
    for (Value value : llvm::make_filter_range(values, std::not_fn(isTensor)))
      known.map(value, make(value.getType()));
  };
  FailureOr<SmallVector<Value>> scalars = lookUpScalars(op);
  Value carried = findTensor(op->getOperands());
  if (failed(scalars) || (carried && failed(use(op, carried))))
    return failure();
  if (llvm::count_if(op->getOperands(), isTensor) > 1)
    return fail(op, "carries several tensors");
  OperationState state(b.getLoc(), op->getName(), *scalars, {},
                       op->getAttrDictionary().getValue());
  for (Value result : op->getResults())
    if (!isTensor(result))
      state.addTypes(result.getType());
  for (size_t count = op->getNumRegions(); count > 0; --count)
    state.addRegion();
  Operation *copy = b.OpBuilder::create(state);
  if (op->getNumRegions() == 0)
    return success();

  Value before = carried ? Value() : latest;
  OpBuilder::InsertionGuard restore(b);
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    for (Block &block : from) {
      Block *own = b.createBlock(&to);
      mapScalars(block.getArguments(),
                 [&](Type type) { return own->addArgument(type, b.getLoc()); });
      Value entering = findTensor(block.getArguments());
      latest = entering ? entering : before;
      Operation *end = block.getTerminator();
      if (failed(visit(block)) || failed(visitControl(end)))
        return failure();
      if (!findTensor(end->getOperands()) && latest != before)
        return fail(op, "does not hand on the tensor that it writes");
    }
  }
  unsigned next = 0;
  mapScalars(op->getResults(), [&](Type) { return copy->getResult(next++); });
  Value result = findTensor(op->getResults());
  latest = result ? result : before;
  return success();
}

LogicalResult SequentialFuser::visit(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<tensor::CastOp, tensor::EmptyOp>([](auto) { return success(); })
      .Case([&](scf::ForallOp loop) { return visitLines(loop); })
      .Case([&](tensor::ExtractSliceOp slice) { return visitSlice(slice); })
      .Case([&](tensor::InsertSliceOp end) { return visitSliceEnd(end, end); })
      .Case([&](tensor::ExtractOp read) {
        return visitAccess(op, read.getTensor(), read.getIndices());
      })
      .Case([&](tensor::InsertOp write) {
        if (lines && !lines->isAncestor(op))
          return fail(op, "writes outside the region's parallel loop");
        return visitAccess(op, write.getDest(), write.getIndices());
      })
      .Case<scf::ForOp, scf::IfOp, scf::WhileOp>(
          [&](auto) { return visitControl(op); })
      .Default([&](auto) -> LogicalResult {
        if (op->getNumResults() != 1 || isTensor(op->getResult(0)) ||
            !(op->hasTrait<OpTrait::Vectorizable>() ||
              matchPattern(op, m_Constant())))
          return fail(op, "is no arithmetic on scalars");
        FailureOr<SmallVector<Value>> operands = lookUpScalars(op);
        if (succeeded(operands))
          b.clone(*op, known)->setOperands(*operands);
        return operands;
      });
}

LogicalResult SequentialFuser::visit(Block &block) {
  return success(llvm::all_of(block.without_terminator(), [&](Operation &op) {
    return succeeded(visit(&op));
  }));
}

LogicalResult SequentialFuser::run(scf::ForallOp loop) {
  lines = loop;
  Block &body = region->getRegion(0).front();
  if (failed(visit(body)))
    return failure();
  Operation *end = body.getTerminator();
  return sliced ? fail(end, "gives a slice") : use(end, end->getOperand(0));
}

LogicalResult Fuser::visitSequential(Operation *region) {
  auto loops = region->getRegion(0).getOps<scf::ForallOp>();
  scf::ForallOp lines = loops.empty() ? nullptr : *loops.begin();
  std::optional<Sizes> extents =
      lines ? sizes.find(lines.getMixedUpperBound()) : Sizes();
  if (!extents || (lines && !lines.isNormalized()))
    return lines.emitOpError("must count from 0 by 1 up to sizes");

  Value result = region->getResult(0), init = findDestination(region);
  Location loc = region->getLoc();
  View output = builder.addTemporary(getElementTypeOrSelf(result),
                                     sizes.getShape(result));
  if (states.contains(init.getImpl()))
    builder.copyTo(take(init), output, loc);
  else if (!init.getDefiningOp<tensor::EmptyOp>())
    return region->emitOpError("must write into an empty tensor, or into one "
                               "from outside");

  PendingStage target(*extents, loc);
  StageOp stage = target.getOp();
  stage.setSequential(true);
  auto getInput = [&](Value tensor) {
    return builder.getDenseView(stateOf(tensor), loc);
  };
  if (failed(
          SequentialFuser(region, target, output, sizes, getInput).run(lines)))
    return failure();
  eraseDeadOps(stage);
  if (!stage.getBody()->without_terminator().empty())
    builder.place(target);
  define(result, std::move(output));
  return success();
}
