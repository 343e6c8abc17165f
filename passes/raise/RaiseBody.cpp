//===- RaiseBody.cpp - Each scalar of a body as a tensor ------------------===//
//
// A body is raised by running it once, on tensors. Each scalar becomes the
// tensor of the values that it takes, with an axis for each loop, and an extent
// of 1 where it does not vary. With loops `(c, h)` of extents 8 and 4:
//
//   %h = linalg.index 1               [0, 1, 2, 3]
//   %i = arith.subi %c3, %h           [3, 2, 1, 0]
//   %x = tensor.extract %t[%c, %i]    nn.gather %t, [3, 2, 1, 0] axis 1
//   %y = arith.mulf %x, %scale        nn.mul of an 8x4 and an 8x1 tensor
//
// Arithmetic on indices thus folds to tables, however a front end spells it. A
// reduction is such a tensor of terms, followed by `nn.reduce`.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/TypicalShapes.h"
#include "passes/raise/Raising.h"
#include "passes/raise/ScalarOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

//===----------------------------------------------------------------------===//
// Accumulation
//===----------------------------------------------------------------------===//

static std::optional<ReduceKind> getReduceKind(Operation *op) {
  using Kind = std::optional<ReduceKind>;
  Type type = op->getResult(0).getType();
  bool isTruth = type.isInteger(1), isByte = type.isInteger(8);
  auto when = [](bool applies, ReduceKind kind) {
    return applies ? Kind(kind) : std::nullopt;
  };
  return TypeSwitch<Operation *, Kind>(op)
      .Case<arith::AddFOp, arith::AddIOp>(
          [&](auto) { return when(!isTruth, ReduceKind::Sum); })
      .Case<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp>(
          [&](auto) { return when(!isTruth, ReduceKind::Max); })
      .Case<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp>(
          [&](auto) { return when(!isTruth, ReduceKind::Min); })
      .Case([&](arith::MaxUIOp) { return when(isByte, ReduceKind::Max); })
      .Case([&](arith::MinUIOp) { return when(isByte, ReduceKind::Min); })
      .Case([&](arith::OrIOp) { return when(isTruth, ReduceKind::Max); })
      .Case([&](arith::AndIOp) { return when(isTruth, ReduceKind::Min); })
      .Default(Kind());
}

static BlockArgument getAccumulator(LinalgOp op, unsigned result) {
  return op.getRegionOutputArgs()[result];
}

static Value getYielded(LinalgOp op, unsigned result) {
  return op.getBlock()->getTerminator()->getOperand(result);
}

std::optional<Accumulation> Accumulation::match(LinalgOp op, unsigned result) {
  Operation *combine = getYielded(op, result).getDefiningOp();
  std::optional<ReduceKind> kind =
      combine ? getReduceKind(combine) : std::nullopt;
  Value accumulator = getAccumulator(op, result);
  if (!kind || llvm::count(combine->getOperands(), accumulator) != 1)
    return std::nullopt;
  Value term = combine->getOperand(combine->getOperand(0) == accumulator);
  return Accumulation{combine, *kind, term, result};
}

bool Accumulation::ordersSignedBytes() const {
  return isa<arith::MaxSIOp, arith::MinSIOp>(combine) && holdsBytes(term);
}

static double getNeutral(ReduceKind kind) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return kind == ReduceKind::Sum   ? 0
         : kind == ReduceKind::Max ? -kInfinity
                                   : kInfinity;
}

Value Accumulation::finish(LoopSpace &space, const LoopTensor &reduced) const {
  Shape loops = space.getResultLoops(result);
  Value value = space.arrange(reduced, separate(loops));
  LoopTensor start = space.read(*space.op.getDpsInitOperand(result));
  if (getSplatNumber(start.value) != getNeutral(kind)) {
    Value other = start.loops.empty() ? start.value
                                      : space.arrange(start, separate(loops));
    Value joined = raiseScalarOp(space.draft, combine, {value, other});
    value = joined ? joined : value;
  }
  return space.broadcast(value, loops);
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

namespace {
class BodyRaiser {
public:
  explicit BodyRaiser(LoopSpace &space)
      : space(space), draft(space.draft), graph(space.draft.graph),
        op(space.op) {}

  Value raiseResult(unsigned result);

private:
  /// The aligned tensor of all the values that `scalar` takes, or null.
  Value get(Value scalar);
  Value raise(Value scalar, ArrayRef<Value> operands);
  Value raiseExtract(tensor::ExtractOp extract);
  /// `get(scalar)`, with an axis of full extent for each reduced loop.
  Value getTerms(Value scalar);
  Shape getReducedAxes(Value terms) const;
  Value raiseReduction(const Accumulation &accumulation);
  Value raiseArgMax(unsigned result);

  LoopSpace &space;
  Draft &draft;
  GraphBuilder &graph;
  LinalgOp op;
  DenseMap<Value, Value> tensors;
};
} // namespace

/// The loop whose index `scalar` is, in whatever integer type.
static std::optional<int64_t> getOwnLoop(Value scalar) {
  while (auto cast = scalar.getDefiningOp<arith::IndexCastOp>()) {
    if (!cast.getType().isIndex() &&
        cast.getType().getIntOrFloatBitWidth() < 32)
      break;
    scalar = cast.getIn();
  }
  auto index = scalar.getDefiningOp<linalg::IndexOp>();
  return index ? std::optional<int64_t>(index.getDim()) : std::nullopt;
}

/// The scalars that must be tensors before `scalar` can be one.
static SmallVector<Value> getSources(LinalgOp structured, Value scalar) {
  if (auto argument = dyn_cast<BlockArgument>(scalar);
      argument && argument.getOwner() == structured.getBlock()) {
    OpOperand *operand = structured.getMatchingOpOperand(argument);
    return structured.isScalar(operand) ? SmallVector<Value>{operand->get()}
                                        : SmallVector<Value>();
  }
  Operation *op = scalar.getDefiningOp();
  if (auto extract = dyn_cast_if_present<tensor::ExtractOp>(op))
    return llvm::filter_to_vector(
        extract.getIndices(), [](Value index) { return !getOwnLoop(index); });
  // Both branches are computed, and a gather clamps its indices.
  if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
    unsigned number = cast<OpResult>(scalar).getResultNumber();
    return {branch.getCondition(), branch.thenYield().getOperand(number),
            branch.elseYield().getOperand(number)};
  }
  if (op &&
      (op->hasTrait<OpTrait::Elementwise>() || isa<affine::AffineApplyOp>(op)))
    return op->getOperands();
  return {};
}

Value BodyRaiser::get(Value scalar) {
  SmallVector<Value> pending{scalar};
  while (!pending.empty() && !draft.isDeclined()) {
    Value next = pending.back();
    SmallVector<Value> sources = getSources(op, next);
    auto *missing = llvm::find_if(
        sources, [&](Value source) { return !tensors.contains(source); });
    if (missing != sources.end()) {
      pending.push_back(*missing);
      continue;
    }
    pending.pop_back();
    for (Value &source : sources)
      source = tensors[source];
    if (!tensors.contains(next))
      tensors.insert({next, raise(next, sources)});
  }
  return draft.isDeclined() ? nullptr : tensors[scalar];
}

Value BodyRaiser::raise(Value scalar, ArrayRef<Value> operands) {
  if (!scalar.getType().isIndex() && !isModelType(scalar.getType()))
    return draft.decline("it computes in a type that nn does not have");
  if (auto argument = dyn_cast<BlockArgument>(scalar);
      argument && argument.getOwner() == op.getBlock()) {
    OpOperand *operand = op.getMatchingOpOperand(argument);
    if (op.isDpsInit(operand) && op.getNumReductionLoops())
      return draft.decline("a step of its reduction depends on those before");
    return operands.empty() ? space.align(space.read(*operand)) : operands[0];
  }
  Operation *step = scalar.getDefiningOp();
  if (auto index = dyn_cast_if_present<linalg::IndexOp>(step))
    return space.getIndex(static_cast<int64_t>(index.getDim()));
  if (auto extract = dyn_cast_if_present<tensor::ExtractOp>(step))
    return raiseExtract(extract);
  if (isa_and_present<scf::IfOp>(step))
    return graph.create<SelectOp>(operands[0], operands[1], operands[2]);
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(step)) {
    AffineMap map = apply.getMap();
    SmallVector<AffineExpr> inputs(map.getNumInputs());
    bindDimsList(op.getContext(), MutableArrayRef(inputs));
    return space.evaluate(map.getResult(0).replaceSymbols(
                              ArrayRef(inputs).drop_front(map.getNumDims())),
                          [&](unsigned input) { return operands[input]; });
  }
  if (operands.empty() && (getSplat(scalar) || !op->getRegion(0).isAncestor(
                                                   scalar.getParentRegion())))
    return space.readScalar(scalar);
  if (!step)
    return draft.decline("its body has regions");
  return raiseScalarOp(draft, step, operands);
}

Value BodyRaiser::raiseExtract(tensor::ExtractOp extract) {
  Value source = extract.getTensor();
  if (op->getRegion(0).isAncestor(source.getParentRegion()) ||
      !isModelType(source.getType()))
    return draft.decline("it reads a tensor that nn cannot");
  SmallVector<LoopTensor> indices;
  for (Value index : extract.getIndices()) {
    std::optional<int64_t> loop = getOwnLoop(index);
    indices.push_back(loop ? LoopTensor{nullptr, {*loop}}
                           : space.unalign(tensors[index]));
  }
  return draft.foldTable(space.align(space.lookUp(source, indices)));
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

Value BodyRaiser::getTerms(Value scalar) {
  // Terms are stored before they are combined, which must not take much more
  // room than the operands do.
  constexpr int64_t kMaxGrowth = 16, kSmall = 1 << 16;
  Value terms = get(scalar);
  if (!terms)
    return nullptr;
  LoopTensor varying = space.unalign(terms);
  Shape loops;
  for (int64_t loop : llvm::seq(space.size()))
    loops.push_back(space.isReduced(loop) || varying.uses(loop)
                        ? loop
                        : LoopTensor::kNoLoop);
  terms = space.broadcast(terms, loops);

  int64_t largest = kSmall;
  auto measure = [](Value value) {
    return isa<RankedTensorType>(value.getType())
               ? product(getTypicalShape(value))
               : 1;
  };
  op->walk([&](Operation *step) {
    for (Value operand : step->getOperands())
      largest = std::max(largest, measure(operand));
  });
  if (measure(terms) > kMaxGrowth * largest)
    draft.decline("its terms would take far more memory than its operands");
  return draft.isDeclined() ? nullptr : terms;
}

Shape BodyRaiser::getReducedAxes(Value terms) const {
  return ArrayRef(llvm::filter_to_vector(
      llvm::seq(std::ssize(getShape(terms))),
      [&](int64_t loop) { return space.isReduced(loop); }));
}

/// As `unalign`, but loops of extent 1 stay, so that they move with the others.
static LoopTensor withUnitLoops(const LoopSpace &space, Value value) {
  LoopTensor tensor = space.unalign(value);
  for (auto [own, loop] : llvm::zip(llvm::reverse(tensor.loops),
                                    llvm::reverse(llvm::seq(space.size()))))
    if (space.extents[loop] == 1)
      own = loop;
  return tensor;
}

Value BodyRaiser::raiseReduction(const Accumulation &accumulation) {
  Value terms = getTerms(accumulation.term), isNumber;
  if (!terms)
    return nullptr;
  Shape axes = getReducedAxes(terms);
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(accumulation.combine)) {
    isNumber = graph.create<CompareOp>(Predicate::Equal, terms, terms);
    terms = graph.create<SelectOp>(
        isNumber, terms, graph.splat(terms, getNeutral(accumulation.kind)));
  }
  Value reduced = graph.create<ReduceOp>(accumulation.kind, terms, axes);
  draft.heir = reduced;
  // Where there are only NaNs, the initial value stays, which may be one too.
  Value init = op.getDpsInits()[accumulation.result];
  if (isNumber && std::isnan(getSplatNumber(init).value_or(NAN))) {
    Value hasNumber = graph.create<ReduceOp>(ReduceKind::Max, isNumber, axes);
    reduced =
        graph.create<SelectOp>(hasNumber, reduced, graph.splat(terms, NAN));
  }
  return accumulation.finish(space, withUnitLoops(space, reduced));
}

/// Matches `best = max(best, x); place = x > best ? index : place`.
Value BodyRaiser::raiseArgMax(unsigned result) {
  auto update = getYielded(op, result).getDefiningOp<arith::SelectOp>();
  auto test =
      update ? update.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  std::optional<Accumulation> best = op->getNumResults() == 2
                                         ? Accumulation::match(op, 1 - result)
                                         : std::nullopt;
  std::optional<int64_t> loop =
      update ? getOwnLoop(update.getTrueValue()) : std::nullopt;
  if (!test || !best || !loop || !space.isReduced(*loop) ||
      op.getNumReductionLoops() != 1 ||
      update.getFalseValue() != getAccumulator(op, result) ||
      test.getLhs() != best->term ||
      test.getRhs() != getAccumulator(op, best->result) ||
      !isa<arith::MaximumFOp, arith::MinimumFOp>(best->combine) ||
      test.getPredicate() != (best->kind == ReduceKind::Max
                                  ? arith::CmpFPredicate::OGT
                                  : arith::CmpFPredicate::OLT) ||
      getSplatNumber(op.getDpsInits()[result]) != 0 ||
      getSplatNumber(op.getDpsInits()[best->result]) != getNeutral(best->kind))
    return draft.decline("it reduces by no sum, maximum or minimum");
  Value terms = getTerms(best->term);
  if (!terms)
    return nullptr;
  if (best->kind == ReduceKind::Min)
    terms = graph.create<NegOp>(terms);
  Value place = graph.castTo(
      graph.create<ArgMaxOp>(terms, *loop, /*last=*/false), update.getType());
  return space.toResult(withUnitLoops(space, place), result);
}

Value BodyRaiser::raiseResult(unsigned result) {
  if (op.getNumReductionLoops()) {
    std::optional<Accumulation> accumulation = Accumulation::match(op, result);
    if (accumulation && accumulation->ordersSignedBytes())
      return draft.decline("it orders signed bytes outside a window");
    return accumulation ? raiseReduction(*accumulation) : raiseArgMax(result);
  }
  Value value = get(getYielded(op, result));
  if (!value)
    return nullptr;
  draft.heir = value;
  return space.toResult(withUnitLoops(space, value), result);
}

static Value skipIndexCasts(Value scalar) {
  while (auto cast = scalar.getDefiningOp<arith::IndexCastOp>())
    scalar = cast.getIn();
  return scalar;
}

/// Whether `step` is one of the assertions that torch-mlir adds on its own:
/// that a divisor is not zero, where PyTorch gives an infinity, or that an
/// index is within its tensor, which a gather checks too.
static bool isNeedlessAssertion(Operation *step) {
  auto check = dyn_cast<cf::AssertOp>(step);
  Operation *test = check ? check.getArg().getDefiningOp() : nullptr;
  if (!isa_and_present<arith::CmpFOp, arith::CmpIOp>(test))
    return false;
  Value tested = skipIndexCasts(test->getOperand(0));
  Block &body = *check->getBlock();
  if (auto differs = dyn_cast<arith::CmpFOp>(test))
    return differs.getPredicate() == arith::CmpFPredicate::ONE &&
           getSplatNumber(differs.getRhs()) == 0 &&
           llvm::any_of(body.getOps<arith::DivFOp>(), [&](arith::DivFOp div) {
             return div.getRhs() == tested;
           });
  return llvm::any_of(body.getOps<tensor::ExtractOp>(), [&](auto extract) {
    return llvm::is_contained(
        llvm::map_range(extract.getIndices(), skipIndexCasts), tested);
  });
}

SmallVector<Value> relayout::raiseBody(LoopSpace &space) {
  WalkResult walk = space.op.getBlock()->walk([](Operation *step) {
    return isMemoryEffectFree(step) || isNeedlessAssertion(step) ||
                   step->hasTrait<OpTrait::HasRecursiveMemoryEffects>()
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  if (walk.wasInterrupted())
    space.draft.decline("its body has side effects");
  BodyRaiser raiser(space);
  SmallVector<Value> results;
  for (OpResult result : space.op->getResults())
    results.push_back(result.use_empty() || space.draft.isDeclined()
                          ? nullptr
                          : raiser.raiseResult(result.getResultNumber()));
  return results;
}
