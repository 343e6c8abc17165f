//===- ScaleMotion.cpp - Moving a scale into weights ----------------------===//

#include "passes/simplify/ScaleMotion.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/PlainBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static constexpr const char *kShared = "the scaled value has another user";

/// Whether `op(x * s, y * s)` is `op(x, y) * s`, at least for `s` above 0.
static bool scalesBothOperands(Operation *op) {
  return isa<AddOp, SubOp, MinOp, MaxOp>(op);
}

static int64_t getElementBytes(Value value) {
  return byteWidth(*getElementType(value.getType()));
}

ScaleMotion::ScaleMotion(const Factor &scale, Direction direction,
                         int64_t maxGrowth, RoundingCache *cache)
    : scale(scale), isForward(direction == Direction::Forward),
      maxGrowth(maxGrowth) {
  // This keeps the pass linear in a long run of sums.
  constexpr int kMaxSteps = 64;
  // A scale that cannot move has no axis to follow. It is traced all the same,
  // as the reason is worth a remark only if there are weights in reach.
  Axis start = scale.axis;
  if (const char *reason = scale.findObstacle()) {
    decline(reason);
    start.reset();
  }
  // Its product with the weights must neither overflow nor vanish.
  double largest = getLargestMagnitude(scale.values);
  double square = roundTo(scale.values.type(), largest * largest);
  if (largest != 0 && !std::isnormal(static_cast<float>(square)))
    decline("the scale is too large or too small for the weights");

  pending.emplace_back(isForward ? scale.op->getResult(0) : scale.getData(),
                       start);
  for (int steps = 0; !pending.empty(); ++steps) {
    auto [value, axis] = pending.pop_back_val();
    if (steps >= kMaxSteps)
      decline("the weights are too far away");
    else if (isForward)
      for (OpOperand &use : value.getUses())
        visitUse(use, axis);
    else
      visitProducer(value, axis);
  }

  if (runTimeElements >=
      product(cast<LayoutOpInterface>(scale.op).getWorkload().shapes.back()))
    decline(
        "the weights are not constant, and no smaller than the scaled value");
  if (obstacle)
    return;
  for (Operation *op : getDestinations())
    if (std::optional<std::string> reason =
            findReasonToKeepRounding(op->getResult(0), cache))
      decline(*reason);
}

void ScaleMotion::decline(std::string reason) {
  if (!obstacle)
    obstacle = std::move(reason);
}

/// Whether the scale can pass `op`, which may renumber its axis.
bool ScaleMotion::cross(Operation *op, Axis &axis) {
  auto keepingOrder = [&] {
    if (!scale.allElements([](double x) { return x >= 0; }))
      decline("a negative scale cannot cross relu or max pooling");
    return true;
  };
  auto combining = [&](ReduceKind kind) {
    return kind == ReduceKind::Sum || kind == ReduceKind::Mean ||
           keepingOrder();
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<AddOp, SubOp, NegOp, LayoutTransformOp>([](auto) { return true; })
      .Case<ReluOp, MinOp, MaxOp>([&](auto) { return keepingOrder(); })
      .Case([&](PReluOp) {
        return getOperandShape(op) == getResultShape(op) && keepingOrder();
      })
      .Case([&](PoolOp pool) {
        return axis < kFirstSpatialAxis && combining(pool.getKind());
      })
      .Case([&](ReduceOp reduce) {
        return !llvm::is_contained(reduce.getAxes(), axis) &&
               combining(reduce.getKind());
      })
      .Case([&](ResizeOp resize) { return axis != resize.getAxis(); })
      .Case([&](TransposeOp move) {
        if (axis)
          axis = isForward
                     ? invertPermutationVector(move.getPermutation())[*axis]
                     : move.getPermutation()[*axis];
        return true;
      })
      .Default(false);
}

void ScaleMotion::editWeights(Operation *op, Axis axis) {
  int rank = (isForward ? getOperandLayout(op) : getResultLayout(op)).rank();
  if (axis && *axis != (isa<MatMulOp>(op) ? rank - 1 : kChannelAxis))
    decline("the factor varies along more than channels");
  Value kernel = op->getOperand(1);
  if (getElementType(kernel.getType()) != scale.values.type())
    decline("the weights have fewer bits than the scale");
  int64_t elements = product(getTypicalShape(kernel));
  if (!isConstant(kernel))
    runTimeElements += elements;
  else if (!kernel.hasOneUse() &&
           elements * getElementBytes(kernel) > maxGrowth)
    decline("copying the shared weights would exceed max-growth");
  edits.push_back({op, 1, axis});
}

void ScaleMotion::editConstant(Operation *op, unsigned operand, Axis axis) {
  std::optional<Factor> constant = Factor::match(op);
  if (!constant)
    return decline("the factor cannot be evaluated");
  Shape shape = constant->values.shape();
  if (axis)
    shape[*axis] = scale.values.size();
  if ((product(shape) - constant->values.size()) *
          getElementBytes(op->getResult(0)) >
      maxGrowth)
    decline("scaling a broadcast shift would exceed max-growth");
  double largest = getLargestMagnitude(constant->values);
  if (isa<AddOp, SubOp>(op) && !isForward && largest > kLargestMovableShift)
    decline("it follows a large shift, which may cancel");
  if (isForward && !scale.allElements([&](double x) {
        return std::isfinite(
            roundTo(scale.values.type(), std::pow(largest / x, 2)));
      }))
    decline("a shift cannot be divided by so small a scale");
  edits.push_back({op, operand, axis});
}

void ScaleMotion::visitProducer(Value value, Axis axis) {
  Operation *op = value.getDefiningOp();
  if (!value.hasOneUse())
    decline(kShared);
  if (op && isProductOp(op))
    return editWeights(op, axis);
  if (!op || !cross(op, axis))
    return decline("one of its terms comes from no convolution or product");
  if (!scalesBothOperands(op)) {
    pending.emplace_back(op->getOperand(0), axis);
    return;
  }
  for (unsigned index : {0, 1}) {
    if (isConstant(op->getOperand(index)))
      editConstant(op, index, axis);
    else if (getOperandShape(op, index) == getResultShape(op))
      pending.emplace_back(op->getOperand(index), axis);
    else
      decline("one of its terms is broadcast");
  }
}

void ScaleMotion::visitUse(OpOperand &use, Axis axis) {
  Operation *op = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (isProductOp(op) && index == 0)
    return editWeights(op, axis);
  bool isBinary = scalesBothOperands(op);
  bool isAlone = isBinary ? isConstant(op->getOperand(1 - index)) &&
                                getOperandShape(op, index) == getResultShape(op)
                          : index == 0;
  if (!isAlone || !cross(op, axis))
    return decline(kShared);
  if (isBinary)
    editConstant(op, 1 - index, axis);
  pending.emplace_back(op->getResult(0), axis);
}

SmallVector<Operation *> ScaleMotion::getDestinations() const {
  return llvm::filter_to_vector(llvm::map_range(edits, std::mem_fn(&Edit::op)),
                                isProductOp);
}

void ScaleMotion::apply(RewriterBase &rewriter) const {
  for (auto [op, operand, axis] : edits) {
    PlainBuilder graph(rewriter, op);
    Value old = graph.read(op, operand);
    if (isProductOp(op)) {
      graph.write(operand, scaleKernel(graph, op, old, scale, isForward));
      continue;
    }
    Shape shape(getResultShape(op).size(), 1);
    if (axis)
      shape[*axis] = scale.values.size();
    Value factor = scale.materialize(graph, shape);
    graph.write(operand,
                isForward ? graph.div(old, factor) : graph.mul(old, factor));
  }
  rewriter.replaceOp(scale.op, scale.getData());
}
