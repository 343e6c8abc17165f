//===- Rounding.cpp - Where a rewrite may change the last bit -------------===//

#include "passes/support/Rounding.h"

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// How far back an operand's expression is followed.
static constexpr int kMaxDepth = 10;

/// The least and the largest element, if `value` is a constant.
static std::optional<std::pair<double, double>> getRange(Value value) {
  if (!isConstant(value))
    return std::nullopt;
  FailureOr<Tensor> tensor = evaluate(value);
  if (failed(tensor))
    return std::nullopt;
  std::pair range(tensor->get(0), tensor->get(0));
  for (int64_t i = 1; i < tensor->size(); ++i)
    range = {std::min(range.first, tensor->get(i)),
             std::max(range.second, tensor->get(i))};
  return range;
}

static std::optional<double> getUniformValue(Value value) {
  auto range = getRange(value);
  if (!range || range->first != range->second)
    return std::nullopt;
  return range->first;
}

static bool isSquare(Operation *op) {
  return (isa_and_present<MulOp>(op) && llvm::all_equal(op->getOperands())) ||
         (isa_and_present<PowOp>(op) &&
          getUniformValue(op->getOperand(1)) == 2);
}

/// A number that no element of `value` is below.
static double getLowerBound(Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (auto range = getRange(value))
    return range->first;
  if (!op || depth == kMaxDepth)
    return -INFINITY;
  if (isSquare(op))
    return 0;
  auto of = [&](unsigned i) {
    return getLowerBound(op->getOperand(i), depth + 1);
  };
  return TypeSwitch<Operation *, double>(op)
      .Case<AbsOp, ExpOp, ReluOp, SigmoidOp, SoftplusOp>([](auto) { return 0; })
      .Case<BroadcastOp, DynamicBroadcastOp, DynamicReshapeOp, DynamicSliceOp,
            LayoutTransformOp, ReshapeOp, SliceOp, StretchOp, TransposeOp>(
          [&](auto) { return of(0); })
      .Case([&](CastOp cast) {
        return isa<FloatType>(cast.getTo()) ? of(0) : -INFINITY;
      })
      .Case([&](ReduceOp) {
        double least = of(0);
        return least < 0 ? -INFINITY : least;
      })
      .Case([&](PoolOp) { return of(0) < 0 ? -INFINITY : 0; })
      .Case([&](SqrtOp) { return std::sqrt(std::max(of(0), 0.0)); })
      .Case([&](AddOp) { return of(0) + of(1); })
      .Case([&](MaxOp) { return std::max(of(0), of(1)); })
      .Case([&](MinOp) { return std::min(of(0), of(1)); })
      .Case<MulOp, DivOp, PowOp>([&](auto) -> double {
        double lhs = of(0), rhs = of(1);
        if (lhs < 0 || rhs < 0)
          return -INFINITY;
        if (isa<PowOp>(op))
          return lhs >= 1 ? 1 : 0;
        return isa<MulOp>(op) ? lhs * rhs : 0;
      })
      .Default([](auto) { return -INFINITY; });
}

namespace {
/// Computes elementwise expressions at one point. What they start from takes
/// unrelated numbers, so two that agree there agree everywhere.
struct Probe {
  double get(Value value, int depth = 0) {
    if (auto known = values.find(value); known != values.end())
      return known->second;
    Operation *op = value.getDefiningOp();
    std::optional<double> number = getUniformValue(value);
    if (!number && op && isNNOp(op) && depth < kMaxDepth &&
        isa<FloatType>(getElementTypeOrSelf(op->getOperands().back())) &&
        op->hasTrait<nn::Elementwise>())
      number = interpretElement(
          op, llvm::map_to_vector(op->getOperands(),
                                  [&](Value x) { return get(x, depth + 1); }));
    double result =
        number.value_or(std::sqrt(static_cast<double>(values.size()) + 0.3));
    return values[value] = result;
  }

  DenseMap<Value, double> values;
};
} // namespace

/// Whether `test` only steers selects whose two sides are equal where it
/// changes, as those of relu and ELU are.
static bool isContinuous(CompareOp test) {
  Probe probe;
  double threshold =
      getUniformValue(test.getRhs())
          .value_or(getUniformValue(test.getLhs()).value_or(0.7));
  probe.values = {{test.getLhs(), threshold}, {test.getRhs(), threshold}};
  return llvm::all_of(test->getUses(), [&](OpOperand &use) {
    auto select = dyn_cast<SelectOp>(use.getOwner());
    if (!select || use.getOperandNumber() != 0)
      return false;
    double lhs = probe.get(select.getLhs()), rhs = probe.get(select.getRhs());
    return std::abs(lhs - rhs) <= 1e-7 * std::abs(lhs);
  });
}

namespace {
/// What has become of an error on its way to some value.
enum Mark : uint8_t {
  /// It is part of a sum of squares, and so is squared where the terms vanish.
  kSquared = 1,
  /// A bias has been added, so the value has no region of zeros.
  kBiased = 2,
  /// Axes have moved, so the last ones need not be those of the image.
  kTransposed = 4,
};
using Marks = unsigned;

/// The error that a rewrite leaves in a value whose elements are near 1.
struct Noise {
  /// The least divisor that does not make it visible. It is just under a power
  /// of ten, which an epsilon in f32 may fall short of.
  double clearOfZero;
  /// Whether it spreads from the rest of an image into the regions of zeros.
  bool spreads;
};
} // namespace

/// Near 1e-7, and so within a ten-thousandth of such a divisor.
static constexpr Noise kLastBit{0.99e-3, /*spreads=*/false};
/// Up to 1e-5, and so within a thousandth.
static constexpr Noise kWinograd{0.99e-2, /*spreads=*/true};

/// Whether `use` turns noise in its value into a large error.
static bool magnifies(OpOperand &use, Marks marks, Noise noise) {
  auto mayVanish = [&] {
    return !(getLowerBound(use.get()) >=
             std::pow(noise.clearOfZero, marks & kSquared ? 2 : 1));
  };
  return TypeSwitch<Operation *, bool>(use.getOwner())
      .Case<ArgMaxOp, CeilOp, FloorOp>([](auto) { return true; })
      .Case([&](ArgTopKOp) { return use.getOperandNumber() == 0; })
      .Case([](CastOp cast) { return cast.getTo().isInteger(); })
      .Case([](CompareOp test) { return !isContinuous(test); })
      .Case([&](LogOp) { return mayVanish(); })
      .Case([&](SqrtOp) {
        // The root of a sum of squares has only the noise of their terms.
        return marks & kSquared ? !(getLowerBound(use.get()) >= 0)
                                : mayVanish();
      })
      .Case([&](GroupNormOp norm) {
        return !(marks & kBiased) &&
               std::sqrt(norm.getEpsilon()) < kLastBit.clearOfZero;
      })
      .Case([&](DivOp) { return use.getOperandNumber() == 1 && mayVanish(); })
      .Case([&](PowOp power) {
        // A negative base has powers only for exponents that are exactly whole.
        if (use.getOperandNumber() == 1)
          return !(getLowerBound(power.getLhs()) > 0);
        std::optional<double> exponent = getUniformValue(power.getRhs());
        bool isProduct =
            exponent && *exponent >= 0 && *exponent == std::floor(*exponent);
        return !isProduct && mayVanish();
      })
      .Default(false);
}

/// Whether `op` adds constants that differ enough to hide any noise, even once
/// a norm has taken their mean off.
static bool addsBias(Operation *op) {
  auto varies = [](Value value) {
    FailureOr<Tensor> tensor =
        isConstant(value) ? evaluate(value) : FailureOr<Tensor>();
    if (failed(tensor))
      return false;
    double sum = 0, squares = 0, count = static_cast<double>(tensor->size());
    for (int64_t i = 0; i < tensor->size(); ++i) {
      sum += tensor->get(i);
      squares += tensor->get(i) * tensor->get(i);
    }
    return std::sqrt(squares / count - sum * sum / (count * count)) >=
           kWinograd.clearOfZero;
  };
  if (auto norm = dyn_cast_if_present<BatchNormOp>(op))
    return varies(norm.getShift()) || varies(norm.getMean());
  return isa_and_present<AddOp, SubOp>(op) &&
         llvm::any_of(op->getOperands(), varies);
}

/// Whether each result of `op` takes in all positions of an image.
static bool spansImage(ReduceOp op, Marks marks) {
  int64_t rank = getOperandLayout(op).rank();
  return !(marks & kTransposed) && rank > kFirstSpatialAxis &&
         llvm::all_of(llvm::seq<int64_t>(kFirstSpatialAxis, rank),
                      [&](int64_t axis) {
                        return llvm::is_contained(op.getAxes(), axis);
                      });
}

/// The marks of the result of `op`, if exact zeros or whole numbers in an
/// operand with `marks` may still be such there.
static std::optional<Marks> passOn(Operation *op, Marks marks, Noise noise) {
  if (!isNNOp(op) || !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return std::nullopt;
  if (!(marks & kBiased) && addsBias(op))
    marks |= kBiased;
  // Noise that spreads is followed as far as the zeros go, through products.
  if (noise.spreads
          ? marks & kBiased
          : isa<ConvOp, ConvTransposeOp, MatMulOp, PackedMatMulOp, GroupNormOp,
                SoftmaxOp, RecurrenceOp, WinogradInputOp>(op))
    return std::nullopt;
  if (noise.spreads && isa<TransposeOp>(op))
    marks |= kTransposed;

  auto sum = dyn_cast<ReduceOp>(op);
  if (sum && isSquare(op->getOperand(0).getDefiningOp())) {
    // Noise is lost in this sum unless all its terms vanish, and nothing
    // spreads in an image that is all zeros.
    if ((marks & kBiased) || (noise.spreads && spansImage(sum, marks)))
      return std::nullopt;
    return marks | kSquared;
  }
  bool keepsSquares =
      isa<AddOp, MaxOp, MinOp, ReduceOp>(op) || onlyMovesElements(op) ||
      (isa<MulOp, DivOp>(op) && llvm::any_of(op->getOperands(), isConstant));
  return keepsSquares ? marks : marks & ~kSquared;
}

/// The values that `use` becomes unchanged, by a cast or by control flow.
static SmallVector<Value> findForwarded(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<tensor::CastOp>(user))
    return user->getResults();
  if (auto jump = dyn_cast<BranchOpInterface>(user))
    if (auto argument = jump.getSuccessorBlockArgument(use.getOperandNumber()))
      return {*argument};
  auto branch = dyn_cast_if_present<RegionBranchOpInterface>(
      isa<RegionBranchTerminatorOpInterface>(user) ? user->getParentOp()
                                                   : user);
  RegionBranchSuccessorMapping mapping;
  if (branch)
    branch.getSuccessorOperandInputMapping(mapping);
  return mapping.lookup(&use);
}

/// Whether `use` hands its value to another function of the program, or to a
/// caller that wants it exact. Another thread may be rewriting such a function,
/// so it cannot be read.
static bool leavesFunction(OpOperand &use) {
  Operation *user = use.getOwner();
  auto function = dyn_cast_if_present<FunctionOpInterface>(user->getParentOp());
  return isa<CallOpInterface>(user) ||
         (user->hasTrait<OpTrait::ReturnLike>() && function &&
          (function.isPrivate() ||
           function.getResultAttr(use.getOperandNumber(), kExactAttr)));
}

void RoundingCache::notifyOperationErased(Operation *op) {
  for (Value result : op->getResults())
    for (Marks marks = 0; marks < 2 * kTransposed; ++marks)
      reasons.erase({result, marks});
}

/// Follows `value` through the users for which `passesOn` gives marks, to the
/// first use that `isMagnifier` accepts.
static std::optional<std::string>
findMagnifier(Value value, Marks start,
              function_ref<bool(OpOperand &, Marks)> isMagnifier,
              function_ref<std::optional<Marks>(Operation *, Marks)> passesOn,
              RoundingCache *cache = nullptr) {
  // Without a cache, this keeps a pass linear in the graph. The longest run of
  // residual sums in a ResNet of 1001 layers has a quarter as many.
  constexpr size_t kMaxValues = 2048;
  // Each with the place of the one that it was reached from.
  llvm::MapVector<std::pair<Value, Marks>, size_t> reached;
  reached.insert({{value, start}, 0});
  auto blame = [&](size_t place, std::string reason) {
    for (; cache && place > 0; place = reached.begin()[place].second)
      cache->reasons[reached.begin()[place].first] = reason;
    return reason;
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    if (i == kMaxValues && !cache)
      return "its rounding reaches too many ops to check";
    auto [next, marks] = reached.begin()[i].first;
    if (cache && cache->reasons.contains({next, marks})) {
      if (std::optional<std::string> reason = cache->reasons[{next, marks}])
        return blame(i, *reason);
      continue;
    }
    for (OpOperand &use : next.getUses()) {
      Operation *user = use.getOwner();
      if (isMagnifier(use, marks))
        return blame(i, "it would change the last bit, which " +
                            user->getName().getStringRef().str() + " (" +
                            getNodeName(user->getLoc()) + ") magnifies");
      if (leavesFunction(use))
        return blame(i, "it would change the last bit, which goes on to "
                        "another function");
      for (Value forwarded : findForwarded(use))
        reached.insert({{forwarded, marks}, i});
      if (std::optional<Marks> passed = passesOn(user, marks);
          passed && use.getOperandNumber() < getDataOperands(user).size())
        reached.insert({{user->getResult(0), *passed}, i});
    }
  }
  for (size_t i = 0; cache && i < reached.size(); ++i)
    cache->reasons.try_emplace(reached.begin()[i].first);
  return std::nullopt;
}

static std::optional<std::string>
findMagnifier(Value value, Noise noise, RoundingCache *cache = nullptr) {
  return findMagnifier(
      value, addsBias(value.getDefiningOp()) ? kBiased : 0,
      [&](OpOperand &use, Marks marks) { return magnifies(use, marks, noise); },
      [&](Operation *op, Marks marks) { return passOn(op, marks, noise); },
      cache);
}

std::optional<std::string>
relayout::findReasonToKeepRounding(Value value, RoundingCache *cache) {
  return findMagnifier(value, kLastBit, cache);
}

static bool isExponential(OpOperand &use, Marks) {
  return isa<CosOp, ExpOp, RecurrenceOp, SigmoidOp, SinOp, SoftmaxOp, TanhOp>(
      use.getOwner());
}

/// A norm brings large values back to a size of 1, and their errors with them.
static std::optional<Marks> passUnlessProduct(Operation *op, Marks marks) {
  return isNNOp(op) && !isa<ConvOp, ConvTransposeOp, GroupNormOp, MatMulOp,
                            PackedMatMulOp>(op)
             ? std::optional(marks)
             : std::nullopt;
}

bool relayout::feedsExponential(Value value) {
  return findMagnifier(value, 0, isExponential, passUnlessProduct).has_value();
}

/// Whether the elements of `value` are picked from dequantized ones.
static bool isDequantized(Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (!op || !isNNOp(op) || depth == kMaxDepth)
    return false;
  return isa<DequantizeOp>(op) ||
         ((isa<ConcatOp, PoolOp>(op) || onlyMovesElements(op)) &&
          isDequantized(op->getOperand(0), depth + 1));
}

std::optional<std::string> relayout::findReasonToKeepSmallErrors(ConvOp conv) {
  if (std::optional<std::string> reason = findMagnifier(conv, kWinograd))
    return reason;
  // Sums of whole steps often lie exactly halfway between two of the result's.
  auto quantizes = [](OpOperand &use, Marks) {
    return isa<QuantizeOp>(use.getOwner());
  };
  if (isDequantized(conv.getInput()))
    if (auto reason = findMagnifier(conv, 0, quantizes, passUnlessProduct))
      return "its data is quantized, and " + *reason;
  // Trained filters have norms near 1.
  constexpr double kLargeNorm = 100;
  std::optional<std::string> reason =
      findMagnifier(conv, 0, isExponential, [](Operation *op, Marks marks) {
        return isNNOp(op) ? std::optional(marks) : std::nullopt;
      });
  if (!reason || !isConstant(conv.getKernel()))
    return std::nullopt;
  return getFilterNorm(conv).value_or(0) > kLargeNorm
             ? std::optional("its weights are large, and " + *reason)
             : std::nullopt;
}
