//===- ReadComputation.cpp - Structured ops that become kernels -----------===//

#include "passes/kernel/FunctionReader.h"

#include "dialects/nn/OpSupport.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using linalg::LinalgOp;
using nn::getShape;

/// Bounds the code of one kernel's epilogue.
static constexpr size_t kMaxFusedOps = 32;
static constexpr size_t kMaxFusedScalars = 96;

static std::optional<Linear> toLinear(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return Linear{constant.getValue(), {}};
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return Linear::variable(dim.getPosition());
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  std::optional<Linear> lhs = binary ? toLinear(binary.getLHS()) : std::nullopt;
  std::optional<Linear> rhs = binary ? toLinear(binary.getRHS()) : std::nullopt;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Mul && rhs->isConstant())
    return *lhs * rhs->offset;
  return std::nullopt;
}

static FailureOr<std::vector<Linear>>
getIndices(LinalgOp op, OpOperand &operand, const std::vector<Linear> &loops) {
  std::vector<Linear> indices;
  for (AffineExpr expr : op.getMatchingIndexingMap(&operand).getResults()) {
    std::optional<Linear> index = toLinear(expr);
    if (!index)
      return op->emitOpError(
          "must have linear indexing maps to become a kernel");
    indices.push_back(index->compose(loops));
  }
  return indices;
}

/// Whether `use` reads each element of its tensor at that element's own index.
static bool readsInPlace(OpOperand &use) {
  auto op = dyn_cast<LinalgOp>(use.getOwner());
  return op && op.getMatchingIndexingMap(&use).isIdentity() &&
         ArrayRef(getShape(use.get())) == ArrayRef(op.getStaticLoopRanges());
}

static bool isElementwise(Operation *op) {
  auto linalgOp = dyn_cast<LinalgOp>(op);
  return linalgOp && op->getNumResults() == 1 &&
         !isa<linalg::FillOp, linalg::TransposeOp, linalg::BroadcastOp>(op) &&
         linalgOp.getNumReductionLoops() == 0 &&
         readsInPlace(*linalgOp.getDpsInitOperand(0));
}

void FunctionReader::groupElementwiseOps(Block &block) {
  for (Operation &op : llvm::reverse(block)) {
    if (!isElementwise(&op))
      continue;
    Operation *last =
        op.use_empty() ? nullptr : lastOfGroup.lookup(*op.user_begin());
    bool joins = last && groups[last].size() < kMaxFusedOps &&
                 llvm::all_of(
                     op.getUses(),
                     [&](OpOperand &use) {
                       return lastOfGroup.lookup(use.getOwner()) == last &&
                              readsInPlace(use);
                     });
    Group &group = groups[lastOfGroup[&op] = joins ? last : &op];
    group.insert(group.begin(), cast<LinalgOp>(op));
  }
}

unsigned FunctionReader::readExtract(tensor::ExtractOp op,
                                     ArrayRef<unsigned> indices, Piece &piece,
                                     const Strand &point) {
  Kernel &kernel = piece.kernel;
  TensorState &source = stateOf(op.getTensor());
  const View &view = builder.getDenseView(source, op.getLoc());
  Builder types(op.getContext());
  std::vector<Linear> linear(indices.size());
  std::optional<unsigned> computed;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    if (kernel.scalars[index].kind == Scalar::Kind::Index) {
      linear[dim] = kernel.scalars[index].index;
      continue;
    }
    unsigned term = kernel.apply<arith::MulIOp>(
        types.getIndexType(),
        {index, kernel.addConstant(types.getIndexAttr(view.address[dim]))});
    computed = computed ? kernel.apply<arith::AddIOp>(types.getIndexType(),
                                                      {*computed, term})
                        : term;
  }
  return piece.load(view, source.elementType, linear, point.crop, computed);
}

FailureOr<SmallVector<unsigned>>
FunctionReader::readBody(LinalgOp op, Piece &piece, const Strand &point,
                         const DenseMap<Value, unsigned> &known) {
  Kernel &kernel = piece.kernel;
  DenseMap<Value, unsigned> scalars;
  for (OpOperand &operand : op->getOpOperands()) {
    Value argument = op.getMatchingBlockArgument(&operand);
    TypedAttr constant;
    auto found = known.find(argument);
    if (found == known.end() && argument.use_empty())
      continue;
    if (found == known.end())
      found = known.find(operand.get());
    if (found != known.end()) {
      scalars[argument] = found->second;
    } else if (isa<TensorType>(operand.get().getType())) {
      FailureOr<std::vector<Linear>> indices =
          getIndices(op, operand, point.position);
      if (failed(indices))
        return failure();
      TensorState &state = stateOf(operand.get());
      const View &view = llvm::all_equal(operand.get().getUsers())
                             ? builder.getSpreadView(state)
                             : builder.getView(state);
      // Winograd's kernels hand their points straight to one another.
      piece.isDeferred |=
          piece.kernel.nest.reduces() && builder.isDeferred(view);
      scalars[argument] =
          piece.load(view, argument.getType(), *indices, point.crop);
    } else if (matchPattern(operand.get(), m_Constant(&constant))) {
      scalars[argument] = kernel.addConstant(constant);
    }
  }

  SmallVector<unsigned> operands;
  for (Operation &step : *op.getBlock()) {
    auto extract = dyn_cast<tensor::ExtractOp>(step);
    operands.clear();
    for (Value operand : step.getOperands().drop_front(extract ? 1 : 0)) {
      TypedAttr constant;
      if (!scalars.contains(operand) &&
          matchPattern(operand, m_Constant(&constant)))
        scalars[operand] = kernel.addConstant(constant);
      if (!scalars.contains(operand))
        return step.emitOpError("uses a value that a kernel cannot compute");
      operands.push_back(scalars[operand]);
    }
    if (isa<linalg::YieldOp, arith::ConstantOp>(step))
      continue;
    // Other floats can be converted and moved, but that is all. Powers of
    // integers are the exception, as they need f64 to be exact.
    bool isWidePower =
        isa<math::PowFOp>(step) && step.getResult(0).getType().isF64();
    if (!extract && !isWidePower &&
        !isa<CastOpInterface, arith::SelectOp>(step) &&
        llvm::any_of(step.getResultTypes(), [](Type type) {
          return isa<FloatType>(type) && !type.isF32();
        }))
      return emitError(op.getLoc(), "kernels compute in f32, not ")
             << step.getResult(0).getType();
    if (extract)
      scalars[extract] = readExtract(extract, operands, piece, point);
    else if (auto index = dyn_cast<linalg::IndexOp>(step))
      scalars[index] = kernel.add({.kind = Scalar::Kind::Index,
                                   .type = index.getType(),
                                   .index = point.position[index.getDim()]});
    else if (step.getNumResults() == 1 &&
             step.hasTrait<OpTrait::Vectorizable>())
      scalars[step.getResult(0)] =
          kernel.add({.kind = Scalar::Kind::Apply,
                      .type = step.getResult(0).getType(),
                      .attr = step.getAttrDictionary(),
                      .operands = {operands.begin(), operands.end()},
                      .op = step.getName()});
    else
      return step.emitOpError("cannot be part of a kernel");
  }
  return operands;
}

LogicalResult FunctionReader::readElementwise(const Group &group) {
  // The group extends the kernel of an operand that nothing else uses. The
  // latest is best, as the others are then stored before it runs.
  Operation *last = group.back();
  Value host;
  for (LinalgOp op : group) {
    for (Value input : op.getDpsInputs()) {
      auto state = states.find(input.getImpl());
      if (state == states.end() || state->second.view ||
          (host &&
           input.getDefiningOp()->isBeforeInBlock(host.getDefiningOp())))
        continue;
      if (llvm::all_of(input.getUses(),
                       [&](OpOperand &use) {
                         return lastOfGroup.lookup(use.getOwner()) == last &&
                                readsInPlace(use);
                       }) &&
          llvm::all_of(state->second.pieces, [](const Piece &piece) {
            return piece.kernel.scalars.size() <
                   kMaxFusedScalars * piece.strands.size();
          }))
        host = input;
    }
  }

  Value result = last->getResult(0);
  TensorState state{getShape(result), getElementTypeOrSelf(result), {}, {}};
  if (host)
    state.pieces = std::move(stateOf(host).pieces);
  else
    state.pieces.emplace_back(state.shape, group.front()->getLoc())
        .strands.push_back({0, getVariables(state.shape.size()), {}});
  for (Piece &piece : state.pieces) {
    for (Strand &strand : piece.strands) {
      DenseMap<Value, unsigned> known;
      if (host)
        known[host] = strand.value;
      for (LinalgOp op : group) {
        FailureOr<SmallVector<unsigned>> values =
            readBody(op, piece, strand, known);
        if (failed(values))
          return failure();
        strand.value = known[op->getResult(0)] = values->front();
      }
    }
  }
  define(result, std::move(state));
  return success();
}

LogicalResult FunctionReader::readReduction(LinalgOp op) {
  if (!op.getMatchingIndexingMap(op.getDpsInitOperand(0))
           .isProjectedPermutation() ||
      op.getRank(op.getDpsInitOperand(0)) != op.getNumParallelLoops())
    return op->emitOpError(
        "must write each element of one result to become a kernel");
  OpOperand &init = *op.getDpsInitOperand(0);
  Value result = op->getResult(0);

  // The kernel's loops are the result's dimensions, then the reduced ones.
  Piece piece(getShape(result), op.getLoc());
  Kernel &kernel = piece.kernel;
  Strand point{0, {}, {}};
  AffineMap resultMap = op.getMatchingIndexingMap(&init);
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    std::optional<unsigned> dim =
        resultMap.getResultPosition(getAffineDimExpr(loop, op.getContext()));
    point.position.push_back(
        Linear::variable(dim.value_or(kernel.nest.extents.size())));
    if (!dim)
      kernel.nest.extents.push_back(extent);
  }

  Type type = getElementTypeOrSelf(result);
  std::vector<Linear> position = getVariables(kernel.nest.parallelLoops);
  unsigned start =
      piece.load(builder.getView(stateOf(init.get())), type, position, {});
  unsigned accumulator =
      kernel.add({.kind = Scalar::Kind::Accumulator, .type = type});
  FailureOr<SmallVector<unsigned>> update = readBody(
      op, piece, point, {{op.getMatchingBlockArgument(&init), accumulator}});
  if (failed(update))
    return failure();
  kernel.reduction = {start, update->front()};
  piece.strands.push_back({accumulator, position, {}});
  define(result, {getShape(result), type, {}, {std::move(piece)}});
  return success();
}

LogicalResult FunctionReader::readJoinedResults(LinalgOp op) {
  auto concat =
      op->use_empty() ? nullptr : dyn_cast<tensor::ConcatOp>(*op->user_begin());
  if (!concat || !llvm::equal(concat.getInputs(), op->getResults()) ||
      !llvm::all_equal(op->getUsers()) ||
      !llvm::all_of(op.getDpsInitsMutable(), readsInPlace))
    return op->emitOpError("must have one result, or results that one concat "
                           "joins, to become a kernel");

  Shape shape = getShape(op->getResult(0));
  Piece piece(shape, op.getLoc());
  Strand point{0, getVariables(shape.size()), {}};
  FailureOr<SmallVector<unsigned>> values =
      readBody(op, piece, point, DenseMap<Value, unsigned>());
  if (failed(values))
    return failure();
  for (unsigned value : *values) {
    piece.strands.push_back({value, point.position, {}});
    point.position[concat.getDim()].offset += shape[concat.getDim()];
  }
  auto kind = op->getAttrOfType<StringAttr>("nn.kind");
  piece.isDeferred = kind && kind == "winograd_input";
  define(
      concat,
      {getShape(concat), getElementTypeOrSelf(concat), {}, {std::move(piece)}});
  return success();
}
