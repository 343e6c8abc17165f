//===- SizeArithmetic.cpp - Exporters' arithmetic on open sizes -----------===//

#include "dialects/onnx/SizeArithmetic.h"

#include "dialects/nn/OpSupport.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

using Element = std::optional<Ratio>;

/// A fraction with a larger one is too fine for f32 beside a real size.
static constexpr int64_t kMaxDenominator = 1024;

static Element reduce(const Size &top, int64_t bottom) {
  int64_t common = std::gcd(top.getKnownDivisor(), bottom);
  bottom /= common;
  if (bottom > kMaxDenominator)
    return std::nullopt;
  return Ratio{*divideExactly(top, common), bottom,
               !std::has_single_bit<uint64_t>(bottom)};
}

Ratios importer::toRatios(const Tensor &tensor) {
  Ratios elements(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double scaled = tensor.get(i) * kMaxDenominator;
    if (!isFloat(tensor.type()))
      elements[i] = Ratio{tensor.getInteger(i)};
    else if (std::abs(scaled) < 0x1p40 && scaled == std::floor(scaled))
      elements[i] = reduce(static_cast<int64_t>(scaled), kMaxDenominator);
  }
  return elements;
}

static Element compare(Predicate predicate, const Size &lhs, const Size &rhs,
                       const SizeAnalysis &analysis) {
  // The differences `lhs - rhs` for which it holds.
  bool allowsLess =
      predicate == Predicate::Less || predicate == Predicate::LessOrEqual;
  bool allowsMore =
      predicate == Predicate::Greater || predicate == Predicate::GreaterOrEqual;
  bool allowsSame =
      predicate != Predicate::Less && predicate != Predicate::Greater;
  SmallVector<bool> outcomes;
  if (!analysis.isAtMost(rhs, lhs))
    outcomes.push_back(allowsLess);
  if (!analysis.isAtMost(lhs, rhs))
    outcomes.push_back(allowsMore);
  if (!analysis.isAtMost(lhs + 1, rhs) && !analysis.isAtMost(rhs + 1, lhs))
    outcomes.push_back(allowsSame);
  if (outcomes.empty() || !llvm::all_equal(outcomes))
    return std::nullopt;
  return Ratio{outcomes.front()};
}

/// The quotient, rounded towards 0.
static Element truncate(const Size &top, const Size &bottom,
                        const SizeAnalysis &analysis) {
  if (std::optional<Size> exact = divideExactly(top, bottom))
    return Ratio{*exact};
  if (!analysis.isAtMost(1, bottom))
    return std::nullopt;
  if (analysis.isAtMost(0, top))
    return Ratio{divFloor(top, bottom)};
  if (analysis.isAtMost(top, 0))
    return Ratio{-divFloor(-top, bottom)};
  return std::nullopt;
}

static Element computeUnary(Operation *op, const Ratio &x,
                            const SizeAnalysis &analysis) {
  return TypeSwitch<Operation *, Element>(op)
      .Case([&](BroadcastOp) { return x; })
      .Case([&](NegOp) { return Ratio{-x.top, x.bottom, x.isRounded}; })
      .Case([&](AbsOp) { return analysis.isAtMost(0, x.top) ? x : Element(); })
      .Case([&](FloorOp) { return Ratio{divFloor(x.top, x.bottom)}; })
      .Case([&](CeilOp) { return Ratio{divCeil(x.top, x.bottom)}; })
      .Case([&](CastOp cast) -> Element {
        if (cast.getTo().getIntOrFloatBitWidth() < 32)
          return std::nullopt;
        return cast.getTo().isInteger() ? truncate(x.top, x.bottom, analysis)
                                        : x;
      })
      .Default(Element());
}

static Element computeBinary(Operation *op, const Ratio &x, const Ratio &y,
                             const SizeAnalysis &analysis) {
  if (x.isRounded || y.isRounded)
    return std::nullopt;
  Size lhs = x.top * y.bottom, rhs = y.top * x.bottom;
  int64_t bottom = x.bottom * y.bottom;
  auto choose = [&](const Ratio &ifLess, const Ratio &ifMore) -> Element {
    if (analysis.isAtMost(lhs, rhs))
      return ifLess;
    return analysis.isAtMost(rhs, lhs) ? ifMore : Element();
  };
  return TypeSwitch<Operation *, Element>(op)
      .Case([&](AddOp) { return reduce(lhs + rhs, bottom); })
      .Case([&](SubOp) { return reduce(lhs - rhs, bottom); })
      .Case([&](MulOp) { return reduce(x.top * y.top, bottom); })
      .Case([&](DivOp) -> Element {
        if (divideExactly(lhs, rhs) ||
            getElementTypeOrSelf(op->getResult(0)).isInteger())
          return truncate(lhs, rhs, analysis);
        return rhs.isConstant() && rhs.getConstantPart() > 0
                   ? reduce(lhs, rhs.getConstantPart())
                   : Element();
      })
      .Case([&](MinOp) { return choose(x, y); })
      .Case([&](MaxOp) { return choose(y, x); })
      .Case([&](CompareOp test) {
        return compare(test.getPredicate(), lhs, rhs, analysis);
      })
      .Default(Element());
}

Ratios importer::computeElements(Operation *op, ArrayRef<Ratios> operands,
                                 const SizeAnalysis &analysis) {
  Ratios result(product(getShape(op->getResult(0))));
  if (llvm::any_of(operands, [&](const Ratios &operand) {
        return operand.size() != 1 && operand.size() != result.size();
      }))
    return result;
  for (auto [i, element] : llvm::enumerate(result)) {
    auto x = llvm::map_to_vector(operands, [at = i](const Ratios &operand) {
      return operand[at % operand.size()];
    });
    if (isa<SelectOp>(op)) {
      if (x[0] && x[0]->top.isConstant())
        element = x[x[0]->top == 0 ? 2 : 1];
    } else if (llvm::all_of(x, [](const Element &each) {
                 return each && each->top.isModest();
               })) {
      element = x.size() == 1 ? computeUnary(op, *x[0], analysis)
                              : computeBinary(op, *x[0], *x[1], analysis);
    }
  }
  return result;
}
