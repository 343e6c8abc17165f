//===- Bounds.cpp - What a size is never below ----------------------------===//
//
// No factor is negative, so a size without a negative coefficient is least
// where each factor is. Any other size is traded, one factor at a time, for
// simpler ones. To show that min(T, 16) - min(T, 8) is not negative:
//
//   min(T, 16) is T or 16, so both    T - min(T, 8)   and   16 - min(T, 8)
//   min(T, 8) is at most T and 8,
//   so it takes only one of           T - T, T - 8          16 - T, 16 - 8
//
//===----------------------------------------------------------------------===//

#include "lib/size/Size.h"

using namespace relayout;
using Factor = Size::Factor;
using Term = Size::Term;
using Least = std::optional<int64_t>;

static bool isPositive(const Term &term) { return term.coefficient > 0; }

static int64_t getLeast(const Factor &factor) {
  if (!factor.call)
    return 1;
  const auto &[function, operands] = *factor.call;
  if (takesReals(function) ||
      (function == SizeFunction::Quotient && !operands[1].isConstant()))
    return 0;
  Shape leasts;
  for (const Size &operand : operands)
    leasts.push_back(std::max<int64_t>(operand.getLeast().value_or(0), 0));
  if (function == SizeFunction::Quotient)
    return leasts[0] / leasts[1];
  auto [least, most] = std::ranges::minmax(leasts);
  return function == SizeFunction::Broadcast && least > 0 ? most : least;
}

/// `size` with `change(factor)` for each factor of its own terms.
template <typename Change>
static Size mapFactors(const Size &size, const Change &change) {
  Size sum = size.getConstantPart();
  for (const Term &term : size.getTerms()) {
    Size product = term.coefficient;
    for (const Factor &factor : term.factors)
      product *= change(factor);
    sum += product;
  }
  return sum;
}

/// `size` with `value` in place of `old`, at any depth.
static Size replace(const Size &size, const Factor &old, const Size &value) {
  return mapFactors(size, [&](const Factor &factor) {
    if (factor == old)
      return value;
    if (!factor.call)
      return Size(factor);
    const auto &[function, operands] = *factor.call;
    Size result = replace(operands[0], old, value);
    if (isUnary(function))
      return applyFunction(function, result);
    for (size_t i = 1; i < operands.size(); ++i)
      result =
          applyFunction(function, result, replace(operands[i], old, value));
    return result;
  });
}

/// The minimum of a symbol and 1 or 2, if `size` has one. Such a factor tells
/// an empty axis from all others.
static const Factor *findStep(const Size &size) {
  const Factor *found = nullptr;
  size.visitFactors([&](const Factor &factor) {
    if (factor.is(SizeFunction::Minimum) &&
        factor.call->operands[0].getSymbol() &&
        (factor.call->operands[1] == 1 || factor.call->operands[1] == 2))
      found = &factor;
  });
  return found;
}

namespace {
class Prover {
public:
  Least findLeast(const Size &size);

private:
  Least findLeastOfAll(const Sizes &cases);
  Least splitAtStep(const Size &size, const Factor &step);
  Least boundMinimum(const Size &size, const Factor &minimum);
  Least boundQuotient(const Size &size, const Factor &quotient);

  /// Each choice doubles the work.
  int choicesLeft = 64;
};
} // namespace

Least Prover::findLeastOfAll(const Sizes &cases) {
  if (--choicesLeft < 0)
    return std::nullopt;
  Least least = INT64_MAX;
  for (size_t i = 0; least && i < cases.size(); ++i)
    least = std::min(least, findLeast(cases[i]));
  return least;
}

Least Prover::splitAtStep(const Size &size, const Factor &step) {
  const Size &symbol = step.call->operands[0], &edge = step.call->operands[1];
  Factor own{*symbol.getSymbol()};
  Sizes cases{replace(replace(size, step, edge), own, symbol + edge - 1)};
  if (edge == 2)
    cases.push_back(replace(size, own, 1));
  return findLeastOfAll(cases);
}

/// Requires that only negative terms have `minimum`.
Least Prover::boundMinimum(const Size &size, const Factor &minimum) {
  if (--choicesLeft < 0)
    return std::nullopt;
  Least least;
  for (const Size &operand : minimum.call->operands)
    least = std::max(least, findLeast(mapFactors(size, [&](const Factor &own) {
                       return own == minimum ? operand : Size(own);
                     })));
  return least;
}

/// With q = a / d, d * q lies from a - d + 1 to a. So a quotient can be traded
/// for the end of that range which makes each of its terms least.
Least Prover::boundQuotient(const Size &size, const Factor &quotient) {
  const Size &dividend = quotient.call->operands[0],
             &divisor = quotient.call->operands[1];
  Size scaled = size.getConstantPart() * divisor;
  for (Term term : size.getTerms()) {
    Size product = divisor;
    if (auto own = std::ranges::find(term.factors, quotient);
        own != term.factors.end()) {
      term.factors.erase(own);
      product = isPositive(term) ? dividend - divisor + 1 : dividend;
    }
    scaled += Size::collect({std::move(term)}) * product;
  }
  Least least = findLeast(scaled);
  return least ? Least(divCeil(*least, divisor.getConstantPart())) : least;
}

Least Prover::findLeast(const Size &size) {
  if (std::ranges::all_of(size.getTerms(), isPositive))
    return mapFactors(size, getLeast).getConstantPart();
  if (getMagnitude(size) < 0 && !size.calls(SizeFunction::Minimum))
    return std::nullopt;
  if (!size.isModest())
    return std::nullopt;
  if (const Factor *step = findStep(size))
    return splitAtStep(size, *step);

  const Factor *minimum = nullptr, *quotient = nullptr;
  for (const Term &term : size.getTerms()) {
    for (const Factor &factor : term.factors) {
      if (factor.is(SizeFunction::Broadcast) ||
          (factor.is(SizeFunction::Minimum) && isPositive(term))) {
        Sizes cases;
        for (const Size &operand : factor.call->operands)
          cases.push_back(replace(size, factor, operand));
        return findLeastOfAll(cases);
      }
      if (factor.is(SizeFunction::Minimum) && (!minimum || *minimum < factor))
        minimum = &factor;
      if (factor.is(SizeFunction::Quotient) &&
          factor.call->operands[1].isConstant() &&
          (!quotient || *quotient < factor))
        quotient = &factor;
    }
  }
  // One that may hold the other goes first, so that their parts can cancel.
  if (minimum && (!quotient || Size(*minimum).getComplexity() >
                                   Size(*quotient).getComplexity()))
    return boundMinimum(size, *minimum);
  if (quotient)
    return boundQuotient(size, *quotient);

  // The factors of this start at 0.
  Size shifted = mapFactors(size, [](const Factor &factor) {
    return Size(factor) + getLeast(factor);
  });
  return std::ranges::all_of(shifted.getTerms(), isPositive)
             ? Least(shifted.getConstantPart())
             : std::nullopt;
}

Least Size::getLeast() const {
  return terms ? Prover().findLeast(*this) : constant;
}

Least Size::getLeast(absl::Span<const int64_t> leastSymbols) const {
  Sizes shifted;
  for (unsigned i = 0, count = countSymbols(); i < count; ++i)
    shifted.push_back(symbol(i) +
                      (i < leastSymbols.size() ? leastSymbols[i] - 1 : 0));
  return substitute(shifted).getLeast();
}
