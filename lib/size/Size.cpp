//===- Size.cpp - Sizes that are known only at run time -------------------===//

#include "lib/size/Size.h"

#include "absl/strings/str_join.h"

#include <cmath>

using namespace relayout;

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

std::strong_ordering Size::Factor::operator<=>(const Factor &other) const {
  if (quotient == other.quotient)
    return symbol <=> other.symbol;
  if (!quotient || !other.quotient)
    return !other.quotient <=> !quotient;
  std::strong_ordering order =
      compare(quotient->dividend, other.quotient->dividend);
  return order != 0 ? order
                    : compare(quotient->divisor, other.quotient->divisor);
}

std::strong_ordering Size::compare(const Size &a, const Size &b) {
  absl::Span<const Term> x = a.getTerms(), y = b.getTerms();
  std::strong_ordering order = std::lexicographical_compare_three_way(
      x.begin(), x.end(), y.begin(), y.end());
  return order != 0 ? order : a.constant <=> b.constant;
}

Size Size::symbol(unsigned number) { return collect({{{{number}}, 1}}); }

Size Size::collect(std::vector<Term> terms) {
  // Multiplying by a term keeps this order, which exact division relies on.
  std::ranges::sort(terms, [](const Term &a, const Term &b) {
    return a.factors.size() != b.factors.size()
               ? a.factors.size() > b.factors.size()
               : a.factors > b.factors;
  });
  std::vector<Term> sums;
  int64_t constant = 0;
  for (Term &term : terms) {
    if (term.factors.empty())
      constant = wrapSum(constant, term.coefficient);
    else if (!sums.empty() && sums.back().factors == term.factors)
      sums.back().coefficient =
          wrapSum(sums.back().coefficient, term.coefficient);
    else
      sums.push_back(std::move(term));
  }
  std::erase_if(sums, [](const Term &term) { return term.coefficient == 0; });
  if (sums.empty())
    return constant;
  return {std::make_shared<std::vector<Term>>(std::move(sums)), constant};
}

std::vector<Size::Term> Size::listTerms() const {
  std::vector<Term> all(getTerms().begin(), getTerms().end());
  if (constant)
    all.push_back({{}, constant});
  return all;
}

Size Size::add(const Size &a, const Size &b) {
  std::vector<Term> all = a.listTerms();
  std::ranges::move(b.listTerms(), std::back_inserter(all));
  return collect(std::move(all));
}

Size Size::multiply(const Size &a, const Size &b) {
  if (a == 1 || b == 0)
    return b;
  if (b == 1 || a == 0)
    return a;
  std::vector<Term> all, right = b.listTerms();
  for (const Term &x : a.listTerms()) {
    for (const Term &y : right) {
      all.push_back({{}, wrapProduct(x.coefficient, y.coefficient)});
      std::ranges::merge(x.factors, y.factors,
                         std::back_inserter(all.back().factors),
                         std::greater());
    }
  }
  return collect(std::move(all));
}

//===----------------------------------------------------------------------===//
// Quotients
//===----------------------------------------------------------------------===//

std::optional<Size> relayout::divideExactly(const Size &dividend,
                                            const Size &divisor) {
  if (divisor == 0)
    return std::nullopt;
  Size::Term lead = divisor.listTerms().front();
  Size quotient;
  for (Size rest = dividend; rest != 0;) {
    Size::Term top = rest.listTerms().front();
    if (top.coefficient == INT64_MIN ||
        top.coefficient % lead.coefficient != 0 ||
        !std::ranges::includes(top.factors, lead.factors, std::greater()))
      return std::nullopt;
    Size::Term term{{}, top.coefficient / lead.coefficient};
    std::ranges::set_difference(top.factors, lead.factors,
                                std::back_inserter(term.factors),
                                std::greater());
    Size part = Size::collect({term});
    quotient += part;
    rest -= part * divisor;
  }
  return quotient;
}

Size relayout::divFloor(const Size &dividend, const Size &divisor) {
  auto keep = [](const Size &top, const Size &bottom) {
    return Size::collect(
        {{{{0, std::make_shared<Size::Quotient>(top, bottom)}}, 1}});
  };
  if (!divisor.isConstant()) {
    std::optional<Size> exact = divideExactly(dividend, divisor);
    return exact ? *exact : keep(dividend, divisor);
  }
  int64_t by = std::max<int64_t>(divisor.constant, 1);
  if (dividend.isConstant())
    return divFloor(dividend.constant, by);

  // What stays within the quotient has coefficients from 0 to below `by`.
  std::vector<Size::Term> wholes = dividend.listTerms(), rests = wholes;
  for (size_t i = 0; i < wholes.size(); ++i) {
    wholes[i].coefficient = divFloor(wholes[i].coefficient, by);
    rests[i].coefficient -= wholes[i].coefficient * by;
  }
  Size whole = Size::collect(wholes), rest = Size::collect(rests);
  if (rest.isConstant())
    return whole;
  if (int64_t common = std::gcd(rest.getOpenPart().getKnownDivisor(), by);
      common > 1)
    return whole + divFloor(*divideExactly(rest.getOpenPart(), common) +
                                rest.constant / common,
                            by / common);
  // (a / b + c) / d is (a + b * c) / (b * d).
  for (const Size::Term &term : rest.getTerms()) {
    const Size::Quotient *inner = term.factors[0].quotient.get();
    if (term.coefficient == 1 && term.factors.size() == 1 && inner &&
        inner->divisor.isConstant() &&
        inner->divisor.constant <= kMaxElements / by)
      return whole + divFloor(inner->dividend + (rest - Size::collect({term})) *
                                                    inner->divisor,
                              inner->divisor * by);
  }
  return whole + keep(rest, by);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

template <typename Symbol>
static Size replaceSymbols(const Size &size, const Symbol &getSymbol) {
  return size.fold(
      getSymbol, [](int64_t value) { return Size(value); },
      [](const Size &a, const Size &b) { return divFloor(a, b); });
}

Size Size::substitute(absl::Span<const Size> symbols) const {
  return replaceSymbols(*this, [&](unsigned i) { return symbols[i]; });
}

int64_t Size::evaluate(absl::Span<const int64_t> symbols) const {
  return replaceSymbols(*this,
                        [&](unsigned i) {
                          return Size(i < symbols.size() ? symbols[i] : 1);
                        })
      .constant;
}

double relayout::getMagnitude(const Size &size) {
  return size.fold([](unsigned) { return 0x1p20; },
                   [](int64_t value) { return static_cast<double>(value); },
                   [](double a, double b) { return std::floor(a / b); });
}

std::optional<int64_t> Size::getLeast() const {
  if (!terms)
    return constant;
  auto isPositive = [](const Term &term) { return term.coefficient > 0; };
  if (std::ranges::all_of(*terms, isPositive))
    return fold([](unsigned) { return Size(1); },
                [](int64_t value) { return Size(value); },
                [&](const Size &a, const Size &b) {
                  return hasOpenDivisor() ? Size(0) : divFloor(a, b);
                })
        .constant;
  if (getMagnitude(*this) < 0 || !isModest())
    return std::nullopt;

  // With q = a / d, d * q lies from a - d + 1 to a. So a quotient can be traded
  // for the end of that range which makes each of its terms least.
  Factor greatest;
  for (const Term &term : *terms)
    greatest = std::max(greatest, term.factors[0]);
  if (const Quotient *quotient = greatest.quotient.get()) {
    const auto &[dividend, divisor] = *quotient;
    if (!divisor.isConstant())
      return std::nullopt;
    Size scaled;
    for (Term term : listTerms()) {
      Size factor = divisor;
      if (!term.factors.empty() && term.factors[0] == greatest) {
        term.factors.erase(term.factors.begin());
        factor = isPositive(term) ? dividend - divisor + 1 : dividend;
      }
      scaled += collect({term}) * factor;
    }
    std::optional<int64_t> least = scaled.getLeast();
    return least ? std::optional(divCeil(*least, divisor.constant)) : least;
  }
  // The symbols of this start at 0.
  Size shifted =
      replaceSymbols(*this, [](unsigned i) { return symbol(i) + 1; });
  return std::ranges::all_of(shifted.getTerms(), isPositive)
             ? std::optional(shifted.constant)
             : std::nullopt;
}

int64_t Size::getKnownDivisor() const {
  int64_t divisor = constant;
  for (const Term &term : getTerms())
    divisor = std::gcd(divisor, term.coefficient);
  return std::abs(divisor);
}

/// Whether `holds` for some factor of `size`, at any depth.
template <typename Test>
static bool hasFactor(const Size &size, const Test &holds) {
  for (const Size::Term &term : size.getTerms())
    for (const Size::Factor &factor : term.factors)
      if (holds(factor) ||
          (factor.quotient && (hasFactor(factor.quotient->dividend, holds) ||
                               hasFactor(factor.quotient->divisor, holds))))
        return true;
  return false;
}

bool Size::dependsOn(unsigned number) const {
  return hasFactor(*this, [&](const Factor &factor) {
    return !factor.quotient && factor.symbol == number;
  });
}

unsigned Size::countSymbols() const {
  unsigned count = 0;
  hasFactor(*this, [&](const Factor &factor) {
    count = std::max(count, factor.quotient ? 0 : factor.symbol + 1);
    return false;
  });
  return count;
}

bool Size::hasOpenDivisor() const {
  return hasFactor(*this, [](const Factor &factor) {
    return factor.quotient && !factor.quotient->divisor.isConstant();
  });
}

int64_t Size::getComplexity() const {
  int64_t count = 0;
  hasFactor(*this, [&](const Factor &) {
    ++count;
    return false;
  });
  return count;
}

bool Size::isModest() const {
  constexpr int64_t kMaxComplexity = 256;
  auto isSmall = [](int64_t n) {
    return n >= -kMaxElements && n <= kMaxElements;
  };
  return isSmall(constant) && getComplexity() <= kMaxComplexity &&
         std::ranges::all_of(getTerms(), isSmall, &Term::coefficient);
}

Shape relayout::toShape(absl::Span<const Size> sizes) {
  Shape shape;
  for (const Size &size : sizes)
    shape.push_back(size.toExtent());
  return shape;
}

Shape relayout::evaluate(absl::Span<const Size> sizes,
                         absl::Span<const int64_t> symbols) {
  Shape shape;
  for (const Size &size : sizes)
    shape.push_back(size.evaluate(symbols));
  return shape;
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

std::string Size::str(absl::Span<const std::string> names) const {
  if (!terms)
    return absl::StrCat(constant);
  auto enclose = [&](const Size &part) {
    std::string text = part.str(names);
    return text.find(' ') == std::string::npos ? text : "(" + text + ")";
  };
  // What is added comes before what is subtracted.
  std::vector<Term> all;
  for (bool isAdded : {true, false})
    for (const Term &term : listTerms())
      if ((term.coefficient > 0) == isAdded)
        all.push_back(term);
  std::string text;
  for (const auto &[factors, coefficient] : all) {
    std::vector<std::string> parts;
    if (factors.empty() || std::abs(coefficient) != 1)
      parts.push_back(absl::StrCat(std::abs(coefficient)));
    for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor) {
      if (const Quotient *quotient = factor->quotient.get()) {
        std::string own =
            absl::StrCat(enclose(quotient->dividend), " floordiv ",
                         enclose(quotient->divisor));
        parts.push_back(
            coefficient == 1 && factors.size() == 1 ? own : "(" + own + ")");
      } else {
        parts.push_back(factor->symbol < names.size()
                            ? names[factor->symbol]
                            : absl::StrCat("s", factor->symbol));
      }
    }
    if (!text.empty())
      text += coefficient < 0 ? " - " : " + ";
    else if (coefficient < 0)
      text = "-";
    text += absl::StrJoin(parts, " * ");
  }
  return text;
}

std::string relayout::toString(const Sizes &sizes,
                               absl::Span<const std::string> names) {
  auto write = [&](std::string *text, const Size &size) {
    *text += size.str(names);
  };
  return "[" + absl::StrJoin(sizes, ", ", write) + "]";
}
