//===- Batch.cpp - Whether samples can run one at a time ------------------===//
//
// They can if every value has the batch N as a factor of at most one axis, and
// no op works along that. The factor need not be the outermost: attention
// reshapes to [T * N, E] and to [N * heads, T, D].
//
//===----------------------------------------------------------------------===//

#include "passes/emit/Batch.h"

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/OpSupport.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Sizes relayout::joinBatches(ArrayRef<OpenAxis> axes) {
  Sizes symbols = getSymbols(axes.size());
  const auto *first = std::ranges::find(axes, 0U, &OpenAxis::axis);
  for (auto [symbol, axis] : llvm::zip(symbols, axes))
    if (axis.axis == 0)
      symbol = Size::symbol(first - axes.begin());
  return symbols;
}

namespace {
/// Along `axis`, index `i` is in sample `i / run % N`.
struct Place {
  int64_t axis;
  Size run;
};

class BatchFollower {
public:
  BatchFollower(func::FuncOp function, SizeAnalysis &analysis);

  bool keepsSamplesApart(Operation *op);
  bool startsWithBatch(Value output);
  bool isViolated(const Requirement &requirement) const {
    return requirement.isEquality &&
           hasBatch(requirement.lhs) != hasBatch(requirement.rhs);
  }

private:
  bool hasBatch(const Size &size) const {
    return size.substitute(symbols).dependsOn(batch);
  }
  /// The logical sizes at a position of `op`.
  Sizes getSizes(Operation *op, unsigned position);
  /// The extent for each sample, if `size` is a multiple of the batch.
  std::optional<Size> divide(const Size &size) const;
  std::optional<Size> findRun(Operation *op, unsigned operand, int64_t axis);

  SizeAnalysis &analysis;
  Sizes symbols;
  unsigned batch;
  DenseMap<Value, Place> places;
};
} // namespace

BatchFollower::BatchFollower(func::FuncOp function, SizeAnalysis &analysis)
    : analysis(analysis) {
  SmallVector<OpenAxis> axes = findOpenAxes(function);
  symbols = joinBatches(axes);
  batch = std::ranges::find(axes, 0U, &OpenAxis::axis) - axes.begin();
  for (auto [argument, axis] : axes)
    if (axis == 0)
      places[argument] = {0, 1};
}

Sizes BatchFollower::getSizes(Operation *op, unsigned position) {
  Value value = position < op->getNumOperands() ? op->getOperand(position)
                                                : op->getResult(0);
  Sizes sizes = toLogical(*analysis.find(value),
                          cast<LayoutOpInterface>(op).getLayouts()[position],
                          getLogicalShapes(op)[position]);
  for (Size &size : sizes)
    size = size.substitute(symbols);
  return sizes;
}

std::optional<Size> BatchFollower::divide(const Size &size) const {
  std::optional<Size> share = divideExactly(size, Size::symbol(batch));
  return share && !share->dependsOn(batch) ? share : std::nullopt;
}

/// Whether `op` lets elements at different indices along `axis` of an operand
/// meet, or moves them.
static bool worksAlong(Operation *op, unsigned operand, int64_t axis) {
  int64_t rank = getOperandLayout(op, operand).rank();
  return TypeSwitch<Operation *, bool>(op)
      .Case<ArgMaxOp, ArgTopKOp, ConcatOp, CumSumOp, DynamicPadOp,
            DynamicSliceOp, ResizeOp, ScatterOp, ShuffleOp, SliceOp, SoftmaxOp>(
          [&](auto along) { return along.getAxis() == axis; })
      .Case<GatherOp, TakeAlongOp>(
          [&](auto take) { return operand == 0 && take.getAxis() == axis; })
      .Case([&](ReduceOp reduce) {
        return llvm::is_contained(reduce.getAxes(), axis);
      })
      .Case([&](PadOp pad) {
        return pad.getPads()[axis] || pad.getPads()[rank + axis];
      })
      .Case<MatMulOp, PackedMatMulOp>(
          [&](auto) { return axis == rank - 1 - operand; })
      .Case([&](RecurrenceOp) { return axis != (operand == 0); })
      .Case<ConvOp, ConvTransposeOp, GroupNormOp, OverlapAddOp, PoolOp,
            WinogradInputOp, WinogradOutputOp>([&](auto) { return axis != 0; })
      .Default(false);
}

/// The run along `axis` of the result that the samples of an operand get.
std::optional<Size> BatchFollower::findRun(Operation *op, unsigned operand,
                                           int64_t axis) {
  const Place &place = places.at(op->getOperand(operand));
  Sizes from = getSizes(op, operand), to = getSizes(op, op->getNumOperands());
  if (!hasBatch(from[place.axis]) || worksAlong(op, operand, place.axis))
    return std::nullopt;
  if (!isa<ReshapeOp, DynamicReshapeOp>(op))
    return from[place.axis] == to[axis] ? std::optional(place.run)
                                        : std::nullopt;
  // What lies outside a sample is the same on both sides.
  std::optional<Size> outer = divideExactly(
      product(ArrayRef(from).take_front(place.axis + 1)), place.run);
  if (outer)
    outer = divideExactly(*outer, product(ArrayRef(to).take_front(axis)));
  return outer && divide(*outer) ? divideExactly(to[axis], *outer)
                                 : std::nullopt;
}

bool BatchFollower::keepsSamplesApart(Operation *op) {
  Sizes result = getSizes(op, op->getNumOperands());
  auto varies = [&](const Size &size) { return hasBatch(size); };
  if (isa<ArgTopKOp, DynamicPadOp, DynamicSliceOp, IotaOp>(op) &&
      llvm::any_of(
          computeSizes(op, llvm::map_to_vector(llvm::seq(op->getNumOperands()),
                                               [&](unsigned operand) {
                                                 return getSizes(op, operand);
                                               })),
          varies))
    return false;
  OperandRange data = getDataOperands(op);
  auto isBatched = [&](Value value) { return places.contains(value); };
  int64_t axis = llvm::find_if(result, varies) - result.begin();
  if (axis == std::ssize(result))
    return llvm::none_of(data, isBatched);
  // Updates without the batch reach only the first samples.
  if (isa<ScatterOp>(op) && !isBatched(data.back()))
    return false;
  std::optional<Size> share = divide(result[axis]), run;
  if (!share || llvm::count_if(result, varies) > 1)
    return false;
  for (auto [number, operand] : llvm::enumerate(data)) {
    if (!isBatched(operand))
      continue;
    std::optional<Size> own = findRun(op, number, axis);
    if (!own || run.value_or(*own) != *own)
      return false;
    run = own;
  }
  // A broadcast gives all samples the same, so any run is true of it.
  places[op->getResult(0)] = {axis, run.value_or(*share)};
  return true;
}

bool BatchFollower::startsWithBatch(Value output) {
  Sizes sizes = *analysis.find(output);
  if (!places.contains(output))
    return sizes.empty() || sizes[0].isConstant();
  return sizes[0].substitute(symbols) == Size::symbol(batch);
}

std::optional<std::pair<Location, std::string>>
relayout::findMixing(func::FuncOp function, SizeAnalysis &analysis) {
  BatchFollower follower(function, analysis);
  for (Operation &op : function.getOps())
    if (isNNOp(&op) && !follower.keepsSamplesApart(&op))
      return {{op.getLoc(), "'" + op.getName().getStringRef().str() +
                                "' op mixes the samples of the batch"}};
  for (const SizeAnalysis::Condition &condition : analysis.getConditions())
    if (follower.isViolated(condition))
      return {{condition.loc, "the batch must equal another size"}};
  for (Value output : function.front().getTerminator()->getOperands())
    if (!follower.startsWithBatch(output))
      return {{output.getLoc(), "an output does not start with the batch"}};
  return std::nullopt;
}
